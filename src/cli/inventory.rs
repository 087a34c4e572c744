//! Starts slop-mcp, and asks it for every tool that it has. No tool is run.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, io, thread};

use jiff::Timestamp;
use serde_json::{Value, json};

use crate::client::{Client, ClientError};
use crate::lock::{Tool, Tools};
use crate::settings::NULL_DEVICE;
use crate::slop::discovery::{
    ListedDefinition, Listing, Request, ServerListing, State, ToolListing, cache,
};
use crate::slop::{CLI, CUSTOM, Target};
use crate::text::{clip, escape_controls};
use crate::wire::json::Json;

/// Once no server has listed its tools or failed for this long, the rest are left unlisted.
const SETTLE_TIMEOUT: Duration = Duration::from_secs(20);
/// A server that takes longer to answer is asked again later, so that the others get their turn.
const LISTING_TIMEOUT: Duration = Duration::from_secs(5);
/// slop-mcp connects to one server at a time, so a stuck server holds up the rest. Once no server
/// has listed its tools or failed for this long, slop-mcp is told to connect the queued ones.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(3);
const REPLY_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
/// `search_tools` gives at most this many tools at once.
const PAGE_SIZE: usize = 100;
const NO_ANSWER: &str = "there was no answer; one server that hangs stalls them all";
const OTHER_COMMAND: &str =
    "\nIf you do not start it as `slop-mcp serve`, give your command after --.";
const NO_OWN_WORDS: &str =
    "the texts that you have overridden are only in slop-mcp's cache file, which cannot be used";

#[derive(Default)]
pub struct Inventory {
    /// The names of each server's tools.
    tools: BTreeMap<String, BTreeSet<String>>,
    /// The reply of `get_metadata` for each server that has listed its tools.
    metadata: BTreeMap<String, String>,
    /// The body and the input schema of each custom tool, by its name.
    custom_tools: BTreeMap<String, (String, String)>,
    /// The servers that may have more tools than are known, each with the reason.
    pub unlisted: BTreeMap<String, String>,
    /// When slop-mcp was started. Older entries in its cache file may be out of date.
    began: Timestamp,
}

#[derive(Debug, thiserror::Error)]
enum InventoryError {
    #[error("cannot find this program: {0}")]
    NoGuard(#[from] io::Error),
    #[error(transparent)]
    Client(#[from] ClientError),
    #[error("{meta_tool} answered: {}", escape_controls(&clip(reply, 300)))]
    Unexpected { meta_tool: &'static str, reply: String },
}

/// The result of asking one server for its tools. `NotYet` and `Failed` hold the reason to show.
enum Attempt {
    Listed {
        tools: Vec<String>,
        metadata: String,
    },
    /// slop-mcp has not begun to connect to it.
    Queued,
    NotYet(String),
    Failed(String),
}

impl Inventory {
    /// Starts `command`, or `slop-mcp serve` if that is empty, and collects its tools. An error is
    /// a whole message for the user.
    pub fn take(command: &[OsString]) -> Result<Self, String> {
        let hint = if command.is_empty() { OTHER_COMMAND } else { "" };
        Self::ask(command).map_err(|error| format!("cannot list slop-mcp's tools: {error}{hint}"))
    }

    fn ask(command: &[OsString]) -> Result<Self, InventoryError> {
        let mut inventory = Self { began: Timestamp::now(), ..Self::default() };
        // slop-mcp runs behind a guard, which ends it and its servers even if this process is
        // killed. `--observe` keeps that guard from refusing anything. The empty `--config`
        // replaces the user's settings file, so these calls stay out of the user's audit file.
        let mut guard = Command::new(env::current_exe()?);
        guard
            .args(["--observe", "--config", NULL_DEVICE, "--log-format", "json", "--"])
            .args(command);
        let client = &mut Client::start(guard)?;

        let listed = call(client, "manage_mcps", json!({"action": "list"}))?;
        let servers = names(&listed["mcps"]);
        inventory.list_servers(client, servers.clone())?;
        // The names from `search_tools` are added, because it also knows the tools that a failed
        // server once had.
        for server in servers.iter().map(String::as_str).chain([CLI]) {
            inventory.add(server, indexed_tools(client, server)?);
        }
        let export = call(client, "customize_tools", json!({"action": "export"}))?;
        for tool in items(&export["pack"]["custom_tools"]) {
            let [name, body] = ["name", "body"].map(|key| text(&tool[key]).to_owned());
            inventory.add(CUSTOM, vec![name.clone()]);
            inventory.custom_tools.insert(name, (body, tool["inputSchema"].to_string()));
        }
        Ok(inventory)
    }

    /// Every tool, in the order of their names.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        let servers = self.tools.iter();
        servers.flat_map(|(server, tools)| tools.iter().map(|tool| Target::new(server, tool)))
    }

    /// Returns the inventory as listings that a gate can learn from. The first names every tool,
    /// and each later one holds the definitions of one server.
    pub fn listings(&self) -> Vec<Listing<'_>> {
        let replies = self.metadata.iter();
        let defined =
            replies.filter_map(|(server, reply)| Request::Metadata(server.clone()).read(reply));
        [self.overview()].into_iter().chain(defined).collect()
    }

    /// Returns one listing that names every server and tool. It has definitions only for custom
    /// tools, which are the scripts that were defined through `customize_tools`.
    fn overview(&self) -> Listing<'_> {
        let servers = self.tools.iter().map(|(server, names)| {
            let tools = names.iter().map(|name| {
                let custom = self.custom_tools.get(name).filter(|_| server == CUSTOM);
                let definition = custom.map(|(body, schema)| ListedDefinition {
                    schema: Json::parse(schema),
                    description: None,
                    upstream: None,
                    is_overridden: false,
                    body: Some(body.into()),
                });
                ToolListing { name: name.into(), definition }
            });
            ServerListing {
                name: server.into(),
                tools: tools.collect(),
                ..ServerListing::default()
            }
        });
        Listing { servers: servers.collect(), has_all_servers: true, ..Listing::default() }
    }

    pub fn has_server(&self, name: &str) -> bool {
        self.tools.contains_key(name)
    }

    /// Each server that has listed its tools, with those tools as a lock holds them.
    pub fn definitions(&self) -> impl Iterator<Item = (&str, Result<Tools, &str>)> {
        self.metadata.iter().map(|(server, metadata)| {
            let mut tools = own_definitions(Request::Metadata(server.clone()).read(metadata));
            // The lock holds the server's own descriptions. If the user has replaced one in
            // slop-mcp, `get_metadata` shows the replacement, so the original is read from
            // slop-mcp's cache file.
            let mut missing = self.tools[server].clone();
            missing.retain(|name| !tools.contains_key(name));
            if !missing.is_empty() {
                let entry = cache::read_entry(server, self.began).unwrap_or_default();
                let cached = own_definitions(cache::listing(server, &entry));
                tools.extend(cached.into_iter().filter(|(name, _)| missing.remove(name)));
            }
            (server.as_str(), if missing.is_empty() { Ok(tools) } else { Err(NO_OWN_WORDS) })
        })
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
                Attempt::Listed { tools, metadata } => {
                    self.metadata.insert(server.clone(), metadata);
                    self.unlisted.remove(&server);
                    self.add(&server, tools);
                    last_settled = Instant::now();
                }
                Attempt::Failed(reason) => {
                    self.unlisted.insert(server, reason);
                    last_settled = Instant::now();
                }
                Attempt::Queued => {
                    if last_settled.elapsed() > QUEUE_TIMEOUT {
                        // The reply is ignored, since the next round reads the server's state.
                        let connect = json!({"action": "reconnect", "name": server});
                        let _ = client.call("manage_mcps", connect, LISTING_TIMEOUT);
                    }
                    waiting.push_back(server);
                    thread::sleep(POLL_INTERVAL);
                }
                Attempt::NotYet(reason) => {
                    self.unlisted.insert(server.clone(), reason);
                    waiting.push_back(server);
                    thread::sleep(POLL_INTERVAL);
                }
            }
        }
        Ok(())
    }
}

/// Asks `get_metadata` for one server's tools. That also starts the server, if slop-mcp so far
/// knows it only from its cache.
fn list_tools(client: &mut Client, server: &str) -> Result<Attempt, InventoryError> {
    let request = Request::Metadata(server.into());
    let (meta_tool, arguments) = request.call();
    let metadata = match reply_text(client, meta_tool, arguments, LISTING_TIMEOUT) {
        Err(InventoryError::Client(ClientError::Timeout(_))) => {
            return Ok(Attempt::NotYet(NO_ANSWER.into()));
        }
        other => other?,
    };
    let Some(listing) = request.read(&metadata) else {
        return Err(InventoryError::Unexpected { meta_tool, reply: metadata });
    };
    let listed = listing.server(server);
    Ok(match listed.and_then(|listed| listed.state) {
        Some(State::Ready) => {
            let tools = listing.tools().map(|tool| tool.name.to_string()).collect();
            Attempt::Listed { tools, metadata }
        }
        Some(State::Queued) => Attempt::Queued,
        Some(State::Connecting) | None => Attempt::NotYet("it is still connecting".into()),
        Some(State::Empty) => Attempt::Failed("it lists none, and may have crashed".into()),
        Some(State::NeedsLogin) => Attempt::Failed("it needs a login".into()),
        Some(State::Cached | State::Failed | State::Disconnected) => {
            let error = listed.and_then(|listed| listed.error.as_deref());
            Attempt::Failed(clip(error.unwrap_or("it is not running"), 300).into())
        }
    })
}

/// The tools in `listing` that have a definition which the user has not overridden.
fn own_definitions(listing: Option<Listing<'_>>) -> Tools {
    let tools = listing.iter().flat_map(Listing::tools).filter_map(|tool| {
        let definition = tool.definition.as_ref().filter(|definition| !definition.is_overridden)?;
        let description = definition.description.as_deref().unwrap_or_default();
        Some((tool.name.to_string(), Tool::new(description, definition.schema)))
    });
    tools.collect()
}

fn indexed_tools(client: &mut Client, server: &str) -> Result<Vec<String>, InventoryError> {
    let mut tools = Vec::new();
    loop {
        let query = json!({"mcp_name": server, "limit": PAGE_SIZE, "offset": tools.len()});
        let page = call(client, "search_tools", query)?;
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
) -> Result<Value, InventoryError> {
    let reply = reply_text(client, meta_tool, arguments, REPLY_TIMEOUT)?;
    serde_json::from_str(&reply).map_err(|_| InventoryError::Unexpected { meta_tool, reply })
}

fn reply_text(
    client: &mut Client,
    meta_tool: &'static str,
    arguments: Value,
    timeout: Duration,
) -> Result<String, InventoryError> {
    let reply = client.call(meta_tool, arguments, timeout)?;
    match reply["result"]["content"][0]["text"].as_str() {
        Some(text) if reply["result"]["isError"] != true => Ok(text.into()),
        _ => Err(InventoryError::Unexpected { meta_tool, reply: reply.to_string() }),
    }
}

/// A missing list counts as empty, since slop-mcp leaves empty lists and texts out of its replies.
fn items(list: &Value) -> &[Value] {
    list.as_array().map(Vec::as_slice).unwrap_or_default()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn names(list: &Value) -> Vec<String> {
    items(list).iter().map(|item| text(&item["name"]).to_owned()).collect()
}
