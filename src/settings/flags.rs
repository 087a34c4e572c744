//! The guard's options as they were given: on a command line, or in a host's entry.

use std::fmt::Display;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use argh::{EarlyExit, FromArgs};

use super::log_format::LogFormat;
use crate::gate::policy::ToolPattern;
use crate::gate::settings::Discovery;

/// Runs slop-mcp, and refuses calls to tools whose schema the agent has not seen or whose
/// parameters it has guessed. The command to run follows `--`; it defaults to `slop-mcp serve`.
#[derive(FromArgs, Clone, Debug, Default, PartialEq, Eq)]
#[argh(
    help_triggers("-h", "--help", "help"),
    usage = "[OPTIONS] [-- COMMAND [ARG...]]",
    example = "{command_name} -- npx -y @standardbeagle/slop-mcp serve",
    example = "{command_name} --deny 'github/delete_*' --audit-file audit.jsonl",
    note = "Each option is also a key in ~/.config/slop-mcp-guard/config.toml, or in a project's\n\
            .slop-mcp-guard.toml: deny = [\"github/delete_*\"]"
)]
pub struct Flags {
    /// who looks up a schema that the agent has not seen: strict (the agent), assist (the refusal
    /// holds it) or auto (a call that fits it runs at once); default: strict
    #[argh(option)]
    pub discovery: Option<Discovery>,
    /// the same as --discovery assist
    #[argh(switch)]
    pub assist: bool,
    /// tell the agent the rule before its first call
    #[argh(switch)]
    pub announce: bool,
    /// record what would be refused, and forward it
    #[argh(switch)]
    pub observe: bool,
    /// refuse with a JSON-RPC error, not an isError result
    #[argh(switch)]
    pub rpc_errors: bool,
    /// never run tools that match this SERVER/TOOL glob; may be repeated
    #[argh(option)]
    pub deny: Vec<ToolPattern>,
    /// run only tools that match this SERVER/TOOL glob; may be repeated
    #[argh(option)]
    pub allow: Vec<ToolPattern>,
    /// ask the user before running tools that match this SERVER/TOOL glob; may be repeated
    #[argh(option)]
    pub ask: Vec<ToolPattern>,
    /// run tools that match this SERVER/TOOL glob without discovery; may be repeated
    #[argh(option)]
    pub exempt: Vec<ToolPattern>,
    /// also append the audit records to this file
    #[argh(option)]
    pub audit_file: Option<PathBuf>,
    /// json or text; default: text on a terminal, else json
    #[argh(option)]
    pub log_format: Option<LogFormat>,
    /// largest message held in memory; default: 64 MiB
    #[argh(option)]
    pub max_frame_bytes: Option<NonZeroUsize>,
    /// read this file in place of ~/.config/slop-mcp-guard/config.toml
    #[argh(option)]
    pub config: Option<PathBuf>,
}

impl Flags {
    /// Reads the words before `--`. The error holds the text for the user, or the help.
    pub fn parse(words: &[impl AsRef<str>]) -> Result<Self, EarlyExit> {
        let flags = Self::from_args(&[env!("CARGO_PKG_NAME")], &separate_values(words))?;
        match flags.discovery {
            Some(mode) if flags.assist && mode != Discovery::Assist => {
                Err(format!("--assist and --discovery {mode} are two modes. Give one.").into())
            }
            _ => Ok(flags),
        }
    }

    /// The mode that these flags choose, in either spelling.
    pub fn discovery_mode(&self) -> Option<Discovery> {
        self.discovery.or(self.assist.then_some(Discovery::Assist))
    }

    /// Words that [`Self::parse`] reads as these flags, in a fixed order.
    pub fn to_args(&self) -> Vec<String> {
        let switch = |flag: &str, is_on: bool| Vec::from_iter(is_on.then(|| flag.to_owned()));
        [
            with_values("--discovery", self.discovery),
            switch("--assist", self.assist),
            switch("--announce", self.announce),
            switch("--observe", self.observe),
            switch("--rpc-errors", self.rpc_errors),
            with_values("--deny", &self.deny),
            with_values("--allow", &self.allow),
            with_values("--ask", &self.ask),
            with_values("--exempt", &self.exempt),
            with_values("--audit-file", self.audit_file.as_deref().map(Path::display)),
            with_values("--log-format", self.log_format),
            with_values("--max-frame-bytes", self.max_frame_bytes),
            with_values("--config", self.config.as_deref().map(Path::display)),
        ]
        .concat()
    }
}

fn with_values(flag: &str, values: impl IntoIterator<Item = impl Display>) -> Vec<String> {
    values.into_iter().flat_map(|value| [flag.to_owned(), value.to_string()]).collect()
}

/// Makes two words of each `--flag=value`, which argh does not understand.
pub fn separate_values(words: &[impl AsRef<str>]) -> Vec<&str> {
    let mut separate = Vec::new();
    for word in words.iter().map(AsRef::as_ref) {
        match word.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => separate.extend([flag, value]),
            _ => separate.push(word),
        }
    }
    separate
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parse(line: &str) -> Result<Flags, EarlyExit> {
        Flags::parse(&line.split_whitespace().collect::<Vec<_>>())
    }

    #[test]
    fn every_option_in_the_help_is_given_back() {
        let line = "--discovery assist --assist --announce --observe --rpc-errors --deny a/b \
                    --deny c/* --allow d/e --ask f/g --exempt h/i --audit-file ~/a=b \
                    --log-format text --max-frame-bytes 9 --config c.toml";
        assert_eq!(parse(line).unwrap().to_args().join(" "), line);
        let help = parse("--help").unwrap_err().output;
        let options = help.lines().filter(|row| row.starts_with("  --"));
        let options: Vec<_> = options.filter_map(|row| row.split_whitespace().next()).collect();
        assert_eq!(options.len(), 13, "{help}");
        assert!(options.iter().all(|option| line.contains(option)), "{help}");
    }

    #[test]
    fn assist_keeps_its_spelling() {
        for line in ["--assist", "--discovery assist"] {
            let flags = parse(line).unwrap();
            assert_eq!(flags.discovery_mode(), Some(Discovery::Assist));
            assert_eq!(flags.to_args().join(" "), line);
        }
        assert!(parse("--assist --discovery auto").unwrap_err().output.contains("two modes"));
    }

    #[test]
    fn a_value_may_follow_an_equals_sign() {
        assert_eq!(parse("--deny=a/b=c").unwrap().to_args(), ["--deny", "a/b=c"]);
    }
}
