//! What becomes of a frame from the child.

use jsonrpsee_types::ErrorCode;

use super::door::Effect;
use super::event::{Event, Outcome, Side};
use super::input::child_frame::{ChildFrame, Need, Reply};
use super::judge::advice;
use super::refusal::Refusal;
use super::requests::{Assist, Discovery, Purpose, Request};
use super::{Gate, Phase};
use crate::slop::Target;
use crate::slop::discovery::{Detail, Listing, ToolListing};
use crate::wire::compose;
use crate::wire::peek::{Peek, Role};

impl Gate {
    /// How much of the frame that begins so has to be read before it is put in. This changes nothing.
    pub fn need(&self, peek: &Peek) -> Need {
        match (&peek.id, peek.role) {
            _ if !self.requests.has_discovery() => Need::Ends,
            (_, Some(Role::Call)) => Need::Ends,
            (Some(id), Some(_)) => match self.requests.get(id) {
                Some(request) if request.is_assist() => Need::Intercept,
                Some(request) if request.discovery().is_some() => Need::Whole,
                _ => Need::Ends,
            },
            _ => Need::Whole,
        }
    }

    pub(super) fn on_child_frame(&mut self, frame: ChildFrame<'_>) {
        match frame {
            // Each request has had its answer by now, and must not get a second.
            _ if matches!(self.phase, Phase::ChildEnded { .. }) => {}
            ChildFrame::Reply(reply) => {
                let refusal = self.on_reply(&reply);
                self.emit(refusal.map_or(Effect::Forward, Effect::ToHost));
            }
            ChildFrame::Batch(replies) => {
                for reply in &replies {
                    self.on_reply(reply);
                }
                self.emit(Effect::Forward);
            }
            ChildFrame::Other => self.emit(Effect::Forward),
            ChildFrame::Noise => self.emit(Effect::Divert),
            ChildFrame::Blank => {}
            ChildFrame::Lost { error, bytes } => {
                self.record(Event::Dropped { from: Side::Child, error, bytes });
            }
        }
    }

    /// The child is gone, so each request that it left open gets an error.
    pub(super) fn answer_open_requests(&mut self, status: i32) {
        let message = format!("slop-mcp ended (status {status}) before it answered this request");
        let mut ids = Vec::new();
        for request in self.requests.drain() {
            ids.push(request.id.clone());
            self.record_end(request, Outcome::Unanswered);
        }
        ids.extend(self.held.drain().filter_map(|pending| pending.call.id));
        for id in ids {
            self.emit(Effect::ToHost(compose::error(
                &id,
                ErrorCode::InternalError,
                &message,
                None,
            )));
        }
    }

    /// Records how a call that ran a tool or a script came to its end.
    pub(super) fn record_end(&mut self, request: Request, outcome: Outcome) {
        if let Purpose::Run { via, target, started } = request.purpose {
            let duration = self.now.saturating_duration_since(started);
            self.record(Event::Result { id: request.id, via, target, outcome, duration });
        }
    }

    fn on_reply(&mut self, reply: &Reply<'_>) -> Option<String> {
        let request = self.requests.close(&reply.id)?;
        let Purpose::Discover(discovery) = &request.purpose else {
            self.record_end(request, if reply.failed { Outcome::Error } else { Outcome::Ok });
            return None;
        };
        let text = reply.text.as_deref().filter(|_| !reply.failed && !discovery.void);
        let listing = text.and_then(|text| discovery.query.read(text));
        let learned = listing.and_then(|listing| self.learn(discovery, listing));
        let Assist { target, refusal, protocol } = discovery.assist.as_ref()?;
        let refusal = match learned {
            Some(listing) => match shown_tool(&listing, target) {
                Some(tool) => with_schema(refusal, tool),
                None => advice::unverified(
                    self.conversations.ledger(discovery.conversation),
                    target,
                    true,
                ),
            },
            None => refusal.clone(),
        };
        Some(refusal.reply(&target.to_string(), &request.id, protocol, &self.settings))
    }

    /// Returns as much of the listing as was still current.
    fn learn<'a>(
        &mut self,
        discovery: &Discovery,
        mut listing: Listing<'a>,
    ) -> Option<Listing<'a>> {
        let ledger = self.conversations.ledger_mut(discovery.conversation)?;
        let is_current = |server: &str| discovery.outdated.iter().all(|it| it != server);
        listing.complete &= discovery.outdated.is_empty();
        listing.servers.retain(|server| is_current(&server.name));
        ledger.learn(&listing, self.host_bytes.0);
        if let Some(step) =
            discovery.query.step.as_ref().filter(|step| step.server().is_none_or(is_current))
        {
            ledger.note_tried(step.clone());
        }
        self.record(Event::Learned {
            conversation: discovery.conversation.0,
            servers: listing.servers.chunk_by(|a, b| a.name == b.name).count(),
            tools: listing.tools().count(),
            schemas: listing
                .tools()
                .filter(|(_, tool)| matches!(tool.detail, Detail::Full(_)))
                .count(),
        });
        Some(listing)
    }
}

fn shown_tool<'l, 'a>(listing: &'l Listing<'a>, target: &Target) -> Option<&'l ToolListing<'a>> {
    let is_it = |name: &str| target.aliases().iter().any(|alias| alias.tool == name);
    let (_, tool) =
        listing.tools().find(|(server, tool)| *server == target.server && is_it(&tool.name))?;
    matches!(tool.detail, Detail::Full(_)).then_some(tool)
}

fn with_schema(plain: &Refusal, tool: &ToolListing<'_>) -> Refusal {
    let mut why =
        "This conversation had not seen its schema, so here is what slop-mcp shows of it."
            .to_owned();
    if let Some(description) = tool.description.filter(|it| !it.is_empty()) {
        why += &format!("\ndescription: {}", description.text());
    }
    why += &match tool.detail {
        Detail::Full(Some(schema)) => format!("\ninput_schema: {schema}"),
        _ => "\ninput_schema: none is published".into(),
    };
    Refusal::new(
        plain.rule,
        why,
        "Retry now, with the keys that the schema names. No other call is needed.",
    )
}
