//! What `initialize` and its reply settle: who is on either side, and what each can take.

use super::door::Effect;
use super::event::{Event, Party};
use super::input::child_frame::Reply;
use super::requests::Purpose;
use super::{Gate, announcement};
use crate::text;
use crate::wire::json::{Json, Object};
use crate::wire::protocol::{self, HostTraits};

/// What the two sides have agreed on.
pub struct Terms {
    /// slop-mcp exits on a batch under a protocol version that has none.
    pub has_batches: bool,
    pub host: HostTraits,
}

impl Default for Terms {
    fn default() -> Self {
        Self { has_batches: true, host: HostTraits::default() }
    }
}

impl Gate {
    pub(super) fn on_initialize(&mut self, params: &Object<'_>) -> Purpose {
        // A frame may follow before the reply does, so the request decides until then.
        self.terms.has_batches =
            params.string("protocolVersion").is_some_and(|version| protocol::has_batches(&version));
        self.terms.host = HostTraits::read(params.get("clientInfo"), params.get("capabilities"));
        Purpose::Initialize(Box::new(Party::read(params.get("clientInfo"))))
    }

    /// Returns what is to become of the reply.
    pub(super) fn on_initialized(&mut self, host: Party, reply: &Reply<'_>) -> Effect {
        let Some(body) = &reply.body else { return Effect::Forward };
        if let Some(version) = body.result.get("protocolVersion").and_then(Json::string) {
            self.terms.has_batches = protocol::has_batches(&version);
        }
        self.record(Event::Hello { host, child: Party::read(body.result.get("serverInfo")) });
        if !self.settings.announce {
            return Effect::Forward;
        }
        announcement::added_to(body.frame, body.result, self.settings.discovery)
            .map_or(Effect::Forward, Effect::ToHost)
    }
}

impl Party {
    fn read(info: Option<Json<'_>>) -> Self {
        let field = |key: &str| Some(text::clip(&info?.get(key)?.string()?, 256).into_owned());
        Self { name: field("name"), version: field("version") }
    }
}
