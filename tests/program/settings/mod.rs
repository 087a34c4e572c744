//! Settings files, the `policy` command, and the rest of the command line.

mod command_line;
mod files;
mod live;
mod policy;
mod tools;

const USER: &str = ".config/slop-mcp-guard/config.toml";
const PROJECT: &str = "project/.slop-mcp-guard.toml";
