//! A denied command, and what the model is told.

use crate::text;
use crate::wire::json::quote;

const MAX_SHOWN_CHARACTERS: usize = 300;

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, strum::VariantNames)]
#[strum(serialize_all = "kebab-case")]
pub enum Rule {
    /// The command starts a server.
    DirectLaunch,
    /// The command starts a server with piped or redirected input.
    PipeInjection,
    /// The command uses a general-purpose MCP client to start a server or to call a registered one.
    ClientCall,
}

impl Rule {
    pub fn name(self) -> &'static str {
        self.into()
    }
}

#[derive(Debug, PartialEq, Eq)]
pub struct Denial {
    pub rule: Rule,
    /// The one command that was denied, as written, without the rest of its pipeline or list.
    pub command: String,
    /// The program's name, for the audit. Its arguments are left out, since they can hold secrets.
    pub program: String,
    /// The server's name in slop-mcp's config, if it is registered there.
    pub server: Option<String>,
}

impl Denial {
    pub fn reason(&self) -> String {
        let rule = self.rule.name();
        let command = text::clip(&self.command, MAX_SHOWN_CHARACTERS);
        let command = text::escape_controls(&command);
        let way_forward = match &self.server {
            Some(server) => {
                let server = quote(&text::display_name(server));
                format!("slop-mcp has this server as {server}. Call:\n{}", calls(&server))
            }
            None => format!(
                r#"Instead, call:
  manage_mcps {{"action":"list"}}
{}
If the server is not listed, add it with manage_mcps {{"action":"register",…}}."#,
                calls("\"SERVER\"")
            ),
        };
        format!(
            "this command was not run [{rule}].
  {command}
MCP servers are reached through slop-mcp's tools, not from the shell.

{way_forward}
If you are developing it, ask the user to add its name to [shell] exempt in .slop-mcp-guard.toml."
        )
    }
}

/// The three calls that the agent should make instead: list the server's tools, fetch one tool's
/// schema, and run that tool. `server` is already quoted as JSON.
fn calls(server: &str) -> String {
    format!(
        r#"  get_metadata {{"mcp_name":{server}}}
  get_metadata {{"mcp_name":{server},"tool_name":"TOOL","verbose":true}}
  execute_tool {{"mcp_name":{server},"tool_name":"TOOL","parameters":{{…}}}}"#
    )
}
