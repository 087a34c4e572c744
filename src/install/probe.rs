//! Starts an entry's command as a host would, and makes a blind call to a tool that cannot exist.

use std::env;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use super::client::{Client, ClientError};
use super::entry::Entry;
use crate::gate::REFUSAL_KEY;

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const MADE_UP: &str = "slop-mcp-guard-doctor";

#[derive(PartialEq, Eq, Hash)]
pub struct Probe {
    words: Vec<String>,
    environment: Vec<(String, String)>,
    directory: Option<PathBuf>,
}

pub enum Failure {
    Forwarded,
    Broken(String),
}

impl Probe {
    pub fn of(entry: &Entry<'_>) -> Self {
        let directory = entry.node.text_at("cwd").or(entry.project).map(|it| expand(it).into());
        Self {
            words: entry.words.iter().map(|word| expand(word)).collect(),
            environment: entry.environment().into_iter().map(|(a, b)| (a, expand(&b))).collect(),
            directory: directory.filter(|it: &PathBuf| it.is_dir()),
        }
    }

    /// Returns the rule that refused the call.
    pub fn run(&self) -> Result<String, Failure> {
        let mut command = Command::new(&self.words[0]);
        command.args(&self.words[1..]).envs(self.environment.iter().cloned());
        if let Some(directory) = &self.directory {
            command.current_dir(directory);
        }
        let broken = |error: ClientError| Failure::Broken(error.to_string());
        let arguments = json!({"mcp_name": MADE_UP, "tool_name": "made_up", "parameters": {}});
        let mut client = Client::start(command).map_err(broken)?;
        let reply = client.call("execute_tool", arguments, CALL_TIMEOUT).map_err(broken)?;
        let records = [&reply["result"]["_meta"][REFUSAL_KEY], &reply["error"]["data"]];
        records.iter().find_map(|it| it["rule"].as_str()).map(Into::into).ok_or(Failure::Forwarded)
    }
}

/// Hosts replace `${NAME}`, `${env:NAME}` and `${NAME:-default}`.
fn expand(text: &str) -> String {
    let Some((before, (reference, after))) =
        text.split_once("${").and_then(|(before, rest)| Some((before, rest.split_once('}')?)))
    else {
        return text.into();
    };
    let (name, default) = reference.split_once(":-").unwrap_or((reference, ""));
    let value = env::var(name.trim_start_matches("env:")).unwrap_or_else(|_| default.into());
    [before, &value, &expand(after)].concat()
}
