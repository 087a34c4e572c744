//! The command of the guard's hook: `slop-mcp-guard hook --host NAME`, with its options.

use std::path::{Path, PathBuf};

use argh::FromArgs;
use globset::Glob;

use crate::hook::Dialect;
use crate::install::host::Hooks;
use crate::install::hosts::HostName;
use crate::install::program::Program;
use crate::install::quoting::ShellKind;
use crate::settings::{Flags, separate_values};

#[derive(Clone, PartialEq, Eq)]
pub struct HookCommand {
    pub program: String,
    pub flags: HookFlags,
}

/// Reads a host's hook payload on stdin, and denies a shell command that would start an MCP server
/// or pipe requests into one.
#[derive(FromArgs, Clone, Default, PartialEq, Eq)]
#[argh(help_triggers("-h", "--help"), example = "{command_name} --exempt 'weather-mcp*'")]
pub struct HookFlags {
    /// answer as this host expects; without it, a denial is exit status 2
    #[argh(option, arg_name = "name")]
    pub host: Option<HostName>,
    /// allow servers whose name or path matches this glob; may be repeated
    #[argh(option, arg_name = "glob")]
    pub exempt: Vec<Glob>,
    /// record what would be denied, and allow it
    #[argh(switch)]
    pub observe: bool,
    /// append a record of each denial to this file
    #[argh(option)]
    pub audit_file: Option<PathBuf>,
    /// read the user's settings from this file
    #[argh(option, arg_name = "path")]
    pub config: Option<PathBuf>,
}

impl HookFlags {
    /// `None` if `hook` would reject these options.
    pub fn parse(options: &[String]) -> Option<Self> {
        Self::from_args(&[], &separate_values(options)).ok()
    }

    pub fn dialect(&self) -> Dialect {
        self.host.map_or_else(Dialect::default, HostName::dialect)
    }

    /// Takes over the options that the guard and its hook have in common.
    pub fn follow(&mut self, flags: Flags) {
        (self.observe, self.audit_file, self.config) =
            (flags.observe, flags.audit_file, flags.config);
    }
}

impl HookCommand {
    pub fn from_words(words: &[String], guard: &Program) -> Option<Self> {
        let [program, verb, options @ ..] = words else { return None };
        let flags = HookFlags::parse(options)?;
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
            ("--host", host.map(|host| host.name().into())),
            ("--audit-file", path(audit_file)),
            ("--config", path(config)),
        ];
        let exempt = exempt.iter().map(|glob| ("--exempt", Some(glob.to_string())));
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
