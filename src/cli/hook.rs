//! The `hook` command.

use std::path::PathBuf;

use argh::{EarlyExit, FromArgs};

use super::output::{FAILURE, NAME, fail, say};
use crate::hook;
use crate::shell::Exemption;

/// With this from a hook, every host stops the command.
const DENY: i32 = 2;

/// Reads a host's pre-shell hook payload on stdin, and exits 2 if the command would start an MCP
/// server or pipe requests into one.
#[derive(FromArgs)]
#[argh(help_triggers("-h", "--help"), example = "{command_name} --exempt 'weather-mcp*'")]
struct Hook {
    /// allow servers whose name or path matches this glob; may be repeated
    #[argh(option)]
    exempt: Vec<Exemption>,
    /// record what would be denied, and allow it
    #[argh(switch)]
    observe: bool,
    /// append a record of each denial to this file
    #[argh(option)]
    audit_file: Option<PathBuf>,
}

pub fn run(words: &[&str]) -> Result<i32, EarlyExit> {
    let Hook { exempt, observe, audit_file } = Hook::from_args(&[NAME, "hook"], words)?;
    // Gemini CLI would take a panic's own status for a denial.
    std::panic::set_hook(Box::new(|panic| std::process::exit(fail(panic, FAILURE))));
    Ok(match hook::run(hook::Options { exempt, observe, audit_file }) {
        // Cursor wants an object. One with a decision would override the user's own rules.
        Ok(None) => say("{}\n", 0),
        Ok(Some(reason)) => fail(reason, DENY),
        Err(error) => fail(error, FAILURE),
    })
}
