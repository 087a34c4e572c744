//! Finds the host among this process's ancestors.

use std::process::{Command, Stdio};
use std::{env, fs};

const SHELLS: [&str; 7] = ["sh", "bash", "zsh", "dash", "ksh", "ash", "fish"];
const MAX_LAUNCHERS: usize = 8;

#[derive(Debug, PartialEq, Eq)]
struct Process {
    parent: u32,
    /// Its words, joined by blanks.
    command_line: String,
}

/// The id of the nearest ancestor that is no mere launcher. The search ends there, since a host
/// further up, in whose shell this host runs, has a guard and a conversation of its own.
pub fn find() -> Option<u32> {
    let last_argument = env::args_os().last()?.to_string_lossy().into_owned();
    let mut id = parent_id()?;
    for _ in 0..MAX_LAUNCHERS {
        let ancestor = describe(id)?;
        if !is_launcher(&ancestor.command_line, &last_argument) {
            return Some(id);
        }
        id = ancestor.parent;
    }
    None
}

pub fn is_running(id: u32) -> bool {
    describe(id).is_some()
}

/// A shell, or whatever was given this process's own command to run, such as `npx` or `uvx`.
fn is_launcher(command_line: &str, last_argument: &str) -> bool {
    let program = command_line.split(' ').next().and_then(|path| path.rsplit('/').next());
    program.is_some_and(|program| SHELLS.contains(&program))
        || (command_line.contains(env!("CARGO_PKG_NAME")) && command_line.ends_with(last_argument))
}

#[cfg(unix)]
fn parent_id() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// Windows tells a process its parent only through unsafe calls.
#[cfg(not(unix))]
fn parent_id() -> Option<u32> {
    None
}

fn describe(id: u32) -> Option<Process> {
    if cfg!(target_os = "linux") { from_proc(id) } else { from_ps(id) }
}

fn from_proc(id: u32) -> Option<Process> {
    let read = |file: &str| {
        let bytes = fs::read(format!("/proc/{id}/{file}")).ok()?;
        Some(String::from_utf8_lossy(&bytes).into_owned())
    };
    // The state and the parent follow the program's name, which can itself hold a parenthesis.
    let parent = read("stat")?.rsplit_once(')')?.1.split_whitespace().nth(1)?.parse().ok()?;
    Some(Process { parent, command_line: read("cmdline")?.replace('\0', " ").trim().into() })
}

fn from_ps(id: u32) -> Option<Process> {
    let mut ps = Command::new("/bin/ps");
    ps.args(["-ww", "-o", "ppid=", "-o", "args=", "-p", &id.to_string()]).stdin(Stdio::null());
    let output = ps.output().ok()?;
    let line = String::from_utf8_lossy(&output.stdout);
    let (parent, command_line) = line.trim().split_once(' ')?;
    Some(Process { parent: parent.parse().ok()?, command_line: command_line.trim().into() })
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

    #[cfg(unix)]
    #[test]
    fn a_child_is_described_until_it_ends() {
        let mut child = Command::new("cat").arg("-").stdin(Stdio::piped()).spawn().unwrap();
        assert_eq!(describe(child.id()).unwrap().parent, std::process::id());
        child.wait().unwrap();
        assert!(!is_running(child.id()));
    }
}
