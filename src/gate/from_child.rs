//! What becomes of a line from the child.

use std::time::Instant;

use jsonrpsee_types::ErrorCode;

use super::event::{Event, Outcome, Side};
use super::refusal::Refusal;
use super::requests::{Assist, Discovery, Purpose};
use super::{Events, Gate, Moment, advice};
use crate::slop::Target;
use crate::slop::discovery::{self, Detail, Listing, ToolListing};
use crate::wire::json::Json;
use crate::wire::message::FrameError;
use crate::wire::peek::{self, Peek, Role};
use crate::wire::reply;

#[derive(Debug, PartialEq, Eq)]
pub enum Delivery {
    Forward,
    /// Write this to the host instead: the reply was to a request that `--assist` made.
    Replace(String),
    /// The line is no JSON, and belongs on stderr.
    Divert,
    Drop,
}

/// How much of a frame the gate has to see.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interest {
    /// Its ends. It can stream through.
    Ends,
    /// All of it, if it is to teach anything.
    Whole,
    /// All of it, and the host must see none.
    Private,
}

impl Gate {
    pub fn interest(&self, peek: &Peek) -> Interest {
        match (&peek.id, peek.role) {
            _ if !self.requests.has_discovery() => Interest::Ends,
            (_, Some(Role::Call)) => Interest::Ends,
            (Some(id), Some(_)) => match self.requests.get(id) {
                Some(request) if request.is_assist() => Interest::Private,
                Some(request) if request.discovery().is_some() => Interest::Whole,
                _ => Interest::Ends,
            },
            _ => Interest::Whole,
        }
    }

    /// Takes a whole line, and what [`Peek::at`] saw of it.
    pub fn on_child_line(
        &mut self,
        line: &[u8],
        peek: &Peek,
        moment: Moment,
        events: &mut Events,
    ) -> Delivery {
        let ended = line.ends_with(b"\n");
        if !ended || peek.id.is_none() || peek.role.is_none() {
            let text = String::from_utf8_lossy(line);
            let Some(json) = Json::parse(&text) else {
                // What is left of a message may hold a tool's output, which stderr must not.
                if !ended && peek.role.is_some() {
                    events.push(Event::Dropped {
                        from: Side::Child,
                        error: FrameError::Torn,
                        bytes: line.len(),
                    });
                    return Delivery::Drop;
                }
                return if text.trim_ascii().is_empty() {
                    Delivery::Drop
                } else {
                    Delivery::Divert
                };
            };
            for item in json.array().unwrap_or_default() {
                self.settle(
                    &Peek::at(item.text().as_bytes()),
                    item.text().as_bytes(),
                    false,
                    moment,
                    events,
                );
            }
        }
        self.settle(peek, line, true, moment, events).map_or(Delivery::Forward, Delivery::Replace)
    }

    /// Takes the ends of a frame that was not held. For a private one, returns what replaces it.
    pub fn on_child_ends(
        &mut self,
        peek: &Peek,
        tail: &[u8],
        moment: Moment,
        events: &mut Events,
    ) -> Option<String> {
        self.settle(peek, tail, false, moment, events)
    }

    /// The child is gone. Returns an error for each request that it left open.
    pub fn on_child_exit(&mut self, how: &str, now: Instant, events: &mut Events) -> Vec<String> {
        let message = format!("slop-mcp ended ({how}) before it answered this request");
        let mut errors = Vec::new();
        for request in self.requests.drain() {
            errors.push(reply::error(&request.id, ErrorCode::InternalError, &message, None));
            events.extend(request.ended(Outcome::Unanswered, now));
        }
        errors
    }

    fn settle(
        &mut self,
        peek: &Peek,
        bytes: &[u8],
        whole: bool,
        moment: Moment,
        events: &mut Events,
    ) -> Option<String> {
        let request = self.requests.close(peek.id.as_ref().filter(|_| peek.is_reply())?)?;
        let Purpose::Discover(discovery) = &request.purpose else {
            let failed = peek.role == Some(Role::Error) || peek::ends_as_error(bytes);
            events.extend(
                request.ended(if failed { Outcome::Error } else { Outcome::Ok }, moment.time),
            );
            return None;
        };
        let text = (whole && !discovery.void).then(|| discovery::result_text(bytes)).flatten();
        let listing = text.as_deref().and_then(|text| discovery.query.read(text));
        let learned = listing.and_then(|listing| self.learn(discovery, listing, moment, events));
        let Assist { target, refusal, style } = discovery.assist.as_ref()?;
        let refusal = match learned {
            Some((at, listing)) => match shown_tool(&listing, target) {
                Some(tool) => with_schema(refusal, tool),
                None => advice::unverified(&self.conversations.all()[at].ledger, target, true),
            },
            None => refusal.clone(),
        };
        Some(refusal.reply(&target.to_string(), &request.id, *style))
    }

    /// Returns the conversation's position, and as much of the listing as was still current.
    fn learn<'a>(
        &mut self,
        discovery: &Discovery,
        mut listing: Listing<'a>,
        moment: Moment,
        events: &mut Events,
    ) -> Option<(usize, Listing<'a>)> {
        let at = self.conversations.find(discovery.conversation)?;
        let ledger = &mut self.conversations.all_mut()[at].ledger;
        let is_current = |server: &str| discovery.outdated.iter().all(|it| it != server);
        listing.complete &= discovery.outdated.is_empty();
        listing.servers.retain(|server| is_current(&server.name));
        ledger.learn(&listing, moment.host_bytes);
        if let Some(step) =
            discovery.query.step.as_ref().filter(|step| step.server().is_none_or(is_current))
        {
            ledger.note_tried(step.clone());
        }
        events.push(Event::Learned {
            conversation: discovery.conversation,
            servers: listing.servers.chunk_by(|a, b| a.name == b.name).count(),
            tools: listing.tools().count(),
            schemas: listing
                .tools()
                .filter(|(_, tool)| matches!(tool.detail, Detail::Full(_)))
                .count(),
        });
        Some((at, listing))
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
