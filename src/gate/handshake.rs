//! The handshake, in which the host and the child name themselves. The guard writes a `hello`
//! record of it, and may add the text of the `announce` setting to the child's reply.

use super::input::child_frame::Reply;
use super::interface::Effect;
use super::record::{Hello, Record};
use super::requests::Purpose;
use super::{Gate, announcement};
use crate::wire::json::Object;
use crate::wire::protocol::Host;

impl Gate {
    /// Notes a request other than a tool call, and returns what the gate has to do with its reply.
    pub(super) fn on_request(&mut self, method: &str, params: &Object<'_>) -> Purpose {
        let host = self.handshake.on_request(method, params);
        host.map_or(Purpose::PassThrough, |host| Purpose::Handshake(host.into()))
    }

    /// Records the handshake, and returns the effect that passes its reply on.
    pub(super) fn on_handshake_reply(&mut self, host: Host, reply: &Reply<'_>) -> Effect {
        // A JSON-RPC error has no `body`. It passes unchanged and is not recorded, since the host
        // may try again, as with `initialize` after the newer `server/discover` has failed.
        let Some(body) = &reply.body else { return Effect::Forward };
        let child_version = self.handshake.on_result(body.result);
        self.record_hello(host, child_version);
        if !self.settings.announce {
            return Effect::Forward;
        }
        announcement::added_to(body.frame, body.result, self.settings.discovery)
            .map_or(Effect::Forward, Effect::ToHost)
    }

    pub(super) fn record_hello(&mut self, host: Host, child_version: Option<String>) {
        self.record(Record::Hello(Hello {
            host: host.name.map(Into::into),
            host_version: host.version.map(Into::into),
            slop_mcp: child_version.map(Into::into),
            ..Hello::default()
        }));
    }
}
