//! The command of the guard's hook: `slop-mcp-guard hook --host NAME`, with its options.

use std::path::{Path, PathBuf};

use argh::FromArgs;

use crate::install::host::Hooks;
use crate::install::program::Program;
use crate::install::quoting::ShellKind;
use crate::settings::{Flags, separate_values};

#[derive(Clone, PartialEq, Eq)]
pub struct HookCommand {
    pub program: String,
    pub flags: HookFlags,
}

/// The options of `hook`.
#[derive(FromArgs, Clone, Default, PartialEq, Eq)]
pub struct HookFlags {
    /// whose dialect to answer in
    #[argh(option)]
    pub host: Option<String>,
    /// only record
    #[argh(switch)]
    pub observe: bool,
    /// where to record
    #[argh(option)]
    pub audit_file: Option<PathBuf>,
    /// the settings file
    #[argh(option)]
    pub config: Option<PathBuf>,
    /// servers that may be started
    #[argh(option)]
    pub exempt: Vec<String>,
}

impl HookFlags {
    /// Takes over the options that the guard and its hook have in common.
    pub fn follow(&mut self, flags: Flags) {
        (self.observe, self.audit_file, self.config) =
            (flags.observe, flags.audit_file, flags.config);
    }
}

impl HookCommand {
    pub fn from_words(words: &[String], guard: &Program) -> Option<Self> {
        let [program, verb, options @ ..] = words else { return None };
        let flags = HookFlags::from_args(&[], &separate_values(options)).ok()?;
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
        let HookFlags { host, observe, audit_file, config, exempt } = &self.flags;
        let path =
            |path: &Option<PathBuf>| path.as_deref().map(|path| Path::display(path).to_string());
        let valued = [
            ("--host", host.clone()),
            ("--audit-file", path(audit_file)),
            ("--config", path(config)),
        ];
        let exempt = exempt.iter().map(|glob| ("--exempt", Some(glob.clone())));
        let mut words = vec![self.program.clone(), "hook".into()];
        for (flag, value) in valued.into_iter().chain(exempt) {
            words.extend(value.into_iter().flat_map(|value| [flag.into(), value]));
        }
        words.extend(observe.then(|| "--observe".into()));
        words
    }

    /// Where a hook that fails blocks the shell, the line succeeds even without the guard. Those
    /// hosts take a denial from stdout, not from the status.
    pub fn line(&self, hooks: &Hooks) -> String {
        let shell = hooks.shell();
        shell.join(&self.words()) + if hooks.failure_blocks { shell.success_suffix() } else { "" }
    }
}
