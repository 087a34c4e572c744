//! What policy and the lock would do with a call to a tool, for the `policy` command. It uses the
//! gate's own judge, so that the command and a running guard cannot disagree.

use std::time::Instant;

use bytes::Bytes;
use serde_json::json;

use super::held::PendingCall;
use super::ids::{ConversationId, HostPosition, Ticket};
use super::input::files::{FileContent, FileFacts, FileRequest};
use super::input::host_frame::HostFrame;
use super::judge::{Judge, ToolFinding};
use super::memory::catalog::Catalog;
use super::memory::conversations::Conversations;
use super::policy::Glob;
use super::settings::Settings;
use crate::slop::Target;
use crate::slop::discovery::Listing;

pub struct Preview {
    settings: Settings,
    catalog: Catalog,
    read: fn(&str) -> FileContent,
    now: Instant,
}

impl Preview {
    /// `known` holds the servers and tools that slop-mcp has listed, and may be empty. `read` reads
    /// any template file that a custom tool's script renders, since a template can call tools too.
    pub fn new(
        mut settings: Settings,
        known: &[Listing<'_>],
        read: fn(&str) -> FileContent,
        now: Instant,
    ) -> Self {
        let mut catalog = Catalog::default();
        for listing in known {
            let asked_at = catalog.tick();
            catalog.learn(listing, asked_at);
        }
        // Only policy and the lock should be able to refuse here, so every tool is made exempt from
        // discovery. That turns the parameter check off too: an exempt tool is checked only if the
        // conversation has seen its schema, and `judge` uses an empty conversation.
        settings.policy.exempt = Vec::from_iter("*/*".parse().map(Glob::from_flag));
        Self { settings, catalog, read, now }
    }

    pub fn judge(&self, tool: &Target) -> Option<ToolFinding> {
        let arguments = json!({"mcp_name": tool.server, "tool_name": tool.tool});
        let params = json!({"name": "execute_tool", "arguments": arguments});
        let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params});
        let line = Bytes::from(request.to_string());
        let HostFrame::ToolCall(call) = HostFrame::read(&line) else { return None };
        let ticket = Ticket::default();
        let mut pending = PendingCall::new(
            call,
            ConversationId::default(),
            HostPosition::default(),
            ticket,
            self.now,
        );
        let conversations = Conversations::default();
        loop {
            let judge = Judge::new(&self.settings, &self.catalog, &conversations, &pending);
            let mut assessment = judge.without_lookups().assess()?;
            let Some(wanted) = assessment.wanted_files else { return assessment.tools.pop() };
            let answer = FileRequest { ticket, wanted }.read_with(self.read);
            let FileFacts::Templates(templates) = answer.facts else { return None };
            pending.templates.extend(templates);
        }
    }
}
