//! VS Code, with its Insiders builds and its remote windows.

use super::Location::{Project, User, UserIn};
use super::{HookSupport, Host, ServerSupport, VariableSyntax, copilot};
use crate::hook::Dialect;
use crate::install::read::Env;
use crate::os::paths::join;

pub const HOST: Host = Host {
    name: "vscode",
    title: "VS Code",
    folder: |env| join(&env.application_data(), "Code/User"),
    servers: ServerSupport {
        files: &[
            User("mcp.json"),
            User("profiles/*/mcp.json"),
            UserIn(Env::application_data, "Code - Insiders/User/mcp.json"),
            UserIn(Env::application_data, "Code - Insiders/User/profiles/*/mcp.json"),
            // A remote or WSL window keeps its files on the machine that it is connected to.
            UserIn(|env| env.paths.home.clone(), ".vscode-server/data/User/mcp.json"),
            UserIn(|env| env.paths.home.clone(), ".vscode-server-insiders/data/User/mcp.json"),
            Project(".vscode/mcp.json"),
        ],
        read_only_files: &[User("settings.json"), Project(".vscode/settings.json")],
        key: "servers",
        other_server_keys: &[&["mcp", "servers"]],
        variables: VariableSyntax::VsCode,
        ..ServerSupport::USUAL
    },
    other_files: &[Project(".github/hooks/*.json")],
    // VS Code and Copilot CLI read the same hook files, so one hook serves both. Its command is
    // `slop-mcp-guard hook --host copilot`, because both hosts understand Copilot CLI's dialect.
    hooks: Some(HookSupport {
        // This is the dialect of `hook --host vscode`, which only a handwritten hook uses.
        dialect: Dialect::ExitStatus,
        shared_with: Some(copilot::HOST.name),
        files: [
            UserIn(|env| env.paths.home.clone(), ".copilot/hooks/slop-mcp-guard.json"),
            copilot::HOOKS.files[1],
        ],
        shell_tools: &["run_in_terminal"],
        off_switches: &[(&["chat.useHooks"], false)],
        ..copilot::HOOKS
    }),
};
