//! What a discovery reply delivered.

use std::borrow::Cow;

use super::suggestion::Suggestion;
use super::{CUSTOM, Target, is_builtin_server};
use crate::wire::json::{Json, Object};

/// Hosts cut a longer result, so the model cannot be taken to have seen the schemas in it.
pub const UNCUT_CHARACTERS: usize = 30_000;

/// A discovery request, as far as it is needed to read the reply.
#[derive(Debug)]
pub struct Query {
    pub reply: Reply,
    /// The suggested call that this request amounts to.
    pub step: Option<Suggestion>,
}

#[derive(Debug)]
pub enum Reply {
    Servers,
    Metadata {
        all_servers: bool,
        all_tools: bool,
        schemas: bool,
    },
    Search,
    /// With the schema that `define_custom` was given.
    Custom {
        schema: Option<Box<str>>,
    },
}

#[derive(Default)]
pub struct Listing<'a> {
    pub servers: Vec<ServerListing<'a>>,
    /// No other server is registered.
    pub complete: bool,
}

pub struct ServerListing<'a> {
    pub name: Cow<'a, str>,
    pub state: Option<State>,
    pub tools: Vec<ToolListing<'a>>,
    /// The server has no other tool.
    pub complete: bool,
}

pub struct ToolListing<'a> {
    pub name: Cow<'a, str>,
    pub description: Option<Json<'a>>,
    pub detail: Detail<'a>,
}

#[derive(Clone, Copy)]
pub enum Detail<'a> {
    Name,
    /// The schema was there, in a text that hosts cut.
    Cut,
    /// All that slop-mcp shows of the tool, with its schema if there is one.
    Full(Option<&'a str>),
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Ready,
    Connecting,
    Down,
    NeedsLogin,
}

/// The text of a tool result, which is where every meta-tool puts its answer or its error.
pub fn result_text(result: Json<'_>) -> Option<Cow<'_, str>> {
    result.get("content")?.items().next()?.get("text")?.string()
}

impl Query {
    /// The query that [`Suggestion::Show`] makes.
    pub fn show(target: &Target) -> Self {
        let metadata = Reply::Metadata { all_servers: false, all_tools: false, schemas: true };
        let reply = if is_builtin_server(&target.server) { Reply::Search } else { metadata };
        Self { reply, step: Some(Suggestion::Show(target.clone())) }
    }

    /// `None` where `text` is not the reply that this query gets.
    pub fn read<'a>(&'a self, text: &'a str) -> Option<Listing<'a>> {
        let body = Object::parse(text).ok()?;
        match &self.reply {
            Reply::Servers => servers(&body),
            &Reply::Metadata { all_servers, all_tools, schemas } => {
                body.get("metadata").or(body.get("total"))?;
                let mut listing = metadata(&body, all_tools, schemas);
                listing.complete = all_servers;
                if schemas && text.chars().nth(UNCUT_CHARACTERS).is_some() {
                    listing.cut_if_several();
                }
                Some(listing)
            }
            Reply::Search => Some(search(&body)),
            Reply::Custom { schema } => Some(custom(&body, schema.as_deref())),
        }
    }
}

impl<'a> Listing<'a> {
    pub fn tools(&self) -> impl Iterator<Item = (&str, &ToolListing<'a>)> {
        self.servers.iter().flat_map(|it| it.tools.iter().map(|tool| (it.name.as_ref(), tool)))
    }

    /// One tool's schema counts whatever its length, or there would be no way to show it.
    fn cut_if_several(&mut self) {
        if self.tools().nth(1).is_some() {
            let tools = self.servers.iter_mut().flat_map(|server| &mut server.tools);
            tools.for_each(|tool| tool.detail = Detail::Cut);
        }
    }
}

impl<'a> ServerListing<'a> {
    fn partial(name: Cow<'a, str>, tools: Vec<ToolListing<'a>>) -> Self {
        Self { name, state: None, tools, complete: false }
    }
}

impl<'a> ToolListing<'a> {
    fn new(entry: &Object<'a>, detail: Detail<'a>) -> Option<Self> {
        Some(Self { name: entry.string("name")?, description: entry.get("description"), detail })
    }
}

fn servers<'a>(body: &Object<'a>) -> Option<Listing<'a>> {
    // With no server registered, the reply is `{}`.
    if !body.0.is_empty() {
        body.get("mcps").or(body.get("status"))?.array()?;
    }
    let entries = [body.objects("mcps"), body.objects("status")].concat();
    let servers = entries.iter().filter_map(|entry| {
        let server = ServerListing::partial(entry.string("name")?, Vec::new());
        Some(ServerListing { state: Some(state(entry)), ..server })
    });
    Some(Listing { servers: servers.collect(), complete: true })
}

/// `status` and `get_metadata` name the state; `list` only words it as an error.
fn state(entry: &Object<'_>) -> State {
    let said = entry.string("state").or(entry.string("error")).unwrap_or_default();
    let begins = |starts: &[&str]| starts.iter().any(|start| said.starts_with(start));
    if said.is_empty()
        || begins(&["connected", "cached"])
        || entry.get("connected").is_some_and(Json::is_true)
    {
        State::Ready
    } else if begins(&["configured", "connecting", "reconnecting", "not connected"]) {
        State::Connecting
    } else if begins(&["needs_auth", "authentication required"]) {
        State::NeedsLogin
    } else {
        State::Down
    }
}

fn metadata<'a>(body: &Object<'a>, all_tools: bool, schemas: bool) -> Listing<'a> {
    let server = |entry: &Object<'a>| {
        let tool = |tool: &Object<'a>| {
            let schema = tool.get("input_schema").map(Json::text);
            let shown = schemas || schema.is_some();
            ToolListing::new(tool, if shown { Detail::Full(schema) } else { Detail::Name })
        };
        let state = state(entry);
        Some(ServerListing {
            name: entry.string("name")?,
            state: Some(state),
            tools: entry.objects("tools").iter().filter_map(tool).collect(),
            // A server that is down lists nothing, which does not mean that its tools are gone.
            complete: all_tools && state == State::Ready,
        })
    };
    Listing {
        servers: body.objects("metadata").iter().filter_map(server).collect(),
        complete: false,
    }
}

fn search<'a>(body: &Object<'a>) -> Listing<'a> {
    let hit = |entry: &Object<'a>| {
        let server = entry.string("mcp_name")?;
        let detail = if is_builtin_server(&server) { Detail::Full(None) } else { Detail::Name };
        Some(ServerListing::partial(server, vec![ToolListing::new(entry, detail)?]))
    };
    Listing { servers: body.objects("tools").iter().filter_map(hit).collect(), complete: false }
}

fn custom<'a>(body: &Object<'a>, defined: Option<&'a str>) -> Listing<'a> {
    let exported = body.object("pack").unwrap_or_default().objects("custom_tools");
    let tool = |entry: &Object<'a>| {
        ToolListing::new(entry, Detail::Full(entry.get("inputSchema").map(Json::text).or(defined)))
    };
    let tools = body.objects("custom_entries").iter().chain(&exported).filter_map(tool).collect();
    Listing { servers: vec![ServerListing::partial(CUSTOM.into(), tools)], complete: false }
}
