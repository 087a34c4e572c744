//! The host's requests that the child has yet to answer.

use std::collections::HashMap;
use std::time::Instant;

use super::event::Via;
use super::ids::ConversationId;
use super::refusal::Refusal;
use crate::slop::Target;
use crate::slop::discovery::Query;
use crate::wire::id::{Id, IdKey};
use crate::wire::protocol::Protocol;

/// Past this the older half is no longer tracked. Their replies still pass, and teach nothing.
const MAX_OPEN: usize = 16_384;
/// `--assist` stops here, since a request that it rewrote can never go untracked.
const MAX_OPEN_TO_ASSIST: usize = 1024;
const MAX_ID_BYTES: usize = 1024;
/// A reply that this many changes of servers have overtaken teaches nothing.
const MAX_OUTDATED: usize = 16;

pub struct Request {
    pub id: Id,
    pub purpose: Purpose,
    serial: u64,
}

pub enum Purpose {
    PassThrough,
    Run { via: Via, target: Option<Target>, started: Instant },
    Discover(Box<Discovery>),
}

pub struct Discovery {
    pub query: Query,
    pub conversation: ConversationId,
    /// Servers that changed since the request, of which the reply says nothing current.
    pub outdated: Vec<String>,
    /// The reply is not to be learned from at all.
    pub void: bool,
    pub assist: Option<Assist>,
}

/// A refused call that went on as its own discovery, and is still to be answered.
pub struct Assist {
    pub target: Target,
    pub refusal: Refusal,
    pub protocol: Protocol,
}

#[derive(Default)]
pub struct Requests {
    /// Oldest first, where a host has used one id twice.
    by_id: HashMap<IdKey, Vec<Request>>,
    open: usize,
    discoveries: usize,
    serial: u64,
}

impl Purpose {
    pub fn discover(query: Query, conversation: ConversationId, assist: Option<Assist>) -> Self {
        Self::Discover(Box::new(Discovery {
            query,
            conversation,
            outdated: Vec::new(),
            void: false,
            assist,
        }))
    }
}

impl Request {
    pub fn discovery(&self) -> Option<&Discovery> {
        if let Purpose::Discover(discovery) = &self.purpose { Some(discovery) } else { None }
    }

    fn discovery_mut(&mut self) -> Option<&mut Discovery> {
        if let Purpose::Discover(discovery) = &mut self.purpose { Some(discovery) } else { None }
    }

    pub fn is_assist(&self) -> bool {
        self.discovery().is_some_and(|it| it.assist.is_some())
    }
}

impl Requests {
    pub fn is_empty(&self) -> bool {
        self.open == 0
    }

    pub fn has_discovery(&self) -> bool {
        self.discoveries > 0
    }

    pub fn can_assist(&self, id: &Id) -> bool {
        self.open < MAX_OPEN_TO_ASSIST && id.text().len() <= MAX_ID_BYTES && self.get(id).is_none()
    }

    pub fn get(&self, id: &Id) -> Option<&Request> {
        self.by_id.get(&id.key())?.first()
    }

    pub fn open(&mut self, id: Id, purpose: Purpose) {
        if id.text().len() > MAX_ID_BYTES {
            return;
        }
        if self.open == MAX_OPEN {
            let requests = self.drain().into_iter().enumerate();
            let kept = requests.filter(|(at, request)| *at >= MAX_OPEN / 2 || request.is_assist());
            kept.for_each(|(_, request)| self.insert(request));
        }
        self.serial += 1;
        self.insert(Request { id, purpose, serial: self.serial });
    }

    fn insert(&mut self, mut request: Request) {
        self.open += 1;
        self.discoveries += usize::from(request.discovery().is_some());
        let sharing = self.by_id.entry(request.id.key()).or_insert_with(|| Vec::with_capacity(1));
        // Replies under one id cannot be told apart, so a tool's output could pose as discovery.
        if let Some(earlier) = sharing.last_mut() {
            [earlier, &mut request]
                .into_iter()
                .filter_map(Request::discovery_mut)
                .for_each(|it| it.void = true);
        }
        sharing.push(request);
    }

    pub fn close(&mut self, id: &Id) -> Option<Request> {
        let (key, mut sharing) = self.by_id.remove_entry(&id.key())?;
        let request = sharing.remove(0);
        if !sharing.is_empty() {
            self.by_id.insert(key, sharing);
        }
        self.open -= 1;
        self.discoveries -= usize::from(request.discovery().is_some());
        Some(request)
    }

    /// Closes a cancelled request. One that `--assist` rewrote stays, so that its reply is caught.
    pub fn cancel(&mut self, id: &Id) -> Option<Request> {
        match self.by_id.get_mut(&id.key())?.first_mut()?.discovery_mut() {
            Some(discovery) if discovery.assist.is_some() => {
                discovery.void = true;
                None
            }
            _ => self.close(id),
        }
    }

    pub fn outdate(&mut self, server: &str) {
        for discovery in self.by_id.values_mut().flatten().filter_map(Request::discovery_mut) {
            if discovery.outdated.len() == MAX_OUTDATED {
                discovery.void = true;
            } else if !discovery.outdated.iter().any(|it| it == server) {
                discovery.outdated.push(server.into());
            }
        }
    }

    /// Closes every request, and returns them oldest first.
    pub fn drain(&mut self) -> Vec<Request> {
        let mut all: Vec<Request> = self.by_id.drain().flat_map(|(_, sharing)| sharing).collect();
        all.sort_unstable_by_key(|request| request.serial);
        (self.open, self.discoveries) = (0, 0);
        all
    }
}
