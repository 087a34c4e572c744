//! What the guard knows of slop-mcp's servers and tools, from every conversation's discovery and
//! from its own lookups.
//!
//! Replies come in any order, so each fact is dated with the [`Tick`] of the request that brought
//! it, and a server's older state or tools never replace newer ones. A schema is *in doubt* if its
//! server was not running at the time of that request, or has failed or been changed since. Such a
//! schema is looked up again before it is relied on.

use std::collections::{BTreeMap, HashSet};
use std::mem::take;

use super::definition::Definition;
use crate::gate::ids::Tick;
use crate::slop::call::ServerChange;
use crate::slop::config::CliTool;
use crate::slop::discovery::{KeyComplaint, Listing, ServerListing, State};
use crate::slop::{CLI, Target, is_builtin_server};
use crate::text;

/// The catalog is cleared when its `weight` exceeds this. The guard looks up again what it needs,
/// so the agent does not have to repeat any call.
const MAX_WEIGHT: usize = 8 << 20;
/// Roughly the bytes that a tool or a server takes besides its text.
const TOOL_WEIGHT: usize = 256;
const SERVER_WEIGHT: usize = 2048;
const MAX_ERROR_CHARACTERS: usize = 400;

#[derive(Default)]
pub struct Catalog {
    servers: BTreeMap<Box<str>, Server>,
    /// The tools of slop-mcp's built-in `cli` server, as its KDL config files define them. They are
    /// read from those files because no reply of slop-mcp's shows their keys.
    cli_server: Server,
    /// Whether `servers` is complete, so that a name which it lacks is not a registered server.
    has_all_servers: bool,
    /// When a server was last registered or unregistered.
    servers_changed_at: Tick,
    /// An estimate of the catalog's size in bytes. Removing a tool or a server does not lower it.
    weight: usize,
    now: Tick,
}

#[derive(Default)]
pub struct Server {
    /// Whether a reply of slop-mcp's has listed the server. If not, the name came only from an
    /// agent's request, and the server may not exist.
    pub is_listed: bool,
    pub state: State,
    pub error: Option<String>,
    /// Whether `tools` is complete, so that a name which it lacks is not a tool of this server.
    pub has_all_tools: bool,
    /// The agent's last change to the server, such as a reconnect. It is cleared once the server
    /// lists tools again, or a refusal has said that the change did not help.
    pub last_change: Option<ServerChange>,
    tools: BTreeMap<Box<str>, Tool>,
    /// When `state` was asked for.
    state_at: Tick,
    /// When the last complete list of tools was asked for.
    all_tools_at: Tick,
    /// When an agent last changed the server, such as by a `reconnect`.
    changed_at: Tick,
    /// Schemas that were asked for up to this tick are in doubt.
    doubted_at: Tick,
    /// The tick of the first request that found the server running, which stands for the time of
    /// the server's start. It is reset to `None` when the server stops.
    started_at: Option<Tick>,
    /// Whether the agent's `register` started the server. slop-mcp does not update its cache file
    /// then, so an entry there describes a previous server of the same name.
    pub is_started_by_register: bool,
}

#[derive(Default)]
pub struct Tool {
    pub definition: Option<Definition>,
    /// When the definition was asked for.
    defined_at: Tick,
}

impl Catalog {
    pub fn new(cli_tools: &[CliTool]) -> Self {
        let tools = cli_tools.iter().map(|tool| {
            // slop-mcp reads the KDL files only at its start, so these definitions cannot go out of
            // date. Dating them with the highest tick keeps them from ever being in doubt.
            let defined = Tool {
                definition: Some(Definition::of_cli_tool(tool)),
                defined_at: Tick(u64::MAX),
            };
            (Target::of_cli_tool(&tool.name).tool.into(), defined)
        });
        Self {
            cli_server: Server { tools: tools.collect(), ..Server::default() },
            ..Self::default()
        }
    }

    pub fn tick(&mut self) -> Tick {
        self.now.0 += 1;
        self.now
    }

    pub fn server(&self, name: &str) -> Option<&Server> {
        self.servers.get(name)
    }

    pub fn server_names(&self) -> impl Iterator<Item = &str> {
        self.servers.iter().filter(|(_, server)| server.is_listed).map(|(name, _)| name.as_ref())
    }

    pub fn is_registered(&self, name: &str) -> bool {
        self.server(name).is_some_and(|server| server.is_listed)
    }

    pub fn is_absent(&self, name: &str) -> bool {
        self.has_all_servers && !is_builtin_server(name) && !self.servers.contains_key(name)
    }

    pub fn tool(&self, target: &Target) -> Option<&Tool> {
        self.server_holding(target)?.tool(target)
    }

    /// The newest definition, even if it is in doubt.
    pub fn definition(&self, target: &Target) -> Option<&Definition> {
        self.tool(target)?.definition.as_ref()
    }

    /// The newest definition, unless it is in doubt.
    pub fn current_definition(&self, target: &Target) -> Option<&Definition> {
        let server = self.server_holding(target)?;
        server.tool(target).filter(|tool| tool.defined_at > server.doubted_at)?.definition.as_ref()
    }

    /// Whether a lookup could add definitions of this server's tools to the catalog.
    pub fn lacks_definitions(&self, name: &str) -> bool {
        let Some(server) = self.server(name) else { return !self.is_absent(name) };
        // A server's definitions normally arrive together, so finding one is enough.
        let mut defined = server.tools.values().filter(|tool| tool.definition.is_some());
        match server.state {
            State::Cached => defined.next().is_none(),
            State::Ready => {
                !server.has_all_tools || !defined.any(|tool| tool.defined_at > server.doubted_at)
            }
            State::Queued | State::Connecting => true,
            State::Failed | State::Disconnected | State::NeedsLogin | State::Empty => false,
        }
    }

    pub fn has_changed_since(&self, server: &str, asked_at: Tick) -> bool {
        self.server(server).is_some_and(|server| server.changed_at > asked_at)
    }

    pub fn is_doubted_since(&self, server: &str, asked_at: Tick) -> bool {
        self.server(server).is_some_and(|server| server.doubted_at > asked_at)
    }

    /// The tick that stands for the server's last start. slop-mcp fills its cache file and its
    /// search index only as a server starts, so tools that are read from either are dated with this
    /// tick.
    pub fn started_at(&self, name: &str) -> Option<Tick> {
        self.server(name)?.started_at
    }

    /// Stores what a reply lists. `asked_at` is the tick of its request. Returns the tools whose
    /// schema has changed.
    pub fn learn(&mut self, listing: &Listing<'_>, asked_at: Tick) -> Vec<Target> {
        if listing.has_all_servers && asked_at > self.servers_changed_at {
            let listed: HashSet<&str> =
                listing.servers.iter().map(|server| server.name.as_ref()).collect();
            self.servers.retain(|name, _| is_builtin_server(name) || listed.contains(&**name));
            self.has_all_servers = true;
        }
        let (now, mut changed) = (self.tick(), Vec::new());
        for listed in &listing.servers {
            let server = self.server_or_insert(&listed.name);
            if asked_at > server.changed_at {
                server.learn_state(listed, asked_at, now);
                self.weight +=
                    server.learn_tools(listed, listing.is_from_cache_file, asked_at, &mut changed);
            }
        }
        changed
    }

    pub fn doubt(&mut self, name: &str) {
        let now = self.tick();
        self.server_or_insert(name).doubted_at = now;
    }

    pub fn note_key_complaint(&mut self, target: &Target, complaint: KeyComplaint) {
        let tool = self.server_or_insert(&target.server).tools.get_mut(target.tool.as_str());
        if let Some(definition) = tool.and_then(|tool| tool.definition.as_mut()) {
            definition.key_complaint = Some(complaint.into());
        }
    }

    pub fn note_change(&mut self, name: &str, change: ServerChange) {
        let now = self.tick();
        if matches!(change, ServerChange::Register | ServerChange::Unregister) {
            self.servers_changed_at = now;
        }
        let server = self.server_or_insert(name);
        *server = Server {
            is_listed: server.is_listed && change != ServerChange::Unregister,
            last_change: Some(change),
            changed_at: now,
            doubted_at: now,
            is_started_by_register: change == ServerChange::Register,
            ..Server::default()
        };
    }

    pub fn forget_last_change(&mut self, name: &str) {
        self.server_or_insert(name).last_change = None;
    }

    pub fn clear_if_full(&mut self) {
        if self.weight > MAX_WEIGHT {
            self.clear();
        }
    }

    /// Forgets the tools of all servers, and the servers that slop-mcp has not listed. The `cli`
    /// tools from the KDL files are kept.
    pub fn clear(&mut self) {
        let now = self.tick();
        self.servers.retain(|_, server| server.is_listed);
        // If the servers alone take up over half of the limit, drop them too, or the catalog would
        // soon be full again.
        if self.servers.len() * SERVER_WEIGHT > MAX_WEIGHT / 2 {
            self.servers.clear();
        }
        for server in self.servers.values_mut() {
            let mut definitions =
                take(&mut server.tools).into_values().filter_map(|tool| tool.definition);
            // A definition that did not come from the cache file may be newer than the file. Put
            // the server in doubt, so that the next lookup asks `get_metadata` instead of trusting
            // the file.
            if definitions.any(|definition| !definition.is_from_cache_file) {
                server.doubted_at = now;
            }
            (server.has_all_tools, server.all_tools_at) = (false, Tick::default());
        }
        (self.has_all_servers, self.weight) = (false, self.servers.len() * SERVER_WEIGHT);
    }

    fn server_holding(&self, target: &Target) -> Option<&Server> {
        let is_defined_in_kdl = target.server == CLI && self.cli_server.tool(target).is_some();
        if is_defined_in_kdl { Some(&self.cli_server) } else { self.server(&target.server) }
    }

    fn server_or_insert(&mut self, name: &str) -> &mut Server {
        self.servers.entry(name.into()).or_insert_with(|| {
            self.weight += SERVER_WEIGHT + name.len();
            Server::default()
        })
    }
}

impl Server {
    pub fn tool_names(&self) -> impl Iterator<Item = &str> {
        self.tools.keys().map(AsRef::as_ref)
    }

    pub fn tool(&self, target: &Target) -> Option<&Tool> {
        target.find_by_any_name(|name| self.tools.get(name))
    }

    fn learn_state(&mut self, listed: &ServerListing<'_>, asked_at: Tick, now: Tick) {
        self.is_listed = true;
        let Some(state) = listed.state else { return };
        if asked_at < self.state_at {
            // A newer reply has already set `self.state`, so this late one does not change it. But
            // `learn_tools` may still store this reply's schemas. If the reply says that the server
            // was not running, they are from an earlier run, so they are put in doubt.
            if state != State::Ready {
                self.doubted_at = self.doubted_at.max(asked_at);
            }
            return;
        }
        self.state_at = asked_at;
        // slop-mcp still reports a crashed server as connected, but lists no tools for it. So a
        // server that was found `Empty` counts as `Ready` again only once a reply lists tools.
        if (self.state, state) == (State::Empty, State::Ready) && listed.tools.is_empty() {
            return;
        }
        self.state = state;
        self.error =
            listed.error.as_deref().map(|error| text::clip(error, MAX_ERROR_CHARACTERS).into());
        if state != State::Ready {
            self.doubted_at = now;
            self.started_at = None;
            if state != State::Connecting {
                // The server has stopped, and its next start will update the cache file.
                self.is_started_by_register = false;
            }
        } else if asked_at > self.doubted_at {
            self.started_at.get_or_insert(asked_at);
        }
    }

    /// Stores the listed tools, and returns the bytes that this added. Tools whose schema has
    /// changed are appended to `changed`. A late reply replaces nothing that a newer one delivered.
    fn learn_tools(
        &mut self,
        listed: &ServerListing<'_>,
        is_from_cache_file: bool,
        asked_at: Tick,
        changed: &mut Vec<Target>,
    ) -> usize {
        if self.state == State::Ready
            && (listed.state.is_some() || is_from_cache_file)
            && !listed.tools.is_empty()
        {
            self.last_change = None;
        }
        if listed.has_all_tools && asked_at >= self.all_tools_at {
            let names: HashSet<&str> = listed.tools.iter().map(|tool| tool.name.as_ref()).collect();
            self.tools.retain(|name, tool| names.contains(&**name) || tool.defined_at > asked_at);
            (self.has_all_tools, self.all_tools_at) = (true, asked_at);
        }
        let mut weight = 0;
        for listed_tool in &listed.tools {
            if asked_at < self.all_tools_at && !self.tools.contains_key(listed_tool.name.as_ref()) {
                continue;
            }
            let tool = self.tools.entry(listed_tool.name.as_ref().into()).or_insert_with(|| {
                weight += TOOL_WEIGHT + listed_tool.name.len();
                Tool::default()
            });
            let Some(new) = listed_tool.definition.as_ref().filter(|_| asked_at > tool.defined_at)
            else {
                continue;
            };
            let mut new = Definition::new(new, is_from_cache_file);
            new.key_complaint = tool.definition.as_mut().and_then(|old| old.key_complaint.take());
            weight += new
                .text_bytes()
                .saturating_sub(tool.definition.as_ref().map_or(0, Definition::text_bytes));
            if tool.definition.as_ref().is_some_and(|old| !old.has_same_schema(&new)) {
                changed.push(Target::new(&listed.name, &listed_tool.name));
            }
            (tool.definition, tool.defined_at) = (Some(new), asked_at);
        }
        weight
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ever_new_servers_do_not_make_the_catalog_grow() {
        let mut catalog = Catalog::default();
        let limit = MAX_WEIGHT / SERVER_WEIGHT;
        for number in 0..limit + 100 {
            let server = ServerListing { name: number.to_string().into(), ..Default::default() };
            catalog.clear_if_full();
            let asked_at = catalog.tick();
            catalog.learn(&Listing { servers: vec![server], ..Default::default() }, asked_at);
        }
        assert!(catalog.server_names().count() < limit);
    }
}
