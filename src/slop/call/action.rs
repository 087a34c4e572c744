//! The actions of `manage_mcps`, `auth_mcp` and `customize_tools` that change something.

use std::borrow::Cow;

use super::arguments::Arguments;
use crate::slop::Target;
use crate::slop::discovery::{Query, QueryKind};
use crate::slop::script::{
    MAX_PACK_FIELDS, MAX_PACK_USES, MAX_TOKENS, MAX_TOOLS, Script, SizeError,
};
use crate::wire::json::{Json, Kind, Object};

pub struct Action {
    /// A name such as `manage_mcps/register`. `name.server` is the meta-tool, and `name.tool` is
    /// the action.
    pub name: Target,
    /// The server and the tool that the action applies to, if its arguments name them.
    pub server: Option<String>,
    pub tool: Option<String>,
    pub change: Change,
}

/// What a successful action changes in the set of tools.
pub enum Change {
    /// A server is started, stopped, logged in or logged out. Its tools may differ afterwards.
    Server {
        name: String,
        how: ServerChange,
    },
    /// Custom tools are defined, by `define_custom` or `import`.
    Define {
        tools: Vec<CustomTool>,
        /// How to read the reply. The reply to `define_custom` lists the new tool, and is read like
        /// a reply to `list_custom`. This is `None` for `import`, whose reply lists no tools.
        query: Option<Query>,
    },
    RemoveCustom(String),
    Other,
}

/// What an action does to a server. Refusals display it as a noun, such as `registration`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum ServerChange {
    #[strum(to_string = "registration")]
    Register,
    Reconnect,
    #[strum(to_string = "removal")]
    Unregister,
    Login,
    Logout,
}

pub struct CustomTool {
    pub name: String,
    pub body: Result<Script, SizeError>,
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
                let query = Query { kind: QueryKind::CustomNames, as_suggestion: None };
                Change::Define { tools: vec![CustomTool::read(arguments)], query: Some(query) }
            }
            ("customize_tools", "import") => {
                let pack = arguments.string("data").unwrap_or_default();
                let tools = packed_tools(&pack).unwrap_or_else(|error| {
                    vec![CustomTool { name: String::new(), body: Err(error) }]
                });
                Change::Define { tools, query: None }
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

impl CustomTool {
    fn read(fields: &Arguments<'_>) -> Self {
        let body = fields.string("body").unwrap_or_default();
        Self {
            name: fields.string("name").unwrap_or_default().into(),
            body: Script::read_body(&body, fields.get("inputSchema").unwrap_or(Json::EMPTY_OBJECT)),
        }
    }
}

/// Reads the tools in a pack, which is the `data` argument of an import:
/// `{"custom_tools": [{"name": …}, …]}`. If `custom_tools` is repeated, slop-mcp merges the lists,
/// so the tools of every list are read.
fn packed_tools(pack: &str) -> Result<Vec<CustomTool>, SizeError> {
    let pack = fields(Json::parse(pack).unwrap_or(Json::EMPTY_OBJECT))?;
    let entries = pack.spellings("custom_tools").flat_map(|(_, list)| list.items());
    let (mut tools, mut tokens, mut uses) = (Vec::new(), 0, 0);
    for entry in entries.filter(|entry| entry.kind() == Kind::Object && !entry.is_empty()) {
        let tool = CustomTool::read(&fields(entry)?);
        // The pack's totals are limited because all its parsed scripts stay in memory until the
        // call is judged.
        if let Ok(body) = &tool.body {
            tokens += body.token_count;
            uses += body.tool_count + body.indirect_uses.len();
        }
        if tools.len() == MAX_TOOLS || tokens > MAX_TOKENS || uses > MAX_PACK_USES {
            return Err(SizeError::Pack);
        }
        tools.push(tool);
    }
    Ok(tools)
}

fn fields(object: Json<'_>) -> Result<Arguments<'_>, SizeError> {
    let members: Vec<_> = object.members().take(MAX_PACK_FIELDS + 1).collect();
    if members.len() > MAX_PACK_FIELDS {
        return Err(SizeError::PackFields);
    }
    Ok(Arguments::new(Object(members)))
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn count(body: &str, tools: usize) -> Result<usize, SizeError> {
        let pack = json!({"custom_tools": vec![json!({"name": "t", "body": body}); tools]});
        packed_tools(&pack.to_string()).map(|tools| tools.len())
    }

    #[test]
    fn a_pack_has_limits_on_its_sum() {
        let calls: String = (0..100).map(|n| format!("s.t{n}()\n")).collect();
        let long = "+".repeat(MAX_TOKENS / 2);
        for (body, most) in [("", MAX_TOOLS), (&calls, MAX_PACK_USES / 100), (&long, 2)] {
            assert_eq!(
                [count(body, most), count(body, most + 1)],
                [Ok(most), Err(SizeError::Pack)]
            );
        }
    }

    #[test]
    fn a_very_wide_object_in_a_pack_is_not_read() {
        let wide = format!(r#"{{{}"body":"s.t()"}}"#, r#""k":0,"#.repeat(MAX_PACK_FIELDS));
        for pack in [format!(r#"{{"custom_tools":[{wide}]}}"#), wide] {
            assert_eq!(packed_tools(&pack).err(), Some(SizeError::PackFields));
        }
    }
}
