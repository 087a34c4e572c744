//! slop-mcp's own KDL files: the servers that are registered, and the command-line tools.
//!
//! Only `files` touches the disk. The rest turns text into facts, as slop-mcp 0.15.0 would.

mod cli;
mod document;
mod files;
mod servers;
mod tokens;

pub use cli::{CliTool, cli_tools};
pub use files::{
    ConfigFile, nearest_project, read_cli_files, read_server_files, unusable_files, user_folder,
};
pub use servers::{Server, Transport, servers};
