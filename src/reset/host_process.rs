//! Finds the host among this process's ancestors.

use std::env;

use crate::os;

const SHELLS: [&str; 7] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish"];
const MAX_LAUNCHERS: usize = 8;

/// Returns the host's process id. The host is the nearest ancestor that is neither a shell nor a
/// runner of this program, such as `npx`. If one host has started another, this finds the inner
/// one, so a `/clear` there does not affect the outer host's guard.
pub fn find() -> Option<u32> {
    let last_argument = env::args_os().last()?.to_string_lossy().into_owned();
    let mut id = os::parent_id()?;
    for _ in 0..MAX_LAUNCHERS {
        let (parent, command_line) = os::parent_and_command_line(id)?;
        if !is_launcher(&command_line, &last_argument) {
            return Some(id);
        }
        id = parent;
    }
    None
}

pub fn is_running(id: u32) -> bool {
    os::parent_and_command_line(id).is_some()
}

/// Whether `command_line` belongs to a shell, or to a runner that started this program, as in
/// `npx slop-mcp-guard hook`. A runner's command line contains this program's name, and ends with
/// this process's `last_argument`.
fn is_launcher(command_line: &str, last_argument: &str) -> bool {
    let program = command_line.split(' ').next().and_then(|path| path.rsplit('/').next());
    program.is_some_and(|program| SHELLS.contains(&program))
        || (command_line.contains(env!("CARGO_PKG_NAME")) && command_line.ends_with(last_argument))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn shells_and_whatever_runs_the_guard_are_launchers() {
        for line in ["/bin/sh -c ./start", "bash start.sh", "npm exec slop-mcp-guard -- slop-mcp"] {
            assert!(is_launcher(line, "slop-mcp"), "{line}");
        }
        for line in
            ["node /usr/bin/gemini", "opencode run bash /src/slop-mcp-guard", "/opt/sh/copilot", ""]
        {
            assert!(!is_launcher(line, "slop-mcp"), "{line}");
        }
    }
}
