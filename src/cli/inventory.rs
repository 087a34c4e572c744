//! Starts slop-mcp, and asks it for every tool that it has. No tool is run.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::ffi::OsString;
use std::process::Command;
use std::time::{Duration, Instant};
use std::{env, thread};

use anyhow::{Result, anyhow};
use jiff::Timestamp;
use serde_json::Value;

use crate::client::{Client, Timeout};
use crate::lock::{Tool, Tools};
use crate::settings::NULL_DEVICE;
use crate::slop::discovery::{Listing, Request, ServerListing, State, ToolListing, cache};
use crate::slop::{CLI, CUSTOM, Target};
use crate::text::{clip, escape_controls};

/// How long to wait without progress before giving up on the servers that have not answered.
/// Progress means that some server has listed its tools or failed.
const PROGRESS_TIMEOUT: Duration = Duration::from_secs(20);
/// How long to wait for one server's tools. After that the other servers get their turn, and the
/// slow one is asked again later.
const LISTING_TIMEOUT: Duration = Duration::from_secs(5);
/// How long to wait without progress before telling slop-mcp to start a server that is still in its
/// start queue. slop-mcp starts servers one at a time, so a stuck one holds up the rest.
const QUEUE_TIMEOUT: Duration = Duration::from_secs(3);
const REPLY_TIMEOUT: Duration = Duration::from_secs(20);
const POLL_INTERVAL: Duration = Duration::from_millis(100);
const NO_ANSWER: &str = "there was no answer; one server that hangs stalls them all";
const OTHER_COMMAND_HINT: &str =
    "\nIf you do not start it as `slop-mcp serve`, give your command after --.";
const NO_ORIGINAL_DESCRIPTIONS: &str =
    "the texts that you have overridden are only in slop-mcp's cache file, which cannot be used";

#[derive(Default)]
pub struct Inventory {
    /// The names of each server's tools.
    tools: BTreeMap<String, BTreeSet<String>>,
    /// The reply of `get_metadata` for each server that has listed its tools.
    metadata: BTreeMap<String, String>,
    /// The reply of `customize_tools` that lists the custom tools with their definitions.
    custom_tools: String,
    /// The servers whose tools could not be listed in full, each with the reason.
    pub unlisted: BTreeMap<String, String>,
    /// When slop-mcp was started. A cache file entry from before then may be out of date.
    started_at: Timestamp,
}

impl Inventory {
    /// Starts `command`, or `slop-mcp serve` if that is empty, and collects its tools.
    pub fn take(command: &[OsString]) -> Result<Self> {
        let hint = if command.is_empty() { OTHER_COMMAND_HINT } else { "" };
        Self::collect(command)
            .map_err(|error| anyhow!("cannot list slop-mcp's tools: {error}{hint}"))
    }

    fn collect(command: &[OsString]) -> Result<Self> {
        let mut inventory = Self { started_at: Timestamp::now(), ..Self::default() };
        let program =
            env::current_exe().map_err(|error| anyhow!("cannot find this program: {error}"))?;
        // slop-mcp is started through a guard process, which will stop slop-mcp and its servers
        // even if this process is killed.
        let mut guard = Command::new(program);
        // With `--observe` the guard refuses nothing. `--config /dev/null` replaces the user's
        // settings file, so these calls stay out of the user's audit file.
        guard
            .args(["--observe", "--config", NULL_DEVICE, "--log-format", "json", "--"])
            .args(command);
        let client = &mut Client::start(guard)?;

        let states = call(client, Request::States.call(), REPLY_TIMEOUT)?;
        let servers = read(&Request::States, &states)?.servers;
        let servers: Vec<String> = servers.into_iter().map(|server| server.name.into()).collect();
        inventory.list_tools_of_all(client, servers.clone())?;
        // `search_tools` adds the names that `get_metadata` does not give: the tools of a failed
        // server, and those of the built-in `cli` server.
        for server in servers.iter().map(String::as_str).chain([CLI]) {
            inventory.add(server, tool_names_from_search(client, server)?);
        }
        inventory.custom_tools = call(client, Request::CustomTools.call(), REPLY_TIMEOUT)?;
        let custom_tools = tool_names(&read(&Request::CustomTools, &inventory.custom_tools)?);
        if !custom_tools.is_empty() {
            inventory.add(CUSTOM, custom_tools);
        }
        Ok(inventory)
    }

    /// Every tool, in the order of their names.
    pub fn targets(&self) -> impl Iterator<Item = Target> {
        let servers = self.tools.iter();
        servers.flat_map(|(server, tools)| tools.iter().map(|tool| Target::new(server, tool)))
    }

    /// Returns the inventory as listings for the gate's catalog. The first listing names every
    /// tool. The others hold definitions: one listing per server, and one for the custom tools.
    pub fn listings(&self) -> Vec<Listing<'_>> {
        let servers = self.tools.iter().map(|(server, names)| {
            let tools =
                names.iter().map(|name| ToolListing { name: name.into(), definition: None });
            ServerListing { name: server.into(), tools: tools.collect(), ..Default::default() }
        });
        let names =
            Listing { servers: servers.collect(), has_all_servers: true, ..Default::default() };
        let replies = self.metadata.iter();
        let defined =
            replies.filter_map(|(server, reply)| Request::Metadata(server.clone()).read(reply));
        [names]
            .into_iter()
            .chain(defined)
            .chain(Request::CustomTools.read(&self.custom_tools))
            .collect()
    }

    pub fn has_server(&self, name: &str) -> bool {
        self.tools.contains_key(name)
    }

    /// Returns each listed server's tools in the lock file's form. A server is left out, and added
    /// to `unlisted`, if the original description of one of its tools cannot be found.
    pub fn definitions(&mut self) -> BTreeMap<String, Tools> {
        let mut servers = BTreeMap::new();
        for (server, metadata) in &self.metadata {
            let mut tools = original_definitions(Request::Metadata(server.clone()).read(metadata));
            // The lock needs a server's own descriptions, but for a reworded tool `get_metadata`
            // shows only the user's. Those tools are taken from slop-mcp's cache file instead.
            let mut missing = self.tools[server].clone();
            missing.retain(|name| !tools.contains_key(name));
            if !missing.is_empty() {
                let entry = cache::read_entry(server, self.started_at).unwrap_or_default();
                let cached = original_definitions(cache::listing(server, &entry));
                tools.extend(cached.into_iter().filter(|(name, _)| missing.remove(name)));
            }
            if missing.is_empty() {
                servers.insert(server.clone(), tools);
            } else {
                self.unlisted.insert(server.clone(), NO_ORIGINAL_DESCRIPTIONS.into());
            }
        }
        servers
    }

    fn add(&mut self, server: &str, tools: Vec<String>) {
        self.tools.entry(server.into()).or_default().extend(tools);
    }

    /// Asks the servers in turn until each has listed its tools or failed, or until
    /// [`PROGRESS_TIMEOUT`] passes without progress.
    fn list_tools_of_all(&mut self, client: &mut Client, servers: Vec<String>) -> Result<()> {
        self.unlisted.extend(servers.iter().map(|server| (server.clone(), NO_ANSWER.into())));
        let mut waiting = VecDeque::from(servers);
        let mut last_progress = Instant::now();
        while last_progress.elapsed() < PROGRESS_TIMEOUT
            && let Some(server) = waiting.pop_front()
        {
            let state = self.list_tools(client, &server)?;
            if !matches!(state, State::Queued | State::Connecting) {
                last_progress = Instant::now();
                continue;
            }
            if state == State::Queued && last_progress.elapsed() > QUEUE_TIMEOUT {
                // The reply is ignored, since the next round reads the server's state.
                let _ = call(client, Request::Start(server.clone()).call(), LISTING_TIMEOUT);
            }
            waiting.push_back(server);
            thread::sleep(POLL_INTERVAL);
        }
        Ok(())
    }

    /// Asks `get_metadata` for one server's tools, which may also start the server. Stores the
    /// tools, or the reason why there are none, and returns the server's state.
    fn list_tools(&mut self, client: &mut Client, server: &str) -> Result<State> {
        let request = Request::Metadata(server.into());
        let metadata = match call(client, request.call(), LISTING_TIMEOUT) {
            Err(error) if error.is::<Timeout>() => {
                self.unlisted.insert(server.into(), NO_ANSWER.into());
                // A timeout is reported as `Connecting`, so that the caller asks again later.
                return Ok(State::Connecting);
            }
            other => other?,
        };
        let listing = read(&request, &metadata)?;
        let listed = listing.server(server);
        let state = listed.and_then(|listed| listed.state).unwrap_or(State::Connecting);
        let reason = match state {
            State::Ready => {
                self.add(server, tool_names(&listing));
                self.metadata.insert(server.into(), metadata);
                self.unlisted.remove(server);
                return Ok(state);
            }
            State::Queued => NO_ANSWER,
            State::Connecting => "it is still connecting",
            State::Empty => "it lists none, and may have crashed",
            State::NeedsLogin => "it needs a login",
            State::Cached | State::Failed | State::Disconnected => {
                listed.and_then(|listed| listed.error.as_deref()).unwrap_or("it is not running")
            }
        };
        self.unlisted.insert(server.into(), clip(reason, 300).into());
        Ok(state)
    }
}

/// The definitions in `listing`, except those of reworded tools.
fn original_definitions(listing: Option<Listing<'_>>) -> Tools {
    let tools = listing.iter().flat_map(Listing::tools).filter_map(|tool| {
        let definition = tool.definition.as_ref().filter(|definition| !definition.is_reworded)?;
        let description = definition.description.as_deref().unwrap_or_default();
        Some((tool.name.to_string(), Tool::new(description, definition.schema)))
    });
    tools.collect()
}

/// The names of a server's tools, from every page of `search_tools`.
fn tool_names_from_search(client: &mut Client, server: &str) -> Result<Vec<String>> {
    let (request, mut tools) = (Request::ToolNames(server.into()), Vec::new());
    loop {
        let (meta_tool, mut arguments) = request.call();
        arguments["offset"] = tools.len().into();
        let reply = call(client, (meta_tool, arguments), REPLY_TIMEOUT)?;
        let page = read(&request, &reply)?;
        tools.extend(tool_names(&page));
        if tools.len() >= page.total_tools || page.tools().next().is_none() {
            return Ok(tools);
        }
    }
}

fn tool_names(listing: &Listing<'_>) -> Vec<String> {
    listing.tools().map(|tool| tool.name.to_string()).collect()
}

/// Calls a meta-tool, and returns the text of its result.
fn call(
    client: &mut Client,
    (meta_tool, arguments): (&str, Value),
    timeout: Duration,
) -> Result<String> {
    let reply = client.call(meta_tool, arguments, timeout)?;
    match reply["result"]["content"][0]["text"].as_str() {
        Some(text) if reply["result"]["isError"] != true => Ok(text.into()),
        _ => Err(unexpected(meta_tool, &reply.to_string())),
    }
}

fn read<'a>(request: &Request, reply: &'a str) -> Result<Listing<'a>> {
    request.read(reply).ok_or_else(|| unexpected(request.call().0, reply))
}

fn unexpected(meta_tool: &str, reply: &str) -> anyhow::Error {
    anyhow!("{meta_tool} answered: {}", escape_controls(&clip(reply, 300)))
}
