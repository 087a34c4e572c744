//! The actions of `manage_mcps`, `auth_mcp` and `customize_tools` that are no discovery.

use std::borrow::Cow;
use std::fmt;

use super::arguments::Arguments;
use crate::slop::Target;
use crate::slop::discovery::{Query, QueryKind};
use crate::slop::script::{Inputs, Script};
use crate::wire::json::{Json, Object};

pub struct Action {
    /// The meta-tool and the action, as policy names them: `manage_mcps/register`.
    pub name: Target,
    /// The server and the tool that it is about, as far as it names them.
    pub server: Option<String>,
    pub tool: Option<String>,
    pub change: Change,
}

pub enum Change {
    /// After this the server may have other tools.
    Server {
        name: String,
        how: ServerChange,
    },
    /// `define_custom`, whose reply shows its tool, or `import`, whose reply does not.
    Define {
        tools: Vec<CustomTool>,
        query: Option<Query>,
    },
    RemoveCustom(String),
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ServerChange {
    Register,
    Reconnect,
    Unregister,
    Login,
    Logout,
}

pub struct CustomTool {
    pub name: String,
    /// This is `None` for a body that is too long to read.
    pub body: Option<Script>,
}

/// Whether an action of a meta-tool changes nothing.
pub fn only_reads(action: &str) -> bool {
    matches!(action, "list" | "status" | "health_check" | "export") || action.starts_with("list_")
}

impl Action {
    pub fn read(name: Target, arguments: &Arguments<'_>) -> Self {
        let text = |key: &str| arguments.string(key).map(Cow::into_owned);
        let subject = text("name");
        let of_server = |how: ServerChange| {
            subject.clone().map_or(Change::Other, |name| Change::Server { name, how })
        };
        let change = match (name.server.as_str(), name.tool.as_str()) {
            ("manage_mcps", "register") => of_server(ServerChange::Register),
            ("manage_mcps", "reconnect") => of_server(ServerChange::Reconnect),
            ("manage_mcps", "unregister") => of_server(ServerChange::Unregister),
            ("auth_mcp", "login") => of_server(ServerChange::Login),
            ("auth_mcp", "logout") => of_server(ServerChange::Logout),
            ("customize_tools", "define_custom") => {
                let query = Query { kind: QueryKind::CustomNames, suggestion: None };
                Change::Define { tools: vec![CustomTool::read(arguments)], query: Some(query) }
            }
            ("customize_tools", "import") => {
                let pack = arguments.string("data").unwrap_or_default();
                Change::Define { tools: packed_tools(&pack), query: None }
            }
            ("customize_tools", "remove_custom") => {
                subject.clone().map_or(Change::Other, Change::RemoveCustom)
            }
            _ => Change::Other,
        };
        let (server, tool) = match name.server.as_str() {
            "customize_tools" => (text("mcp"), text("tool").or(subject)),
            _ => (subject, None),
        };
        Self { name, server, tool, change }
    }
}

impl fmt::Display for ServerChange {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(match self {
            Self::Register => "registration",
            Self::Reconnect => "reconnect",
            Self::Unregister => "removal",
            Self::Login => "login",
            Self::Logout => "logout",
        })
    }
}

impl CustomTool {
    fn read(fields: &Arguments<'_>) -> Self {
        let body = fields.string("body").unwrap_or_default();
        Self {
            name: fields.string("name").unwrap_or_default().into(),
            body: read_body(&body, fields.get("inputSchema").unwrap_or(Json::EMPTY_OBJECT)),
        }
    }
}

/// A body has a global for each key that it is called with, and `args` for all of them.
pub fn read_body(body: &str, schema: Json<'_>) -> Option<Script> {
    let required = schema.get("required").into_iter().flat_map(Json::items);
    let required = required.filter_map(Json::string).map(Cow::into_owned);
    let declared = schema.get("properties").into_iter().flat_map(Json::members);
    let inputs = Inputs {
        always: required.chain(["args".into()]).collect(),
        sometimes: declared.map(|(key, _)| key.into()).collect(),
    };
    Script::read(body, &inputs)
}

/// Go merges repeated lists element by element, so the tools of every one are taken.
fn packed_tools(pack: &str) -> Vec<CustomTool> {
    let pack = Arguments::new(Object::parse(pack).unwrap_or_default());
    let entries = pack.spellings("custom_tools").flat_map(|(_, list)| list.items());
    let entries = entries.filter(|entry| !entry.is_empty()).filter_map(Json::object);
    entries.map(|fields| CustomTool::read(&Arguments::new(fields))).collect()
}
