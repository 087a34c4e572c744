//! When the slop-mcp in memory answers. As in the real one, servers start one by one, a busy server
//! stalls every `get_metadata`, and a cancellation aborts the start that its request began.

use std::time::Duration;

use serde_json::Value;

use super::world::World;

/// A request that slop-mcp has yet to answer.
pub struct Open {
    request: Value,
    /// The request began the start of its server.
    is_starter: bool,
    /// When the tool will be done, once its server has taken the call.
    done_at: Option<Duration>,
}

impl Open {
    fn meta_tool(&self) -> &str {
        self.request["params"]["name"].as_str().unwrap()
    }

    fn is_reconnect(&self) -> bool {
        self.request["params"]["arguments"]["action"] == "reconnect"
    }

    fn server(&self) -> &str {
        let key = if self.is_reconnect() { "name" } else { "mcp_name" };
        self.request["params"]["arguments"][key].as_str().unwrap_or_default()
    }
}

impl World {
    /// Takes a request or a cancellation. A call whose parameters have `seconds` takes that long.
    pub fn receive(&mut self, message: Value) {
        if let Some(id) = message["params"].get("requestId") {
            for open in self.open.extract_if(.., |open| open.request["id"] == *id) {
                if let Some(server) = self.servers.get_mut(open.server())
                    && open.is_starter
                    && server.ready_at.take().is_some()
                {
                    server.fail(self.now);
                }
            }
            return;
        }
        let mut open = Open { request: message, is_starter: false, done_at: None };
        if let Some(server) = self.servers.get_mut(open.server()) {
            open.is_starter = match open.meta_tool() {
                "execute_tool" => server.is_started_by_a_call(self.now),
                "get_metadata" => server.state == "cached",
                _ => open.is_reconnect(),
            };
            if open.is_starter {
                let is_cut_off = |other: &Open| {
                    other.server() == open.server() && other.meta_tool() == "execute_tool"
                };
                assert!(
                    !open.is_reconnect() || !self.open.iter().any(is_cut_off),
                    "a call was cut off"
                );
                server.begin_start(self.now);
            }
        }
        self.open.push(open);
    }

    /// The next reply that is due by now.
    pub fn next_reply(&mut self) -> Option<Value> {
        self.go_on_starting();
        for at in 0..self.open.len() {
            if self.is_due(at) {
                let open = self.open.remove(at);
                return Some(self.reply_to(&open.request, open.is_reconnect()));
            }
        }
        None
    }

    /// The next time at which a start or a call ends.
    pub fn next_event(&self) -> Option<Duration> {
        let starts = self.servers.values().filter_map(|server| server.ready_at);
        starts.chain(self.open.iter().filter_map(|open| open.done_at)).min()
    }

    fn go_on_starting(&mut self) {
        loop {
            for server in self.servers.values_mut() {
                if server.ready_at.take_if(|time| *time <= self.now).is_some() {
                    server.start(self.now);
                }
            }
            if self.in_turn.as_ref().is_some_and(|name| self.servers[name].ready_at.is_some()) {
                return;
            }
            let mut queued =
                self.servers.iter_mut().filter(|(_, server)| server.state == "configured");
            self.in_turn = None;
            let Some((name, server)) = queued.next() else { return };
            server.begin_start(self.now);
            self.in_turn = Some(name.clone());
        }
    }

    fn is_due(&mut self, at: usize) -> bool {
        let open = &self.open[at];
        let is_starting =
            self.servers.get(open.server()).is_some_and(|server| server.ready_at.is_some());
        let mut running = self.open.iter().filter(|other| other.done_at.is_some());
        match (open.meta_tool(), open.done_at) {
            (_, Some(done_at)) => done_at <= self.now,
            ("get_metadata", _) => !(open.is_starter && is_starting) && running.next().is_none(),
            ("execute_tool", _)
                if is_starting || running.any(|other| other.server() == open.server()) =>
            {
                false
            }
            ("execute_tool", _) => {
                let seconds = open.request["params"]["arguments"]["parameters"]["seconds"].as_u64();
                self.open[at].done_at = Some(self.now + Duration::from_secs(seconds.unwrap_or(0)));
                self.is_due(at)
            }
            _ => !(open.is_starter && is_starting),
        }
    }
}
