//! Reads a `tools/call` as the meta-tool that it calls, with that meta-tool's arguments.

mod action;
mod arguments;

pub use action::{Action, Change, CustomTool, ServerChange, only_reads};
pub use arguments::{Arguments, ScriptSource};

use super::discovery::{MetadataScope, Query, QueryKind};
use super::suggestion::Suggestion;
use super::{Target, is_builtin_server};
use crate::wire::json::{Json, Object};

pub const EXECUTE_KEYS: [&str; 3] = ["mcp_name", "tool_name", "parameters"];

pub enum MetaCall<'a> {
    Execute(Arguments<'a>),
    RunScript(Arguments<'a>),
    Discover(Query),
    Manage(Action),
    Other,
}

impl<'a> MetaCall<'a> {
    pub fn read(name: &str, arguments: Object<'a>) -> Self {
        let arguments = Arguments::new(arguments);
        match name {
            "execute_tool" => Self::Execute(arguments),
            "run_slop" => Self::RunScript(arguments),
            "get_metadata" => metadata(&arguments),
            "search_tools" => search(&arguments),
            "manage_mcps" | "auth_mcp" | "customize_tools" => management(name, &arguments),
            _ => Self::Other,
        }
    }
}

fn discover<'a>(kind: QueryKind, as_suggestion: Option<Suggestion>) -> MetaCall<'a> {
    MetaCall::Discover(Query { kind, as_suggestion })
}

fn metadata<'a>(arguments: &Arguments<'_>) -> MetaCall<'a> {
    if arguments.string("file_path").is_some() {
        return MetaCall::Other;
    }
    let (server, tool) = (arguments.string("mcp_name"), arguments.string("tool_name"));
    let is_verbose = arguments.get("verbose").is_some_and(Json::is_true);
    let scope = MetadataScope {
        has_all_servers: server.is_none() && tool.is_none(),
        has_all_tools: tool.is_none(),
        has_schemas: is_verbose || (server.is_some() && tool.is_some()),
    };
    let suggestion = match (server, tool) {
        (Some(server), _) if is_builtin_server(&server) => None,
        (Some(server), Some(tool)) => Some(Suggestion::Show(Target::new(&server, &tool))),
        (Some(server), None) if is_verbose => Some(Suggestion::ShowServer(server.into())),
        (Some(server), None) => Some(Suggestion::ListTools(server.into())),
        (None, _) => None,
    };
    discover(QueryKind::Metadata(scope), suggestion)
}

fn search<'a>(arguments: &Arguments<'_>) -> MetaCall<'a> {
    let suggestion = match (arguments.string("mcp_name"), arguments.string("query")) {
        (Some(server), Some(query)) if is_builtin_server(&server) => {
            Some(Suggestion::Show(Target::new(&server, &query)))
        }
        (Some(server), None) if is_builtin_server(&server) => {
            Some(Suggestion::ListTools(server.into()))
        }
        (server, query) => query.map(|query| Suggestion::Search {
            server: server.map(Into::into),
            query: query.into(),
        }),
    };
    discover(QueryKind::Search, suggestion)
}

fn management<'a>(meta_tool: &str, arguments: &Arguments<'a>) -> MetaCall<'a> {
    let action = arguments.string("action").unwrap_or_default();
    match (meta_tool, action.as_ref()) {
        ("manage_mcps", "list" | "status") => {
            discover(QueryKind::Servers, Some(Suggestion::ListServers))
        }
        ("manage_mcps", "health_check") => discover(QueryKind::HealthCheck, None),
        ("customize_tools", "list_custom" | "export") => discover(QueryKind::CustomNames, None),
        _ if action.is_empty() || only_reads(&action) => MetaCall::Other,
        _ => MetaCall::Manage(Action::read(Target::new(meta_tool, &action), arguments)),
    }
}
