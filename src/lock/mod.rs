//! The lock file, which holds the tools that a team has reviewed.
//!
//! ```json
//! {
//!   "version": 1,
//!   "servers": {
//!     "db": {
//!       "query": { "description": ["Reads rows."], "inputSchema": { "type": "object" } }
//!     }
//!   }
//! }
//! ```
//!
//! A description is a list of its lines, so that a diff shows only the line that changed.

mod canonical;
mod fingerprint;
#[cfg(test)]
mod tests;

use std::collections::BTreeMap;
use std::sync::OnceLock;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::slop::Target;
use crate::text::{clip, escape_controls, strip_bom};
use crate::wire::json::Json;
pub use fingerprint::{Difference, Fingerprint};

const VERSION: u64 = 1;

#[derive(Debug, Default, Deserialize)]
pub struct Lock {
    servers: BTreeMap<String, Tools>,
    version: u64,
}

/// One server's tools, by name.
pub type Tools = BTreeMap<String, Tool>;

#[derive(Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Tool {
    description: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    input_schema: Option<Box<RawValue>>,
    /// The fingerprint is computed at its first use, so tools that are never called cost nothing.
    #[serde(skip)]
    fingerprint: OnceLock<Fingerprint>,
}

/// Why a lock file cannot be parsed. Each message continues a sentence that names the file.
#[derive(Debug, thiserror::Error)]
pub enum FormatError {
    #[error(
        "it has a merge conflict at line {0}. Keep either side, as `git checkout --ours` does, \
         and run `slop-mcp-guard lock`."
    )]
    Conflict(usize),
    #[error("it has format version {0}, and this program reads {VERSION}. Upgrade slop-mcp-guard.")]
    Version(u64),
    #[error(
        "{}. Restore it from Git, or delete it and run `slop-mcp-guard lock`.",
        escape_controls(&clip(&.0.to_string(), 300))
    )]
    Syntax(serde_json::Error),
}

impl Lock {
    pub fn parse(content: &[u8]) -> Result<Self, FormatError> {
        let content = strip_bom(content);
        match serde_json::from_slice::<Self>(content) {
            Ok(lock) if lock.version == VERSION => Ok(lock),
            Ok(lock) => Err(FormatError::Version(lock.version)),
            Err(error) => Err(likely_cause(content).unwrap_or(FormatError::Syntax(error))),
        }
    }

    /// The content of the file. The same tools always give the same bytes.
    pub fn text(&self) -> serde_json::Result<String> {
        let servers = serde_json::to_string(&self.servers)?;
        let servers = canonical::text("", serde_json::from_str(&servers)?, 1);
        Ok(format!("{{\n  \"version\": {VERSION},\n  \"servers\": {servers}\n}}\n"))
    }

    pub fn servers(&self) -> &BTreeMap<String, Tools> {
        &self.servers
    }

    /// How the tool's present fingerprint, `now`, differs from the lock. Returns `None` if they
    /// match, or if the tool's server is not in the lock.
    pub fn difference(&self, target: &Target, now: &Fingerprint) -> Option<Difference> {
        now.difference_from(self.servers.get(&target.server)?.get(&target.tool))
    }

    /// Replaces the server's locked tools with `tools`, and returns what changed.
    pub fn replace(&mut self, server: &str, tools: Tools) -> BTreeMap<Target, Difference> {
        let mut old = self.servers.remove(server).unwrap_or_default();
        let mut differences = BTreeMap::new();
        for (name, tool) in &tools {
            let difference = tool.fingerprint().difference_from(old.remove(name).as_ref());
            differences.extend(difference.map(|found| (Target::new(server, name), found)));
        }
        differences.extend(old.keys().map(|name| (Target::new(server, name), Difference::Removed)));
        self.servers.insert(server.into(), tools);
        differences
    }
}

/// Checks whether a file failed to parse because of a merge conflict or a different format version,
/// since the user needs different advice for each.
fn likely_cause(content: &[u8]) -> Option<FormatError> {
    let text = String::from_utf8_lossy(content);
    if let Some(index) = text.lines().position(|line| line.starts_with("<<<<<<<")) {
        return Some(FormatError::Conflict(index + 1));
    }
    let version = Json::parse(&text)?.get("version")?.text().parse().ok()?;
    (version != VERSION).then_some(FormatError::Version(version))
}

impl Tool {
    pub fn new(description: &str, schema: Option<Json<'_>>) -> Self {
        Self {
            description: description.split('\n').map(String::from).collect(),
            input_schema: schema.and_then(|schema| serde_json::from_str(schema.text()).ok()),
            fingerprint: OnceLock::new(),
        }
    }

    fn fingerprint(&self) -> &Fingerprint {
        self.fingerprint.get_or_init(|| {
            let schema = self.input_schema.as_ref().and_then(|schema| Json::parse(schema.get()));
            Fingerprint::new(&self.description.join("\n"), schema)
        })
    }
}
