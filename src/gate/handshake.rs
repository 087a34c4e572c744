//! The handshake, in which the host and the child name themselves. The guard records that as
//! `hello`, and may add its announcement to the result.

use super::door::Effect;
use super::input::child_frame::Reply;
use super::record::{Hello, Record};
use super::requests::Purpose;
use super::{Gate, announcement};
use crate::text;
use crate::wire::json::{Json, Object};
use crate::wire::protocol;

impl Gate {
    /// Returns what the gate will do with the reply to a request that is no tool call.
    pub(super) fn on_request(&mut self, method: &str, params: &Object<'_>) -> Purpose {
        if !self.terms.on_request(method, params) {
            return Purpose::PassThrough;
        }
        Purpose::Handshake(Box::new(Party::read(protocol::client_info(params))))
    }

    /// Returns what is to become of the reply. An error passes unchanged, since hosts try the newer
    /// handshake first and fall back to the older.
    pub(super) fn on_handshake_reply(&mut self, host: Party, reply: &Reply<'_>) -> Effect {
        let Some(body) = &reply.body else { return Effect::Forward };
        self.terms.on_result(body.result);
        let child = Party::read(protocol::server_info(body.result));
        self.record(Record::Hello(Hello {
            host: host.name.map(Into::into),
            host_version: host.version.map(Into::into),
            slop_mcp: child.version.map(Into::into),
            ..Hello::default()
        }));
        if !self.settings.announce {
            return Effect::Forward;
        }
        announcement::added_to(body.frame, body.result, self.settings.discovery)
            .map_or(Effect::Forward, Effect::ToHost)
    }
}

/// The host or the child, as it names itself.
#[derive(Debug)]
pub struct Party {
    name: Option<String>,
    version: Option<String>,
}

impl Party {
    fn read(info: Option<Json<'_>>) -> Self {
        let field = |key: &str| Some(text::clip(&info?.get(key)?.string()?, 256).into_owned());
        Self { name: field("name"), version: field("version") }
    }
}
