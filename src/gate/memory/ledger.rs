//! What one conversation has been shown. It holds names only, and the catalog holds the schemas.

use std::collections::BTreeMap;

use crate::gate::ids::HostPosition;
use crate::slop::call::ServerChange;
use crate::slop::discovery::Listing;
use crate::slop::{Target, is_builtin_server};

/// The limit on a ledger's weight, its estimated size in bytes. It allows about 25,000 tools, far
/// more than a model's context holds.
const MAX_WEIGHT: usize = 2 << 20;
/// Roughly the bytes that a tool or a server takes besides its name.
const TOOL_WEIGHT: usize = 64;
const SERVER_WEIGHT: usize = 512;

#[derive(Default)]
pub struct Ledger {
    servers: BTreeMap<Box<str>, Server>,
    /// An estimate of the ledger's size in bytes. Forgetting a tool or a server does not lower it.
    /// Only `evict_if_full` recounts it.
    weight: usize,
    has_evicted_schemas: bool,
}

#[derive(Default)]
struct Server {
    tools: BTreeMap<Box<str>, Shown>,
    /// The change, such as a `reconnect`, that made the conversation forget the server's schemas.
    outdated_by: Option<ServerChange>,
}

/// How much of a tool was shown, from least to most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Shown {
    Name,
    /// The schema was in a reply so long that hosts cut it, so the model may not have seen it.
    Truncated,
    /// The schema was shown when the host had written `position` bytes to the guard. A call that
    /// ends within those bytes was sent before the model could see the schema, and is blind.
    Schema {
        position: HostPosition,
    },
}

impl Ledger {
    pub fn has_server(&self, name: &str) -> bool {
        self.servers.contains_key(name)
    }

    pub fn shown(&self, target: &Target) -> Option<Shown> {
        let tools = &self.servers.get(target.server.as_str())?.tools;
        target.find_by_any_name(|name| tools.get(name)).copied()
    }

    pub fn has_schema(&self, target: &Target) -> bool {
        matches!(self.shown(target), Some(Shown::Schema { .. }))
    }

    pub fn outdated_by(&self, server: &str) -> Option<ServerChange> {
        self.servers.get(server)?.outdated_by
    }

    pub fn has_evicted_schemas(&self) -> bool {
        self.has_evicted_schemas
    }

    /// Notes the servers and tools that a reply showed, and returns how many schemas it showed.
    pub fn learn(&mut self, listing: &Listing<'_>, position: HostPosition) -> usize {
        let mut schemas = 0;
        for server in &listing.servers {
            self.server_or_insert(&server.name);
            for tool in &server.tools {
                // slop-mcp never shows the schema of a tool on a built-in server. For such a tool,
                // seeing the name counts as seeing the schema.
                let shown = if tool.definition.is_none() && !is_builtin_server(&server.name) {
                    Shown::Name
                } else if listing.is_truncated {
                    Shown::Truncated
                } else {
                    schemas += 1;
                    Shown::Schema { position }
                };
                self.note(&server.name, &tool.name, shown);
            }
        }
        self.evict_if_full();
        schemas
    }

    /// Notes a schema that a refusal showed.
    pub fn learn_schema(&mut self, target: &Target, position: HostPosition) {
        self.note(&target.server, &target.tool, Shown::Schema { position });
        self.evict_if_full();
    }

    pub fn forget_server(&mut self, name: &str, change: ServerChange) {
        if change == ServerChange::Unregister {
            self.servers.remove(name);
        } else if let Some(server) = self.servers.get_mut(name) {
            if server.tools.values().any(|shown| shown.schema_position().is_some()) {
                server.outdated_by = Some(change);
            }
            server.tools.clear();
        }
    }

    /// Forgets the tool, and returns how much of it had been shown.
    pub fn forget_tool(&mut self, target: &Target) -> Option<Shown> {
        self.servers.get_mut(target.server.as_str())?.tools.remove(target.tool.as_str())
    }

    fn server_or_insert(&mut self, name: &str) -> &mut Server {
        self.servers.entry(name.into()).or_insert_with(|| {
            self.weight += SERVER_WEIGHT + name.len();
            Server::default()
        })
    }

    fn note(&mut self, server: &str, tool: &str, shown: Shown) {
        match self.server_or_insert(server).tools.get_mut(tool) {
            // A schema that is shown again keeps its first `position`. Otherwise a call that the
            // host sent in between would look blind.
            Some(Shown::Schema { .. }) => {}
            Some(earlier) => *earlier = shown.max(*earlier),
            None => {
                self.server_or_insert(server).tools.insert(tool.into(), shown);
                self.weight += TOOL_WEIGHT + tool.len();
            }
        }
    }

    /// If the ledger is over its limit, drops every tool whose schema was not shown in full. If the
    /// ledger is still more than half full, this also drops up to half of the schemas, oldest
    /// first. The schemas of one reply are kept or dropped together.
    fn evict_if_full(&mut self) {
        if self.weight <= MAX_WEIGHT {
            return;
        }
        self.keep_schemas_from(HostPosition::default());
        if self.weight > MAX_WEIGHT / 2 {
            let all = self.servers.values().flat_map(|server| server.tools.values());
            let mut positions: Vec<HostPosition> = all.filter_map(Shown::schema_position).collect();
            positions.sort_unstable();
            let median = positions.get(positions.len() / 2).copied().unwrap_or_default();
            self.keep_schemas_from(median);
            self.has_evicted_schemas |= positions.iter().any(|position| *position < median);
        }
    }

    fn keep_schemas_from(&mut self, oldest: HostPosition) {
        self.weight = 0;
        self.servers.retain(|name, server| {
            server.tools.retain(|_, shown| shown.schema_position() >= Some(oldest));
            if !server.tools.is_empty() {
                let tools: usize = server.tools.keys().map(|tool| TOOL_WEIGHT + tool.len()).sum();
                self.weight += SERVER_WEIGHT + name.len() + tools;
            }
            !server.tools.is_empty()
        });
    }
}

impl Shown {
    fn schema_position(&self) -> Option<HostPosition> {
        if let Self::Schema { position } = self { Some(*position) } else { None }
    }
}
