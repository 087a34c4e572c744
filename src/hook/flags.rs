//! The `hook` command's options. `install` writes them into a host's config and reads them back.

use std::path::PathBuf;

use argh::FromArgs;
use globset::Glob;

use crate::settings::{ServerPattern, flag_words};

/// Reads a host's hook payload on stdin, and denies a shell command that would start an MCP server
/// or pipe requests into one.
#[derive(FromArgs, Clone, Debug, Default, PartialEq, Eq)]
#[argh(help_triggers("-h", "--help"), example = "{command_name} --exempt 'weather-mcp*'")]
pub struct HookFlags {
    /// answer as this host expects; without it, a denial is exit status 2
    #[argh(option, arg_name = "name")]
    pub host: Option<String>,
    /// allow servers whose name or path matches this glob; may be repeated
    #[argh(option, arg_name = "glob", from_str_fn(server_glob))]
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

/// Parses a glob of `--exempt` by the same rules as `exempt` under `[shell]` in a settings file.
fn server_glob(text: &str) -> Result<Glob, String> {
    text.parse().map(|ServerPattern(glob)| glob).map_err(|error| error.to_string())
}

impl HookFlags {
    /// Turns these flags back into command-line arguments, always in the same order.
    pub fn to_args(&self) -> Vec<String> {
        let Self { host, exempt, observe, audit_file, config } = self;
        [
            flag_words("host", host),
            flag_words("audit-file", audit_file),
            flag_words("config", config),
            flag_words("exempt", &Vec::from_iter(exempt.iter().map(Glob::glob))),
            flag_words("observe", observe),
        ]
        .concat()
    }
}
