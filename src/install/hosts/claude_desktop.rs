//! Claude Desktop. It has no shell and no hooks.

use crate::install::host::Location::User;
use crate::install::host::{Host, Servers};

pub const HOST: Host = Host {
    name: "claude-desktop",
    title: "Claude Desktop",
    folder: |paths| paths.application_data().join("Claude"),
    servers: Servers { files: &[User("claude_desktop_config.json")], ..Servers::USUAL },
    settings: &[],
    hooks: None,
    plugins: None,
    afterwards: "Quit Claude Desktop and start it again.",
};
