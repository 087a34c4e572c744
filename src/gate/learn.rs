//! What the gate learns from the requests that it forwards, and from their replies.

use super::Gate;
use super::ids::{ConversationId, Tick};
use super::input::child_frame::Reply;
use super::interface::Effect;
use super::memory::attempts::Attempt;
use super::record::{Record, Scope, server_and_tool};
use super::requests::{DiscoveryRequest, Purpose};
use crate::slop::call::{Action, Change, ServerChange};
use crate::slop::discovery::{KeyComplaint, Listing, Query, shows_failure_of};
use crate::slop::suggestion::Suggestion;
use crate::slop::{CUSTOM, Target};

impl Gate {
    pub(super) fn begin_discovery(
        &mut self,
        query: &Query,
        conversation: ConversationId,
    ) -> Box<DiscoveryRequest> {
        if let Some(conversation) = self.conversations.live(conversation) {
            conversation.has_discovered = true;
        }
        Box::new(DiscoveryRequest {
            query: query.clone(),
            conversation,
            asked_at: self.catalog.tick(),
        })
    }

    /// Learns from the reply to an agent's discovery request. Returns the effect that passes the
    /// reply on, filtered if `hide` is set.
    pub(super) fn on_discovery(
        &mut self,
        discovery: &DiscoveryRequest,
        reply: &Reply<'_>,
    ) -> Effect {
        let DiscoveryRequest { query, conversation: id, asked_at } = discovery;
        let Some(mut listing) = reply.success_text().and_then(|text| query.kind.read(text)) else {
            return Effect::Forward;
        };
        self.make_room_in_catalog();
        self.learn(&listing, *asked_at);
        // A server that was changed after the request, as by a `reconnect`, may have other tools by
        // now. So its part of the reply does not count as shown.
        listing.servers.retain(|server| !self.catalog.has_changed_since(&server.name, *asked_at));
        let shows_no_tool = listing.tools().next().is_none();
        let effect =
            self.hide_tools(query, reply, &mut listing).map_or(Effect::Forward, Effect::ToHost);

        let Some(conversation) = self.conversations.live(*id) else { return effect };
        let schemas = conversation.ledger.learn(&listing, self.host_position);
        // Remember that the agent has made this request, so that a later refusal does not suggest
        // it again.
        match &query.as_suggestion {
            Some(show @ Suggestion::Show(target)) if shows_no_tool => {
                conversation.attempts.note(&Attempt::Made(show.clone()));
                // The agent asked for this tool and was not shown it. If the catalog has the tool,
                // that entry may be out of date.
                if self.catalog.tool(target).is_some() {
                    self.catalog.doubt(&target.server);
                }
            }
            // The agent got the schema, so a refusal may suggest this request again if the schema
            // changes. Forget any earlier attempt that failed.
            Some(show @ Suggestion::Show(target)) if conversation.ledger.has_schema(target) => {
                conversation.attempts.forget(&Attempt::Made(show.clone()));
            }
            Some(suggestion) => conversation.attempts.note(&Attempt::Made(suggestion.clone())),
            None => {}
        }
        let servers = listing.servers.chunk_by(|one, next| one.name == next.name).count();
        self.record(Record::Learned {
            conversation: id.0,
            servers,
            tools: listing.tools().count(),
            schemas,
        });
        effect
    }

    /// Empties the catalog if it is full, unless a held call still needs what its lookups put
    /// there.
    pub(super) fn make_room_in_catalog(&mut self) {
        if !self.held.any_needs_lookup_results() {
            self.catalog.clear_if_full();
        }
    }

    pub(super) fn learn(&mut self, listing: &Listing<'_>, asked_at: Tick) {
        for target in self.catalog.learn(listing, asked_at) {
            let (server, tool) = server_and_tool(target);
            self.record(Record::SchemaChanged { server, tool });
        }
    }

    /// Learns from the error with which a call or a script ended. `target` is `None` for a script.
    pub(super) fn on_run_error(&mut self, target: Option<&Target>, error: &str) {
        if let Some(target) = target
            && let Some(complaint) = KeyComplaint::read(error, target)
        {
            // slop-mcp rejected keys that the guard let through, so either slop-mcp or the guard
            // has an old schema.
            self.catalog.doubt(&target.server);
            self.catalog.note_key_complaint(target, complaint);
        } else if error.contains("MCP ") {
            // A server that the error reports as failed, as in "MCP db connection lost", is put in
            // doubt. slop-mcp may restart that server, and its schemas may then differ.
            let failed =
                self.catalog.server_names().filter(|server| shows_failure_of(server, error));
            for server in failed.map(String::from).collect::<Vec<_>>() {
                self.catalog.doubt(&server);
            }
        }
    }

    /// Records an action such as `reconnect`, and forgets the schemas that it makes out of date.
    /// This runs when the action is forwarded, not when it is answered, so that no call is allowed
    /// on an old schema in between.
    pub(super) fn begin_change(
        &mut self,
        action: &Action,
        conversation: ConversationId,
    ) -> Purpose {
        let Action { name, server, tool, change } = action;
        self.record(Record::Manage {
            action: name.tool.clone().into(),
            server: server.clone().map(Into::into),
            tool: tool.clone().map(Into::into),
        });
        match change {
            Change::Server { name, how } => {
                self.forget_server(name, *how);
                Purpose::Change { server: name.clone(), discovery: None }
            }
            Change::Define { tools, query } => {
                self.forget_custom_tools(tools.iter().map(|tool| tool.name.as_str()));
                let discovery =
                    query.as_ref().map(|query| self.begin_discovery(query, conversation));
                Purpose::Change { server: CUSTOM.into(), discovery }
            }
            Change::RemoveCustom(tool) => {
                self.forget_custom_tools([tool.as_str()]);
                Purpose::Change { server: CUSTOM.into(), discovery: None }
            }
            Change::Other => Purpose::PassThrough,
        }
    }

    fn forget_server(&mut self, server: &str, change: ServerChange) {
        self.make_room_in_catalog();
        self.catalog.note_change(server, change);
        for ledger in self.conversations.ledgers_mut() {
            ledger.forget_server(server, change);
        }
        let server = Some(server.to_owned().into());
        self.record(Record::Forgot { scope: Scope::Server, server, tool: None });
    }

    fn forget_custom_tools<'t>(&mut self, tools: impl IntoIterator<Item = &'t str>) {
        self.catalog.doubt(CUSTOM);
        for tool in tools {
            let target = Target::new(CUSTOM, tool);
            let ledgers = self.conversations.ledgers_mut();
            if ledgers.filter_map(|ledger| ledger.forget_tool(&target)).count() > 0 {
                let (server, tool) = Some(server_and_tool(target)).unzip();
                self.record(Record::Forgot { scope: Scope::Tool, server, tool });
            }
        }
    }
}
