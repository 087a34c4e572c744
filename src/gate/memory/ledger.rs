//! What one conversation has been shown.

use std::cell::Cell;
use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet, VecDeque};

use crate::schema::Schema;
use crate::slop::discovery::{Detail, Listing, ServerListing, State};
use crate::slop::suggestion::Suggestion;
use crate::slop::{Target, is_builtin_server};

/// Past this weight the least recently used half goes. That half is about 500,000 tokens.
const MAX_WEIGHT: usize = 4 << 20;
/// What an entry weighs besides its text: roughly its share of the tables.
const TOOL_WEIGHT: usize = 128;
const SERVER_WEIGHT: usize = 1024;
const MAX_TRIED: usize = 512;
const MAX_TRIED_BYTES: usize = 1024;

/// Orders what happened in one ledger.
pub type Tick = u64;

#[derive(Default)]
pub struct Ledger {
    servers: BTreeMap<Box<str>, Server>,
    /// No server is registered but these.
    complete: bool,
    /// Suggested calls that were made, so that advice moves on when they did not help.
    tried: VecDeque<(Suggestion, Tick)>,
    /// An upper bound: it is counted afresh only when it passes the limit.
    weight: usize,
    now: Cell<Tick>,
}

#[derive(Default)]
pub struct Server {
    pub state: State,
    /// The server has no tool but these.
    pub complete: bool,
    tools: BTreeMap<Box<str>, Tool>,
    seen: Tick,
}

#[derive(Default)]
pub struct Tool {
    pub shown: Shown,
    pub used: Cell<Tick>,
}

#[derive(Default)]
pub enum Shown {
    #[default]
    Name,
    Cut,
    /// `after` is how many bytes the host had sent before it could see this.
    Full {
        schema: Option<Schema>,
        after: u64,
    },
}

impl Ledger {
    pub fn server(&self, name: &str) -> Option<&Server> {
        self.servers.get(name)
    }

    pub fn server_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.servers.keys().map(AsRef::as_ref)
    }

    /// Whether a full server list was shown, without `name`.
    pub fn is_absent(&self, name: &str) -> bool {
        self.complete && !is_builtin_server(name) && !self.servers.contains_key(name)
    }

    pub fn tool(&self, target: &Target) -> Option<&Tool> {
        let tools = &self.server(&target.server)?.tools;
        let under_alias =
            || target.aliases().iter().find_map(|alias| tools.get(alias.tool.as_str()));
        tools.get(target.tool.as_str()).or_else(under_alias)
    }

    pub fn has_shown(&self, target: &Target) -> bool {
        self.tool(target).is_some_and(|tool| matches!(tool.shown, Shown::Full { .. }))
    }

    pub fn tick(&self) -> Tick {
        self.now.set(self.now.get() + 1);
        self.now.get()
    }

    pub fn tried_at(&self, step: &Suggestion) -> Option<Tick> {
        self.tried.iter().find(|(tried, _)| tried == step).map(|(_, tick)| *tick)
    }

    pub fn note_tried(&mut self, step: Suggestion) {
        if step.arguments().to_string().len() > MAX_TRIED_BYTES {
            return;
        }
        self.tried.retain(|(tried, _)| *tried != step);
        if self.tried.len() == MAX_TRIED {
            self.tried.pop_front();
        }
        let tick = self.tick();
        self.tried.push_back((step, tick));
    }

    pub fn learn(&mut self, listing: &Listing<'_>, after: u64) {
        if listing.complete {
            let listed: HashSet<&str> = listing.servers.iter().map(|it| it.name.as_ref()).collect();
            self.servers.retain(|name, _| is_builtin_server(name) || listed.contains(&**name));
            self.complete = true;
        }
        let now = self.tick();
        for shown in &listing.servers {
            let server = self.servers.entry(shown.name.as_ref().into()).or_insert_with(|| {
                self.weight += SERVER_WEIGHT + shown.name.len();
                Server::default()
            });
            self.weight += server.learn(shown, now, after);
        }
        if self.weight > MAX_WEIGHT {
            self.shrink();
        }
    }

    /// After `register`, `reconnect` and their like. A removed server is forgotten itself.
    pub fn forget_server(&mut self, name: &str, removed: bool) {
        self.tried.retain(|(step, _)| step.server() != Some(name));
        match self.servers.get_mut(name) {
            Some(server) if !removed => *server = Server { seen: server.seen, ..Server::default() },
            // It may be new, or may have survived its removal.
            _ => {
                self.servers.remove(name);
                self.complete = false;
            }
        }
    }

    pub fn forget_tool(&mut self, target: &Target) -> Option<Tool> {
        self.tried.retain(|(step, _)| step.server() != Some(&target.server));
        self.servers.get_mut(target.server.as_str())?.tools.remove(target.tool.as_str())
    }

    /// Keeps schemas before names and new before old, and always the newest schema.
    fn shrink(&mut self) {
        let mut entries = Vec::new();
        for (name, server) in std::mem::take(&mut self.servers) {
            let Server { state, tools, seen, .. } = server;
            entries.push((false, seen, name.clone(), state, None));
            entries.extend(tools.into_iter().map(|(tool_name, tool)| {
                let full = matches!(tool.shown, Shown::Full { .. });
                (full, tool.used.get(), name.clone(), state, Some((tool_name, tool)))
            }));
        }
        entries.sort_by_key(|(full, used, ..)| Reverse((*full, *used)));
        (self.weight, self.complete) = (0, false);
        for (_, seen, name, state, tool) in entries {
            if self.weight >= MAX_WEIGHT / 2 {
                break;
            }
            let server = self.servers.entry(name).or_insert_with_key(|name| {
                self.weight += SERVER_WEIGHT + name.len();
                Server { state, seen, ..Server::default() }
            });
            if let Some((name, tool)) = tool {
                self.weight +=
                    TOOL_WEIGHT + name.len() + tool.schema().map_or(0, |it| it.text().len());
                server.tools.insert(name, tool);
            }
        }
    }
}

impl Server {
    pub fn tool_names(&self) -> impl Iterator<Item = &str> + Clone {
        self.tools.keys().map(AsRef::as_ref)
    }

    /// Returns the weight that was added.
    fn learn(&mut self, listing: &ServerListing<'_>, now: Tick, after: u64) -> usize {
        self.seen = now;
        self.state = listing.state.unwrap_or(self.state);
        if listing.complete {
            let listed: HashSet<&str> = listing.tools.iter().map(|it| it.name.as_ref()).collect();
            self.tools.retain(|name, _| listed.contains(&**name));
            self.complete = true;
        }
        let mut weight = 0;
        for shown in &listing.tools {
            let tool = self.tools.entry(shown.name.as_ref().into()).or_insert_with(|| {
                weight += TOOL_WEIGHT + shown.name.len();
                Tool::default()
            });
            tool.used.set(now);
            weight += tool.learn(shown.detail, is_builtin_server(&listing.name), after);
        }
        weight
    }
}

impl Tool {
    pub fn schema(&self) -> Option<&Schema> {
        match &self.shown {
            Shown::Full { schema, .. } => schema.as_ref(),
            Shown::Name | Shown::Cut => None,
        }
    }

    /// Returns the weight that was added.
    fn learn(&mut self, detail: Detail<'_>, builtin: bool, after: u64) -> usize {
        match (detail, &mut self.shown) {
            // A search shows a custom tool without the schema that it was defined with.
            (Detail::Full(None), Shown::Full { .. }) if builtin => {}
            (Detail::Full(new), Shown::Full { schema, .. })
                if new == schema.as_ref().map(Schema::text) => {}
            (Detail::Full(new), shown) => {
                let after = if let Shown::Full { after, .. } = shown { *after } else { after };
                *shown = Shown::Full { schema: new.map(Schema::new), after };
                return new.map_or(0, str::len);
            }
            (Detail::Cut, shown @ Shown::Name) => *shown = Shown::Cut,
            (Detail::Cut | Detail::Name, _) => {}
        }
        0
    }
}
