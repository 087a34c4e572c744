//! slop-mcp's cache file, into which it writes a server's tools whenever that server has started.
//!
//! ```json
//! {"version": 1, "entries": {"files": {"cached_at": "2026-01-31T12:00:00.5Z", "tools": [
//!   {"name": "read_file", "description": "Reads a file.", "input_schema": {"type": "object"}}
//! ]}}}
//! ```

use jiff::Timestamp;

use super::listing::{Listing, ServerListing, ToolListing};
use crate::os;
use crate::slop::config;
use crate::wire::json::Object;

const KNOWN_VERSION: f64 = 1.0;
/// The size of the largest cache file that is read. Thirty servers with a hundred tools each take
/// about 6 MiB, so real files stay far below it.
const MAX_FILE_MIB: u64 = 128;

/// Reads the JSON of a server's entry from the cache file. `since` is when slop-mcp started. An
/// entry from before then is ignored, because the server's tools may have changed.
pub fn read_entry(server: &str, since: Timestamp) -> Option<String> {
    let path = config::user_folder()?.join("cache/tools.json");
    let text = String::from_utf8(os::read_file(&path, MAX_FILE_MIB).ok()?).ok()?;
    entry(&text, server, since).map(String::from)
}

fn entry<'a>(file: &'a str, server: &str, since: Timestamp) -> Option<&'a str> {
    let file = Object::parse(file)?;
    let entry = file.get("entries")?.get(server)?;
    let written_at: Timestamp = entry.get("cached_at")?.string()?.parse().ok()?;
    let is_usable = file.get("version")?.number()? == KNOWN_VERSION && written_at >= since;
    is_usable.then_some(entry.text())
}

/// Lists the tools in a server's cache entry, or returns `None` if the entry has no tools. Their
/// descriptions are the server's own, even for a tool that the user has reworded.
pub fn listing<'a>(server: &'a str, entry: &'a str) -> Option<Listing<'a>> {
    let entries = Object::parse(entry)?.objects("tools");
    let tools: Vec<ToolListing<'a>> =
        entries.iter().filter_map(ToolListing::read_with_definition).collect();
    if tools.is_empty() {
        return None;
    }
    let server =
        ServerListing { name: server.into(), tools, has_all_tools: true, ..Default::default() };
    Some(Listing { servers: vec![server], is_from_cache_file: true, ..Listing::default() })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_an_entry_of_this_run_and_of_a_known_version_is_used() {
        let since = "2026-01-31T12:00:00Z".parse().unwrap();
        for (version, written_at, server, is_used) in [
            ("1", "2026-01-31T13:00:00.000000001+01:00", "files", true),
            ("1", "2026-01-31T12:59:59+01:00", "files", false),
            ("2", "2026-02-01T00:00:00Z", "files", false),
            ("1", "yesterday", "files", false),
            ("1", "2026-02-01T00:00:00Z", "other", false),
        ] {
            let entries = format!(r#"{{"files": {{"cached_at": "{written_at}"}}}}"#);
            let file = format!(r#"{{"version": {version}, "entries": {entries}}}"#);
            assert_eq!(entry(&file, server, since).is_some(), is_used, "{file}");
            assert_eq!(entry(&file[..file.len() - 1], server, since), None);
        }
    }
}
