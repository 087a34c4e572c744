//! The host's requests that the child has yet to answer.

use std::collections::HashMap;
use std::collections::hash_map::Entry;
use std::time::Instant;

use super::held::PendingCall;
use super::ids::{ConversationId, Tick};
use super::record::Via;
use crate::slop::Target;
use crate::slop::discovery::{Query, State};
use crate::slop::suggestion::Suggestion;
use crate::wire::id::{Id, IdKey};
use crate::wire::protocol::Host;

/// With this many requests open, the older half is no longer tracked. Their replies still reach the
/// host, but the gate learns nothing from them.
pub const MAX_OPEN: usize = 16_384;
const MAX_ID_BYTES: usize = 1024;

pub struct Request {
    pub id: Id,
    pub purpose: Purpose,
    serial: u64,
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
        in_review: Option<Box<PendingCall>>,
    },
    Discover(Box<DiscoveryRequest>),
    /// The request changes a server. `server` is `_custom` if it changes the custom tools.
    Change {
        server: String,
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
    /// The open requests by id. A host may use an id twice, so each value holds the oldest request
    /// with that id, and then the later ones in order.
    by_id: HashMap<IdKey, (Request, Vec<Request>)>,
    count: usize,
    /// How many open requests have a reply that the gate has to read whole.
    needing_whole: usize,
    last_serial: u64,
}

impl Purpose {
    pub fn needs_whole_reply(&self) -> bool {
        matches!(
            self,
            Self::Handshake(_) | Self::Discover(_) | Self::Change { discovery: Some(_), .. }
        )
    }

    /// Makes the gate learn nothing from the reply. Two replies with the same id cannot be told
    /// apart, so a tool's output could otherwise be taken for a discovery reply.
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
        self.count == 0
    }

    pub fn any_needs_whole_reply(&self) -> bool {
        self.needing_whole > 0
    }

    pub fn needs_whole_reply(&self, id: &Id) -> bool {
        self.any_needs_whole_reply()
            && self
                .by_id
                .get(&id.key())
                .is_some_and(|(oldest, _)| oldest.purpose.needs_whole_reply())
    }

    pub fn is_changing(&self, name: &str) -> bool {
        self.purposes()
            .any(|purpose| matches!(purpose, Purpose::Change { server, .. } if server == name))
    }

    /// Whether an open request makes slop-mcp start the server, which is in `state`.
    pub fn any_would_start(&self, name: &str, state: State) -> bool {
        self.purposes().any(|purpose| match purpose {
            Purpose::Run { target: Some(target), .. } => target.server == name,
            Purpose::Discover(discovery) if state == State::Cached => matches!(
                &discovery.query.suggestion,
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
        let requests = self.by_id.values().flat_map(|(oldest, later)| later.iter().chain([oldest]));
        requests.map(|request| &request.purpose)
    }

    pub fn open(&mut self, id: Id, purpose: Purpose) {
        if id.text().len() > MAX_ID_BYTES {
            return;
        }
        if self.count == MAX_OPEN {
            for request in self.drain().into_iter().skip(MAX_OPEN / 2) {
                self.insert(request);
            }
        }
        self.last_serial += 1;
        self.insert(Request { id, purpose, serial: self.last_serial });
    }

    fn insert(&mut self, mut request: Request) {
        self.count += 1;
        match self.by_id.entry(request.id.key()) {
            Entry::Vacant(entry) => {
                self.needing_whole += usize::from(request.purpose.needs_whole_reply());
                entry.insert((request, Vec::new()));
            }
            Entry::Occupied(entry) => {
                let (oldest, later) = entry.into_mut();
                self.needing_whole -= usize::from(oldest.purpose.needs_whole_reply());
                oldest.purpose.distrust_reply();
                request.purpose.distrust_reply();
                later.push(request);
            }
        }
    }

    pub fn close(&mut self, id: &Id) -> Option<Request> {
        let (key, (oldest, mut later)) = self.by_id.remove_entry(&id.key())?;
        if !later.is_empty() {
            self.by_id.insert(key, (later.remove(0), later));
        }
        self.count -= 1;
        self.needing_whole -= usize::from(oldest.purpose.needs_whole_reply());
        Some(oldest)
    }

    /// Closes every request, and returns them oldest first.
    pub fn drain(&mut self) -> Vec<Request> {
        let sharing =
            self.by_id.drain().map(|(_, (oldest, later))| later.into_iter().chain([oldest]));
        let mut all: Vec<Request> = sharing.flatten().collect();
        all.sort_unstable_by_key(|request| request.serial);
        (self.count, self.needing_whole) = (0, 0);
        all
    }
}
