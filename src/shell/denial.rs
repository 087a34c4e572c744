//! A denied command, and what the model is told.

use crate::text;

#[derive(Debug, PartialEq, Eq)]
pub struct Denial {
    pub rule: &'static str,
    /// The simple command at fault, as written.
    pub command: String,
    /// The server's name alone, since arguments can hold secrets.
    pub program: String,
}

impl Denial {
    pub fn reason(&self) -> String {
        let Self { rule, command, .. } = self;
        let command = text::escape_controls(&text::clip(command, 300)).into_owned();
        format!(
            r#"this command was not run [{rule}].
  {command}
MCP servers are reached through slop-mcp's tools, not from the shell.

Instead, call:
  manage_mcps {{"action":"list"}}
  get_metadata {{"mcp_name":"SERVER"}}
  get_metadata {{"mcp_name":"SERVER","tool_name":"TOOL","verbose":true}}
  execute_tool {{"mcp_name":"SERVER","tool_name":"TOOL","parameters":{{…}}}}
If the server is not listed, add it with manage_mcps {{"action":"register",…}}.
If you are developing it, ask the user to give the hook --exempt with its name."#
        )
    }
}
