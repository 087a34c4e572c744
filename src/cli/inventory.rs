//! Starts slop-mcp, and asks it for every tool that it has. No tool is run.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use serde_json::{Value, json};

use crate::client::{Client, ClientError};
use crate::settings::NULL_DEVICE;
use crate::slop::{CLI, CUSTOM, Target};
use crate::text::{clip, escape_controls};

/// The servers that are left are given up once none has settled for this long.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(20);
/// After this a slow server waits for the next round, so that the others get their turn.
const LISTING_TIMEOUT: Duration = Duration::from_secs(5);
/// slop-mcp connects to one server at a time. After this, those behind a stuck one go ahead.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(3);
const REPLY_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// The most that `search_tools` gives at once.
const PAGE_SIZE: usize = 100;
const NO_ANSWER: &str = "there was no answer; one server that hangs stalls them all";

#[derive(Default)]
pub struct Inventory {
    /// The names of each server's tools.
    tools: BTreeMap<String, BTreeSet<String>>,
    /// The body of each custom tool, by its name.
    pub custom_bodies: BTreeMap<String, String>,
    /// The servers that may have more tools than are known, each with the reason.
    pub unlisted: BTreeMap<String, String>,
}

#[derive(Debug, thiserror::Error)]
pub enum InventoryError {
    #[error("cannot find this program: {0}")]
    NoGuard(#[from] io::Error),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error("{meta_tool} answered: {}", escape_controls(&clip(reply, 300)))]
    Unexpected { meta_tool: &'static str, reply: String },
}

/// How asking one server for its tools went. A failure has its reason.
enum Listing {
    Tools(Vec<String>),
    /// slop-mcp has not begun to connect to it.
    Queued,
    NotYet(String),
    Failed(String),
}

impl Inventory {
    /// An empty `command` is the guard's default.
    pub fn take(command: &[OsString]) -> Result<Self, InventoryError> {
        // A guard ends slop-mcp and its servers even if this process is killed. It only observes,
        // and reads no user's file, so that nothing is added to their audit file.
        let mut guard = Command::new(env::current_exe()?);
        guard
            .args(["--observe", "--config", NULL_DEVICE, "--log-format", "json", "--"])
            .args(command);
        let client = &mut Client::start(guard)?;

        let listed = call(client, "manage_mcps", json!({"action": "list"}), REPLY_TIMEOUT)?;
        let servers = names(&listed["mcps"]);
        let mut inventory = Self::default();
        inventory.list_servers(client, servers.clone())?;
        // The index also has the later pages of a long list, and what a failed server once had.
        for server in servers.iter().map(String::as_str).chain([CLI]) {
            inventory.add(server, indexed_tools(client, server)?);
        }
        let export = call(client, "customize_tools", json!({"action": "export"}), REPLY_TIMEOUT)?;
        for tool in items(&export["pack"]["custom_tools"]) {
            let [name, body] = ["name", "body"].map(|key| text(&tool[key]).to_owned());
            inventory.add(CUSTOM, vec![name.clone()]);
            inventory.custom_bodies.insert(name, body);
        }
        Ok(inventory)
    }

    /// In the order of their names.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        let servers = self.tools.iter();
        servers.flat_map(|(server, tools)| tools.iter().map(|tool| Target::new(server, tool)))
    }

    pub fn has_server(&self, name: &str) -> bool {
        self.tools.contains_key(name)
    }

    fn add(&mut self, server: &str, tools: Vec<String>) {
        self.tools.entry(server.into()).or_default().extend(tools);
    }

    /// Goes round the servers until each has listed its tools or failed.
    fn list_servers(
        &mut self,
        client: &mut Client,
        servers: Vec<String>,
    ) -> Result<(), InventoryError> {
        self.unlisted.extend(servers.iter().map(|server| (server.clone(), NO_ANSWER.into())));
        let mut waiting = VecDeque::from(servers);
        let mut last_settled = Instant::now();
        while last_settled.elapsed() < SETTLE_TIMEOUT
            && let Some(server) = waiting.pop_front()
        {
            match list_tools(client, &server)? {
                Listing::Tools(tools) => {
                    self.unlisted.remove(&server);
                    self.add(&server, tools);
                    last_settled = Instant::now();
                }
                Listing::Failed(reason) => {
                    self.unlisted.insert(server, reason);
                    last_settled = Instant::now();
                }
                Listing::Queued => {
                    if last_settled.elapsed() > QUEUE_TIMEOUT {
                        // The next round shows how it went.
                        let connect = json!({"action": "reconnect", "name": server});
                        let _ = client.call("manage_mcps", connect, LISTING_TIMEOUT);
                    }
                    waiting.push_back(server);
                    thread::sleep(POLL_INTERVAL);
                }
                Listing::NotYet(reason) => {
                    self.unlisted.insert(server.clone(), reason);
                    waiting.push_back(server);
                    thread::sleep(POLL_INTERVAL);
                }
            }
        }
        Ok(())
    }
}

/// Naming the server also starts it, if slop-mcp so far knows it only from its cache.
fn list_tools(client: &mut Client, server: &str) -> Result<Listing, InventoryError> {
    let reply = match call(client, "get_metadata", json!({"mcp_name": server}), LISTING_TIMEOUT) {
        Err(InventoryError::Client(ClientError::Timeout(_))) => {
            return Ok(Listing::NotYet(NO_ANSWER.into()));
        }
        other => other?,
    };
    let entry = &reply["metadata"][0];
    let tools = names(&entry["tools"]);
    Ok(match text(&entry["state"]) {
        "connected" if tools.is_empty() => {
            Listing::Failed("it lists none, and may have crashed".into())
        }
        "connected" => Listing::Tools(tools),
        "configured" => Listing::Queued,
        "" | "connecting" | "reconnecting" => Listing::NotYet("it is still connecting".into()),
        state => Listing::Failed(match entry["error"].as_str() {
            Some(error) => clip(error, 300).into(),
            None => format!("its state is {state}"),
        }),
    })
}

fn indexed_tools(client: &mut Client, server: &str) -> Result<Vec<String>, InventoryError> {
    let mut tools = Vec::new();
    loop {
        let query = json!({"mcp_name": server, "limit": PAGE_SIZE, "offset": tools.len()});
        let page = call(client, "search_tools", query, REPLY_TIMEOUT)?;
        let found = names(&page["tools"]);
        let is_last = found.is_empty() || page["has_more"] != true;
        tools.extend(found);
        if is_last {
            return Ok(tools);
        }
    }
}

/// Returns the JSON that is in the text of a meta-tool's result.
fn call(
    client: &mut Client,
    meta_tool: &'static str,
    arguments: Value,
    timeout: Duration,
) -> Result<Value, InventoryError> {
    let reply = client.call(meta_tool, arguments, timeout)?;
    let body = serde_json::from_str(text(&reply["result"]["content"][0]["text"])).ok();
    let body = body.filter(|_| reply["result"]["isError"] != true);
    body.ok_or_else(|| InventoryError::Unexpected { meta_tool, reply: reply.to_string() })
}

/// slop-mcp leaves out a list or a text that is empty.
fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn names(list: &Value) -> Vec<String> {
    items(list).iter().map(|item| text(&item["name"]).to_owned()).collect()
}
