//! The text that `announce` adds to the `instructions` in slop-mcp's handshake reply. It tells the
//! model the steps of discovery before its first call.

use super::settings::Discovery;
use crate::wire::json::{Json, quote};

const ONE_TOOL: &str = r#"get_metadata {"mcp_name":"SERVER","tool_name":"TOOL","verbose":true}"#;
const WHOLE_SERVER: &str = r#"get_metadata {"mcp_name":"SERVER","verbose":true}"#;

/// Returns the reply to a handshake with the announcement appended to its `instructions`, and no
/// other byte changed. `result` has to be a slice of `reply`.
pub fn added_to(reply: Json<'_>, result: Json<'_>, discovery: Discovery) -> Option<String> {
    let announcement = announcement(discovery);
    if let Some(old) = result.get("instructions") {
        let new =
            old.string().map_or(announcement.clone(), |old| format!("{old}\n\n{announcement}"));
        return reply.replace(old, &quote(&new));
    }
    let (members, comma) =
        (result.text().strip_prefix('{')?, if result.is_empty() { "" } else { "," });
    reply.replace(result, &format!(r#"{{"instructions":{}{comma}{members}"#, quote(&announcement)))
}

fn announcement(discovery: Discovery) -> String {
    let steps = match discovery {
        Discovery::Strict => format!(
            "A tool runs only after this conversation has seen its schema, so before you first call one, \
             call {ONE_TOOL}. For a cli or _custom tool, call search_tools."
        ),
        Discovery::Assist => format!(
            "A tool runs only after this conversation has seen its schema. Call {ONE_TOOL} first, or \
             else the first call is refused with the schema, and you retry."
        ),
        Discovery::Auto => {
            "If you know a tool's keys, call it directly: it runs if they all fit its schema. \
             Otherwise it is refused with the schema, and you retry."
                .into()
        }
    };
    format!(
        "slop-mcp-guard checks each tool that execute_tool or a script calls. {steps}\n\
         {WHOLE_SERVER} shows a small server whole. To find names, use \
         manage_mcps {{\"action\":\"list\"}} or search_tools.\n\
         Spell each key as the schema does. A refused call has not run."
    )
}
