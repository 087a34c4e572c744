//! What becomes of a frame from the child.

use jsonrpsee_types::ErrorCode;

use super::input::child_frame::{ChildFrame, Need, Reply};
use super::interface::Effect;
use super::record::{CallResult, Outcome, Record, Side, server_and_tool};
use super::requests::{Purpose, Request};
use super::{Gate, Phase};
use crate::wire::compose;
use crate::wire::peek::{Peek, Role};

impl Gate {
    /// How much of a frame the relay has to read before handing the frame to the gate. `peek` is
    /// what the frame's first bytes show.
    pub fn need(&self, peek: &Peek) -> Need {
        match (&peek.id, peek.role) {
            // The child numbers its own requests, so this id may equal that of an open request from
            // the host. The frame is not a reply, so its id is ignored.
            (_, Some(Role::RequestOrNotification)) => Need::HeadAndTail,
            (Some(id), Some(_)) if self.own_ids.contains(id) => Need::WholeForGuard,
            (Some(id), Some(_)) if self.requests.needs_whole_reply(id) => Need::Whole,
            (Some(_), Some(_)) => Need::HeadAndTail,
            // The first bytes lack the id or the role, so the frame could be the reply to any open
            // request. It is read whole if any of those replies has to be.
            _ if self.requests.any_needs_whole_reply() || self.lookups.expects_replies() => {
                Need::Whole
            }
            _ => Need::HeadAndTail,
        }
    }

    pub(super) fn on_child_frame(&mut self, frame: ChildFrame<'_>) {
        match frame {
            // A frame that arrives after the child has ended is dropped. Each open request got an
            // error at that time, and must not get a second answer.
            _ if matches!(self.phase, Phase::ChildEnded { .. }) => {}
            ChildFrame::Reply(reply) if self.own_ids.contains(&reply.id) => {
                self.on_lookup_reply(&reply)
            }
            ChildFrame::Reply(reply) => {
                let effect = self.on_reply(&reply);
                self.emit(effect);
            }
            ChildFrame::Batch(replies) => {
                for reply in &replies {
                    self.on_reply(reply);
                }
                self.emit(Effect::Forward);
            }
            ChildFrame::Other => self.emit(Effect::Forward),
            ChildFrame::Noise => self.emit(Effect::ToStderr),
            ChildFrame::Blank => {}
            ChildFrame::Lost { error, bytes } => {
                self.record(Record::dropped(Side::Child, error, bytes));
            }
        }
    }

    /// Sends the host an error for each open request and each held call, since the child is gone.
    pub(super) fn answer_open_requests(&mut self, status: i32) {
        let message = format!("slop-mcp ended (status {status}) before it answered this request");
        let mut ids = Vec::new();
        for request in self.requests.drain() {
            ids.push(request.id.clone());
            self.record_end(request, Outcome::Unanswered);
        }
        for pending in self.held.drain() {
            self.withdraw_question(&pending);
            ids.extend(pending.unanswered_id().cloned());
        }
        for id in ids {
            self.emit(Effect::ToHost(compose::error(
                &id,
                ErrorCode::InternalError,
                &message,
                None,
            )));
        }
    }

    /// Records the outcome of a call that ran a tool or a script, and begins the call's review if
    /// it needs one. Any other request gets no record.
    pub(super) fn record_end(&mut self, request: Request, outcome: Outcome) {
        if let Purpose::Run { via, target, started, to_review } = request.purpose {
            let duration = self.now.saturating_duration_since(started);
            let duration_ms = duration.as_micros() as f64 / 1000.0;
            let (id, (server, tool)) = ((&request.id).into(), target.map(server_and_tool).unzip());
            self.record(Record::Result(CallResult { outcome, server, tool, duration_ms, id, via }));
            if let Some(pending) = to_review {
                self.review(*pending);
            }
        }
    }

    /// Learns from the reply to a host's request. Returns the effect that passes the reply on.
    fn on_reply(&mut self, reply: &Reply<'_>) -> Effect {
        let Some(request) = self.requests.close(&reply.id) else { return Effect::Forward };
        match request.purpose {
            Purpose::PassThrough => {}
            Purpose::Handshake(host) => return self.on_handshake_reply(*host, reply),
            Purpose::Discover(discovery) => return self.on_discovery(&discovery, reply),
            Purpose::Change { server, discovery } => {
                // This is the reply to an action that can change the server's tools, such as
                // `reconnect`. The server's schemas were put in doubt when the action was
                // forwarded. That is repeated now, since a listing fetched meanwhile may still show
                // the old tools.
                self.catalog.doubt(&server);
                if let Some(discovery) = discovery {
                    self.on_discovery(&discovery, reply);
                }
            }
            Purpose::Run { ref target, .. } => {
                if let Some(error) = reply.error_text() {
                    self.on_run_error(target.as_ref(), error);
                }
                self.record_end(request, if reply.failed { Outcome::Error } else { Outcome::Ok });
            }
        }
        Effect::Forward
    }
}
