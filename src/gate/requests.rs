//! The host's requests that the child has yet to answer.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Instant;

use itertools::Itertools;

use super::held::PendingCall;
use super::ids::{ConversationId, Tick};
use super::record::Via;
use crate::slop::Target;
use crate::slop::discovery::{Query, State};
use crate::slop::suggestion::Suggestion;
use crate::wire::id::{Id, IdKey};
use crate::wire::protocol::Host;

/// When this many requests are open, the gate stops tracking the older half. Their replies still
/// reach the host, but the gate learns nothing from them.
pub const MAX_OPEN: usize = 16_384;
/// A request with a longer id is not tracked.
const MAX_ID_BYTES: usize = 1024;

pub struct Request {
    pub id: Id,
    pub purpose: Purpose,
}

/// What the gate has to do with a request's reply, besides forwarding it.
pub enum Purpose {
    PassThrough,
    Handshake(Box<Host>),
    Run {
        via: Via,
        target: Option<Target>,
        started: Instant,
        /// The call, if it ran under `observe` and needs a review. The review starts only after the
        /// reply, so that its lookups cannot delay the call.
        to_review: Option<Box<PendingCall>>,
    },
    Discover(Box<DiscoveryRequest>),
    /// The request changes `server`, as a reconnect does. For a change to the custom tools,
    /// `server` is `_custom`.
    Change {
        server: String,
        /// This is set if the reply also shows a tool, as the reply to `define_custom` does.
        discovery: Option<Box<DiscoveryRequest>>,
    },
}

pub struct DiscoveryRequest {
    pub query: Query,
    pub conversation: ConversationId,
    pub asked_at: Tick,
}

#[derive(Default)]
pub struct Requests {
    open: BTreeMap<Key, Request>,
    last_serial: u64,
}

/// A request's id and its serial number. A host may reuse an id, and the serial number keeps such
/// requests apart and sorts them oldest first.
type Key = (IdKey, u64);

fn keys_of(id: &Id) -> RangeInclusive<Key> {
    let id = id.key();
    (id.clone(), 0)..=(id, u64::MAX)
}

impl Purpose {
    fn needs_whole_reply(&self) -> bool {
        matches!(
            self,
            Self::Handshake(_) | Self::Discover(_) | Self::Change { discovery: Some(_), .. }
        )
    }

    /// Stops the gate from reading the reply as a handshake or a discovery. This is done when two
    /// open requests share an id, since a tool's output could then pass for a discovery reply.
    fn distrust_reply(&mut self) {
        match self {
            Self::Handshake(_) | Self::Discover(_) => *self = Self::PassThrough,
            Self::Change { discovery, .. } => *discovery = None,
            Self::PassThrough | Self::Run { .. } => {}
        }
    }
}

impl Requests {
    pub fn is_empty(&self) -> bool {
        self.open.is_empty()
    }

    pub fn any_needs_whole_reply(&self) -> bool {
        self.purposes().any(Purpose::needs_whole_reply)
    }

    pub fn needs_whole_reply(&self, id: &Id) -> bool {
        self.open.range(keys_of(id)).any(|(_, request)| request.purpose.needs_whole_reply())
    }

    pub fn is_changing(&self, name: &str) -> bool {
        self.purposes()
            .any(|purpose| matches!(purpose, Purpose::Change { server, .. } if server == name))
    }

    /// Whether an open request will make slop-mcp start the server `name`, which is in `state`.
    pub fn any_would_start(&self, name: &str, state: State) -> bool {
        self.purposes().any(|purpose| match purpose {
            Purpose::Run { target: Some(target), .. } => target.server == name,
            // A `get_metadata` that names a server starts it only if the server is `Cached`. The
            // query has no field for that name, so it is read from `as_suggestion`.
            Purpose::Discover(discovery) if state == State::Cached => matches!(
                &discovery.query.as_suggestion,
                Some(
                    Suggestion::ListTools(server)
                    | Suggestion::ShowServer(server)
                    | Suggestion::Show(Target { server, .. })
                ) if server == name
            ),
            _ => false,
        })
    }

    fn purposes(&self) -> impl Iterator<Item = &Purpose> {
        self.open.values().map(|request| &request.purpose)
    }

    pub fn open(&mut self, id: Id, mut purpose: Purpose) {
        if id.text().len() > MAX_ID_BYTES {
            return;
        }
        if self.open.len() == MAX_OPEN {
            let serials = self.open.keys().map(|(_, serial)| *serial);
            let middle = serials.sorted().nth(MAX_OPEN / 2).unwrap_or_default();
            self.open.retain(|(_, serial), _| *serial >= middle);
        }
        if let Some((_, oldest)) = self.open.range_mut(keys_of(&id)).next() {
            oldest.purpose.distrust_reply();
            purpose.distrust_reply();
        }
        self.last_serial += 1;
        self.open.insert((id.key(), self.last_serial), Request { id, purpose });
    }

    /// Closes the oldest request that has this id.
    pub fn close(&mut self, id: &Id) -> Option<Request> {
        let (oldest, _) = self.open.range(keys_of(id)).next()?;
        self.open.remove(&oldest.clone())
    }

    /// Closes every request, and returns them oldest first.
    pub fn drain(&mut self) -> impl Iterator<Item = Request> + use<> {
        let open = std::mem::take(&mut self.open).into_iter();
        open.sorted_by_key(|((_, serial), _)| *serial).map(|(_, request)| request)
    }
}
