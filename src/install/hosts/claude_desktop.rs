//! Claude Desktop. It has no shell and no hooks.

use super::Location::{User, UserIn};
use super::{Host, ServerSupport};

pub const HOST: Host = Host {
    name: "claude-desktop",
    title: "Claude Desktop",
    folder: |env| env.application_data().join("Claude"),
    servers: ServerSupport {
        files: &[
            User("claude_desktop_config.json"),
            // Windows gives the MSIX build a private copy of `AppData\Roaming`.
            UserIn(
                |env| env.folder("LOCALAPPDATA", "AppData/Local"),
                "Packages/Claude_*/LocalCache/Roaming/Claude/claude_desktop_config.json",
            ),
        ],
        ..ServerSupport::USUAL
    },
    other_files: &[],
    hooks: None,
};
