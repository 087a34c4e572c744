//! Reads slop-mcp's own error texts for signs that a server has failed or a schema has changed.

use crate::slop::Target;
use crate::text;

const MAX_KEYS: usize = 16;
const MAX_KEY_CHARACTERS: usize = 256;

/// slop-mcp's complaint about a call's keys. slop-mcp checks keys against the schema that the
/// server had when it started, which may be older than the one that `get_metadata` shows.
#[derive(Debug)]
pub struct KeyComplaint {
    /// The required keys that the call lacked.
    pub missing: Vec<String>,
    /// The keys that slop-mcp proposed for typos: `path` in `'paht' (did you mean 'path'?)`.
    pub suggested: Vec<String>,
}

/// Whether a call's or a script's error says that `server` failed, or lacks the called tool.
pub fn shows_failure_of(server: &str, error: &str) -> bool {
    let signs = [
        format!("MCP {server} connection lost"),
        format!("lazy-connect failed for MCP {server}:"),
        format!("MCP {server} is in state "),
        format!("' not found on MCP '{server}'"),
    ];
    signs.iter().any(|sign| error.contains(sign))
}

impl KeyComplaint {
    pub fn read(error: &str, Target { server, tool }: &Target) -> Option<Self> {
        let details = error
            .strip_prefix(&format!("Invalid parameters for tool '{tool}' on MCP '{server}'\n"))?;
        // An item is `  - path [string] - its description` or `  - 'paht' (did you mean 'path'?)`.
        let items = |heading: &str| {
            let (_, section) = details.split_once(heading).unwrap_or_default();
            let lines = section.lines().take_while(|line| !line.is_empty());
            lines.filter_map(|line| line.strip_prefix("  - "))
        };
        let missing = items("Missing required parameters:\n")
            .filter_map(|item| item.split(" [").next()?.split(" - ").next());
        let suggested = items("Unknown parameters:\n")
            .filter_map(|item| item.split_once("(did you mean '")?.1.strip_suffix("'?)"));
        Some(Self {
            missing: missing.take(MAX_KEYS).map(clipped).collect(),
            suggested: suggested.take(MAX_KEYS).map(clipped).collect(),
        })
    }
}

fn clipped(key: &str) -> String {
    text::clip(key, MAX_KEY_CHARACTERS).into()
}
