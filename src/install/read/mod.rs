//! The first step of `install`, `uninstall` and `doctor`: reading what is on this machine into a
//! [`Machine`].

mod entries;
mod env;
mod file;
mod hooks;
mod host_files;
mod host_settings;
mod machine;
mod plugins;
mod program;
mod receipt;

pub use entries::{Entry, State, mentions_slop_mcp};
pub use env::{Env, Paths};
pub use file::File;
pub use hooks::{COMMAND_PLACEHOLDER, Hook, HookCommand, Role};
pub use host_files::{Access, HostFile};
pub use machine::{Goal, HostState, Machine, Request};
pub use plugins::PluginServer;
pub use program::{Executable, GUARD_NAME, Program};
pub use receipt::{Original, Receipt};
