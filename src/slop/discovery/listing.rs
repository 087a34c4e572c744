//! Parses the replies of the meta-tools that list servers and tools, such as `get_metadata` and
//! `search_tools`.

use std::borrow::Cow;

use crate::slop::{CLI, CUSTOM};
use crate::wire::json::{Json, Kind, Object};

/// The length of the longest tool result that hosts show in full. They truncate a longer result, so
/// the model may not have seen the schemas in it.
pub const MAX_UNCUT_REPLY_CHARACTERS: usize = 30_000;

/// What the reply to a `get_metadata` will cover, as far as the request's arguments tell.
#[derive(Clone, Copy, Debug)]
pub struct MetadataScope {
    pub has_all_servers: bool,
    pub has_all_tools: bool,
    pub has_schemas: bool,
}

#[derive(Default)]
pub struct Listing<'a> {
    pub servers: Vec<ServerListing<'a>>,
    /// Whether `servers` is complete, so that a server which is missing from it is not registered.
    pub has_all_servers: bool,
    /// The reply is so long that hosts cut it. The guard has all of it, but the model may not have
    /// seen every schema.
    pub is_truncated: bool,
    pub is_from_cache_file: bool,
    /// The total over all pages, for a paged list of one server's tools. Other replies leave it 0.
    pub total_tools: usize,
}

#[derive(Default)]
pub struct ServerListing<'a> {
    pub name: Cow<'a, str>,
    pub state: Option<State>,
    /// Why the server is down, in slop-mcp's words.
    pub error: Option<Cow<'a, str>>,
    pub tools: Vec<ToolListing<'a>>,
    /// Whether `tools` is complete, so that a tool which is missing from it does not exist.
    pub has_all_tools: bool,
}

pub struct ToolListing<'a> {
    pub name: Cow<'a, str>,
    /// This is `None` if the reply gives the tool's name without its schema.
    pub definition: Option<ListedDefinition<'a>>,
}

pub struct ListedDefinition<'a> {
    /// This is `None` for an empty schema, which slop-mcp leaves out.
    pub schema: Option<Json<'a>>,
    pub description: Option<Cow<'a, str>>,
    /// Whether the user has reworded the tool. slop-mcp then shows the user's description of the
    /// tool, and perhaps of its parameters, in place of the server's.
    pub is_reworded: bool,
    /// The server's own descriptions, as `{"description": …, "params": …}`. slop-mcp gives them
    /// only if the server has changed them since the user reworded the tool.
    pub server_wording: Option<Json<'a>>,
    /// The SLOP script that the tool runs, if it is a custom tool.
    pub body: Option<Cow<'a, str>>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Ready,
    /// The server has not been started. Its tools come from the cache file, which never expires.
    Cached,
    /// The server has not been started yet, because slop-mcp starts servers one by one and its turn
    /// has not come. slop-mcp calls this state `configured`.
    Queued,
    Connecting,
    /// The server could not start, or has crashed. Once 30 s have passed, the next call of one of
    /// its tools starts it again.
    Failed,
    /// The server was stopped on purpose, and no call starts it.
    Disconnected,
    NeedsLogin,
    /// slop-mcp reports the server as connected, but lists no tools for it. A crashed server looks
    /// like this until a call to it fails.
    Empty,
}

impl<'a> Listing<'a> {
    pub fn tools(&self) -> impl Iterator<Item = &ToolListing<'a>> {
        self.servers.iter().flat_map(|server| &server.tools)
    }

    pub fn server(&self, name: &str) -> Option<&ServerListing<'a>> {
        self.servers.iter().find(|server| server.name == name)
    }

    fn of(servers: Vec<ServerListing<'a>>) -> Self {
        Self { servers, ..Self::default() }
    }
}

impl<'a> ServerListing<'a> {
    fn partial(name: Cow<'a, str>, tools: Vec<ToolListing<'a>>) -> Self {
        Self { name, tools, ..Self::default() }
    }

    fn read_without_tools(entry: &Object<'a>) -> Option<Self> {
        let state = state(entry);
        let error = entry.string("error").filter(|_| state == State::Failed);
        Some(Self { name: entry.string("name")?, state: Some(state), error, ..Self::default() })
    }
}

impl<'a> ToolListing<'a> {
    fn read_name_only(entry: &Object<'a>) -> Option<Self> {
        Some(Self { name: entry.string("name")?, definition: None })
    }

    pub(super) fn read_with_definition(entry: &Object<'a>) -> Option<Self> {
        let definition = ListedDefinition {
            schema: entry.get("input_schema").or(entry.get("inputSchema")),
            description: entry.string("description"),
            is_reworded: entry.get("override_scope").is_some(),
            server_wording: entry.get("stale_source"),
            body: entry.string("body"),
        };
        Some(Self { name: entry.string("name")?, definition: Some(definition) })
    }
}

pub fn servers<'a>(body: &Object<'a>) -> Option<Listing<'a>> {
    // A valid reply holds a list of servers, or is `{}` if no server is registered.
    if !body.0.is_empty() {
        body.get("mcps").or(body.get("status")).filter(|list| list.kind() == Kind::Array)?;
    }
    let entries = [body.objects("mcps"), body.objects("status")].concat();
    let servers = entries.iter().filter_map(ServerListing::read_without_tools).collect();
    Some(Listing { has_all_servers: true, ..Listing::of(servers) })
}

pub fn unhealthy_servers<'a>(body: &Object<'a>) -> Listing<'a> {
    let failed =
        body.objects("health_checks").into_iter().filter(|entry| entry.get("error").is_some());
    Listing::of(failed.filter_map(|entry| ServerListing::read_without_tools(&entry)).collect())
}

/// Reads a server's state. `get_metadata` and `manage_mcps status` give it in the field `state`.
/// `manage_mcps list` gives it in the field `error`, as in "cached (not yet connected)".
fn state(entry: &Object<'_>) -> State {
    let said = entry.string("state").or(entry.string("error")).unwrap_or_default();
    let begins = |starts: &[&str]| starts.iter().any(|start| said.starts_with(start));
    if said.is_empty()
        || begins(&["connected"])
        || entry.get("connected").is_some_and(Json::is_true)
    {
        State::Ready
    } else if begins(&["cached"]) {
        State::Cached
    } else if begins(&["configured", "not connected"]) {
        State::Queued
    } else if begins(&["connecting", "reconnecting"]) {
        State::Connecting
    } else if begins(&["disconnected"]) {
        State::Disconnected
    } else if begins(&["needs_auth", "authentication required"]) {
        State::NeedsLogin
    } else {
        State::Failed
    }
}

pub fn metadata<'a>(body: &Object<'a>, scope: MetadataScope, text: &str) -> Option<Listing<'a>> {
    body.get("metadata").or(body.get("total"))?;
    let tool = |entry: &Object<'a>| {
        let is_defined = scope.has_schemas || entry.get("input_schema").is_some();
        if is_defined {
            ToolListing::read_with_definition(entry)
        } else {
            ToolListing::read_name_only(entry)
        }
    };
    let server = |entry: &Object<'a>| {
        let mut server = ServerListing::read_without_tools(entry)?;
        server.tools = entry.objects("tools").iter().filter_map(tool).collect();
        if server.state == Some(State::Ready) && server.tools.is_empty() {
            server.state = Some(State::Empty);
        }
        // Only a ready server's list counts as complete. For any other server, slop-mcp lists no
        // tools or old ones, so a tool that is missing here may still exist.
        server.has_all_tools = scope.has_all_tools && server.state == Some(State::Ready);
        Some(server)
    };
    let mut listing = Listing::of(body.objects("metadata").iter().filter_map(server).collect());
    listing.has_all_servers = scope.has_all_servers;
    // A reply with only one tool never counts as truncated. The agent cannot ask for less than one
    // tool, so a tool with a very long schema would otherwise be refused forever.
    listing.is_truncated = scope.has_schemas
        && listing.tools().nth(1).is_some()
        && text.chars().nth(MAX_UNCUT_REPLY_CHARACTERS).is_some();
    Some(listing)
}

pub fn search<'a>(body: &Object<'a>) -> Listing<'a> {
    let hit = |entry: &Object<'a>| {
        Some(ServerListing::partial(
            entry.string("mcp_name")?,
            vec![ToolListing::read_name_only(entry)?],
        ))
    };
    Listing::of(body.objects("tools").iter().filter_map(hit).collect())
}

/// Reads one page of the `search_tools` results that list one server's tools.
pub fn tool_names<'a>(server: &str, body: &Object<'a>) -> Option<Listing<'a>> {
    let total_tools = body.get("total")?.number()? as usize;
    let tools: Vec<_> =
        body.objects("tools").iter().filter_map(ToolListing::read_name_only).collect();
    // An empty list never counts as complete. The server may have tools that it failed to list when
    // it started, and slop-mcp would still forward calls to them.
    let has_all_tools = total_tools > 0 && tools.len() == total_tools;
    let server = ServerListing::partial(server.to_owned().into(), tools);
    Some(Listing { total_tools, ..Listing::of(vec![ServerListing { has_all_tools, ..server }]) })
}

pub fn custom_names<'a>(body: &Object<'a>) -> Listing<'a> {
    let exported = body.object("pack").unwrap_or_default().objects("custom_tools");
    let entries = [body.objects("custom_entries"), exported].concat();
    let tools = entries.iter().filter_map(ToolListing::read_name_only).collect();
    Listing::of(vec![ServerListing::partial(CUSTOM.into(), tools)])
}

pub fn custom_definitions<'a>(body: &Object<'a>) -> Option<Listing<'a>> {
    let entries = body.object("pack")?.objects("custom_tools");
    let tools = entries.iter().filter_map(ToolListing::read_with_definition).collect();
    let server = ServerListing::partial(CUSTOM.into(), tools);
    Some(Listing::of(vec![ServerListing { has_all_tools: true, ..server }]))
}

pub fn command_line_tools<'a>(body: &Object<'a>) -> Option<Listing<'a>> {
    body.get("total")?;
    let tools =
        body.objects("tools").iter().filter_map(ToolListing::read_with_definition).collect();
    let has_all_tools = !body.get("has_more").is_some_and(Json::is_true);
    let server = ServerListing::partial(CLI.into(), tools);
    Some(Listing::of(vec![ServerListing { has_all_tools, ..server }]))
}
