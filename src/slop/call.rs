//! What a `tools/call` asks of slop-mcp, read the way its Go code reads it.

use std::borrow::Cow;

use super::discovery::{Query, Reply};
use super::script::Inputs;
use super::suggestion::Suggestion;
use super::{Target, is_builtin_server};
use crate::wire::json::{Json, Kind, Object};

pub const EXECUTE_KEYS: [&str; 3] = ["mcp_name", "tool_name", "parameters"];

pub enum MetaCall<'a> {
    Execute(Arguments<'a>),
    RunScript(Arguments<'a>),
    /// `define_custom` or `import`.
    Define {
        tools: Vec<CustomTool<'a>>,
        query: Option<Query>,
    },
    RemoveCustom(Cow<'a, str>),
    Discover(Query),
    /// A call after which a server may have other tools.
    Change {
        server: Cow<'a, str>,
        removed: bool,
    },
    Other,
}

pub struct CustomTool<'a> {
    pub name: Cow<'a, str>,
    pub body: Cow<'a, str>,
    pub inputs: Inputs,
}

pub enum ScriptSource<'a> {
    Inline(Cow<'a, str>),
    File(Cow<'a, str>),
}

/// A meta-tool's arguments. Keys match in any letter case; the last that is not null wins.
pub struct Arguments<'a>(pub Object<'a>);

impl<'a> MetaCall<'a> {
    pub fn read(name: &str, arguments: Object<'a>) -> Self {
        let arguments = Arguments(arguments);
        match name {
            "execute_tool" => Self::Execute(arguments),
            "run_slop" => Self::RunScript(arguments),
            "get_metadata" => metadata(&arguments),
            "search_tools" => search(&arguments),
            "manage_mcps" | "auth_mcp" => management(name, &arguments),
            "customize_tools" => customization(&arguments),
            _ => Self::Other,
        }
    }
}

impl<'a> Arguments<'a> {
    fn spellings(&self, key: &str) -> impl DoubleEndedIterator<Item = &(Cow<'a, str>, Json<'a>)> {
        self.0.0.iter().filter(move |(written, _)| folds_to(written, key))
    }

    pub fn get(&self, key: &str) -> Option<Json<'a>> {
        self.spellings(key).map(|(_, value)| *value).rfind(|value| value.kind() != Kind::Null)
    }

    /// A string that is not empty. To slop-mcp an empty one is absent.
    pub fn string(&self, key: &str) -> Option<Cow<'a, str>> {
        self.get(key)?.string().filter(|text| !text.is_empty())
    }

    /// The first of `keys` that is repeated or written in another case, and how it is written.
    pub fn ambiguous(&self, keys: &[&'static str]) -> Option<(&'static str, &str)> {
        keys.iter().find_map(|key| {
            let mut spellings = self.spellings(key).map(|(written, _)| written.as_ref());
            let first = spellings.next()?;
            let odd = if first == *key { spellings.next()? } else { first };
            Some((*key, odd))
        })
    }

    /// The script that `run_slop` would run. A recipe is only appended, and reaches no tool.
    pub fn script_source(&self) -> Option<ScriptSource<'a>> {
        match (self.string("recipe").as_deref(), self.string("file_path")) {
            (Some("list"), _) | (Some(_), Some(_)) => None,
            (None, Some(path)) => Some(ScriptSource::File(path)),
            (_, None) => self.string("script").map(ScriptSource::Inline),
        }
    }
}

/// Go's Unicode case folding, for a `key` that is ASCII.
fn folds_to(written: &str, key: &str) -> bool {
    if written.is_ascii() {
        return written.eq_ignore_ascii_case(key);
    }
    let fold = |c: char| match c {
        'ſ' => 's',
        '\u{212a}' => 'k',
        _ => c.to_ascii_lowercase(),
    };
    written.chars().map(fold).eq(key.chars().map(fold))
}

fn discover<'a>(reply: Reply, step: Option<Suggestion>) -> MetaCall<'a> {
    MetaCall::Discover(Query { reply, step })
}

fn metadata<'a>(arguments: &Arguments<'_>) -> MetaCall<'a> {
    if arguments.string("file_path").is_some() {
        return MetaCall::Other;
    }
    let (server, tool) = (arguments.string("mcp_name"), arguments.string("tool_name"));
    let verbose = arguments.get("verbose").is_some_and(Json::is_true);
    let reply = Reply::Metadata {
        all_servers: server.is_none() && tool.is_none(),
        all_tools: tool.is_none(),
        schemas: verbose || (server.is_some() && tool.is_some()),
    };
    let step = match (server, tool) {
        (Some(server), _) if is_builtin_server(&server) => None,
        (Some(server), Some(tool)) => Some(Suggestion::Show(Target::new(&server, &tool))),
        (Some(server), None) => Some(Suggestion::ListTools(server.into())),
        (None, _) => None,
    };
    discover(reply, step)
}

fn search<'a>(arguments: &Arguments<'_>) -> MetaCall<'a> {
    let step = match (arguments.string("mcp_name"), arguments.string("query")) {
        (None, query) => query.map(|query| Suggestion::Search(query.into())),
        (Some(server), _) if !is_builtin_server(&server) => None,
        (Some(server), Some(query)) => Some(Suggestion::Show(Target::new(&server, &query))),
        (Some(server), None) => Some(Suggestion::ListTools(server.into())),
    };
    discover(Reply::Search, step)
}

fn management<'a>(tool: &str, arguments: &Arguments<'a>) -> MetaCall<'a> {
    let action = arguments.string("action").unwrap_or_default();
    match (tool, action.as_ref(), arguments.string("name")) {
        ("manage_mcps", "list" | "status", _) => discover(Reply::Servers, None),
        ("manage_mcps", "register" | "reconnect" | "unregister", Some(server))
        | ("auth_mcp", "login" | "logout", Some(server)) => {
            MetaCall::Change { server, removed: action == "unregister" }
        }
        _ => MetaCall::Other,
    }
}

fn customization<'a>(arguments: &Arguments<'a>) -> MetaCall<'a> {
    match arguments.string("action").unwrap_or_default().as_ref() {
        "define_custom" => {
            let schema = arguments.get("inputSchema").map(|schema| schema.text().into());
            let query = Query { reply: Reply::Custom { schema }, step: None };
            MetaCall::Define { tools: vec![custom_tool(arguments)], query: Some(query) }
        }
        "import" => {
            let pack = arguments.string("data").unwrap_or_default();
            MetaCall::Define { tools: packed_tools(&pack), query: None }
        }
        "list_custom" | "export" => discover(Reply::Custom { schema: None }, None),
        "remove_custom" => arguments.string("name").map_or(MetaCall::Other, MetaCall::RemoveCustom),
        _ => MetaCall::Other,
    }
}

fn custom_tool<'a>(fields: &Arguments<'a>) -> CustomTool<'a> {
    let schema = fields.get("inputSchema").and_then(Json::object).unwrap_or_default();
    let required = schema.get("required").and_then(Json::array).unwrap_or_default();
    let required = required.into_iter().filter_map(Json::string).map(Cow::into_owned);
    let declared = schema.object("properties").unwrap_or_default().0;
    CustomTool {
        name: fields.string("name").unwrap_or_default(),
        body: fields.string("body").unwrap_or_default(),
        inputs: Inputs {
            always: required.chain(["args".into()]).collect(),
            sometimes: declared.into_iter().map(|(key, _)| key.into()).collect(),
        },
    }
}

/// Go merges repeated lists element by element, so the tools of every one are taken.
fn packed_tools<'a>(pack: &str) -> Vec<CustomTool<'a>> {
    let pack = Arguments(Object::parse(pack).unwrap_or_default());
    let entries = pack.spellings("custom_tools").filter_map(|(_, list)| list.array()).flatten();
    let tools = entries.filter_map(Json::object).map(|fields| custom_tool(&Arguments(fields)));
    let owned = |text: Cow<'_, str>| Cow::Owned(text.into_owned());
    tools
        .map(|tool| CustomTool {
            name: owned(tool.name),
            body: owned(tool.body),
            inputs: tool.inputs,
        })
        .collect()
}
