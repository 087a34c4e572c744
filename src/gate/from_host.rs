//! What becomes of a frame from the host.

use serde_json::json;

use super::Gate;
use super::held::PendingCall;
use super::ids::HostPosition;
use super::input::call::{Intent, ToolCall};
use super::input::host_frame::{HostFrame, Unreadable};
use super::interface::Effect;
use super::memory::conversations::ConversationEvent;
use super::record::{Outcome, Record, Scope, Side};
use crate::wire::compose;
use crate::wire::id::Id;
use crate::wire::message::{FrameError, Message};

impl Gate {
    pub(super) fn on_host_frame(&mut self, frame: HostFrame<'_>, position: HostPosition) {
        match frame {
            HostFrame::ToolCall(call) => self.on_tool_call(call, position),
            HostFrame::Message(message) => self.on_message(&message),
            HostFrame::Batch { messages, bytes } => self.on_batch(messages, bytes),
            HostFrame::Unreadable(frame) => self.drop_frame(frame),
        }
    }

    fn on_tool_call(&mut self, call: ToolCall, position: HostPosition) {
        if let Some(host) = self.handshake.host_if_first_stateless_call(&call.protocol) {
            self.record_hello(host, None);
        }
        let Intent::HookEvent(event) = &call.intent else {
            let conversation = self.conversations.enter(&call.origin);
            let pending =
                PendingCall::new(call, conversation, position, self.held.next_ticket(), self.now);
            return self.on_new_call(pending);
        };
        self.on_conversation_event(event);
        if let Some(id) = &call.id {
            self.emit(Effect::ToHost(compose::result(id, &call.protocol, json!({"content": []}))));
        }
    }

    pub(super) fn on_conversation_event(&mut self, event: &ConversationEvent) {
        let has_ended_conversation = self.conversations.on_event(event);
        if has_ended_conversation {
            self.record(Record::Forgot { scope: Scope::Conversation, server: None, tool: None });
        }
    }

    fn on_batch(&mut self, messages: Vec<Message<'_>>, bytes: usize) {
        let mut answered = messages.iter().filter_map(Message::answered_id);
        let error = if self.handshake.forbids_batches {
            FrameError::NoBatches
        } else if answered.any(|id| self.own_ids.contains(id)) {
            FrameError::BatchedAnswer
        } else {
            for message in &messages {
                self.track(message);
            }
            return self.emit(Effect::Forward);
        };
        let requests = messages.into_iter().filter(|message| message.method.is_some());
        self.drop_frame(Unreadable::batch(error, requests.filter_map(|message| message.id), bytes));
    }

    fn on_message(&mut self, message: &Message<'_>) {
        if let Some(id) = message.answered_id().filter(|id| self.own_ids.contains(id)) {
            return self.on_answer(id, message.result);
        }
        let was_held = message.cancelled_id().is_some_and(|id| self.held.find(&id).is_some());
        self.track(message);
        // A held call never reached slop-mcp, so its cancellation is not forwarded either.
        if !was_held {
            self.emit(Effect::Forward);
        }
    }

    fn track(&mut self, message: &Message<'_>) {
        if let Some(id) = message.cancelled_id() {
            self.cancel(&id);
        }
        if let (Some(id), Some(method)) = (&message.id, &message.method) {
            let purpose = self.on_request(method, &message.params);
            self.requests.open(id.clone(), purpose);
        }
    }

    fn cancel(&mut self, id: &Id) {
        if let Some(pending) = self.held.find(id).and_then(|ticket| self.held.take(ticket)) {
            self.withdraw_question(&pending);
        } else if let Some(request) = self.requests.close(id) {
            self.record_end(request, Outcome::Cancelled);
        }
    }

    fn drop_frame(&mut self, Unreadable { error, bytes, reply }: Unreadable) {
        self.record(Record::dropped(Side::Host, error, bytes));
        self.effects.extend(reply.map(Effect::ToHost));
    }
}
