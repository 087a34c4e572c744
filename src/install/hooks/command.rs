//! The command of the guard's hook: `slop-mcp-guard hook --host NAME`, with its options.

use argh::FromArgs;

use crate::hook::{Dialect, HookFlags};
use crate::install::host::Hooks;
use crate::install::hosts::HostName;
use crate::install::program::Program;
use crate::install::quoting::ShellKind;
use crate::settings::separate_values;

#[derive(Clone, PartialEq, Eq)]
pub struct HookCommand {
    pub program: String,
    pub flags: HookFlags,
}

/// `None` if `hook` would reject these options.
pub fn parse_flags(options: &[String]) -> Option<HookFlags> {
    let flags = HookFlags::from_args(&[], &separate_values(options)).ok()?;
    flags.host.iter().all(|name| name.parse::<HostName>().is_ok()).then_some(flags)
}

pub fn dialect(flags: &HookFlags) -> Dialect {
    let host = flags.host.as_ref().and_then(|name| name.parse().ok());
    host.map_or_else(Dialect::default, HostName::dialect)
}

impl HookCommand {
    pub fn from_words(words: &[String], guard: &Program) -> Option<Self> {
        let [program, verb, options @ ..] = words else { return None };
        let flags = parse_flags(options)?;
        (guard.is(program) && verb == "hook").then(|| Self { program: program.clone(), flags })
    }

    /// `None` for a line that holds more than this command, and so is not for `install` to rewrite.
    pub fn from_line(line: &str, shell: ShellKind, guard: &Program) -> Option<Self> {
        let line = line.strip_suffix(shell.success_suffix()).unwrap_or(line);
        // Version 0.1.0 quoted for a POSIX shell on every system.
        let posix =
            ShellKind::Posix.split(line).filter(|words| ShellKind::Posix.join(words) == line);
        Self::from_words(&posix.or_else(|| shell.split(line))?, guard)
    }

    pub fn words(&self) -> Vec<String> {
        [vec![self.program.clone(), "hook".into()], self.flags.to_args()].concat()
    }

    /// Where a hook that fails blocks the shell, the line succeeds even without the guard. Those
    /// hosts take a denial from stdout, not from the status.
    pub fn line(&self, hooks: &Hooks) -> String {
        let shell = hooks.shell();
        shell.join(&self.words()) + if hooks.failure_blocks { shell.success_suffix() } else { "" }
    }
}
