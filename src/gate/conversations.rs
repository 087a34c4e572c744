//! Which conversation a call belongs to. Hosts keep one process across many.

use std::collections::VecDeque;

use super::ledger::Ledger;
use crate::text;
use crate::wire::json::{Json, Object};

/// The unlisted tool through which Claude Code's hooks report conversations.
pub const CONVERSATION_TOOL: &str = "guard_conversation";

const MAX_CONVERSATIONS: usize = 256;
const MAX_TIES: usize = 1024;

#[derive(Clone, PartialEq, Eq)]
enum Key {
    Process,
    /// Codex's, which changes at each compaction.
    Window(String),
    /// Claude Code's. The main agent has no name.
    Agent {
        session: String,
        agent: String,
    },
}

pub struct Conversation {
    /// Names it in the audit, and is never used again.
    pub number: u64,
    pub ledger: Ledger,
    /// It has asked for a discovery, so there is something to lose in dropping it.
    pub asked: bool,
    /// `None` once it has ended. It is kept only so that a refusal can say what was forgotten.
    key: Option<Key>,
    used: u64,
}

#[derive(Default)]
pub struct Conversations {
    all: Vec<Conversation>,
    /// The agent behind each tool use that a hook has announced.
    ties: VecDeque<(String, Key)>,
    started: u64,
    now: u64,
}

impl Conversations {
    /// The position of the conversation that a call with this `_meta` is in, which may be new.
    pub fn enter(&mut self, meta: Json<'_>) -> usize {
        let tied = || {
            let id = field(meta.get("claudecode/toolUseId"))?;
            self.ties.iter().rev().find(|(tied, _)| *tied == id).map(|(_, key)| key.clone())
        };
        let key = Some(
            field(meta.get("windowId")).map(Key::Window).or_else(tied).unwrap_or(Key::Process),
        );
        let at = self.all.iter().position(|it| it.key == key).unwrap_or_else(|| self.start(key));
        self.now += 1;
        self.all[at].used = self.now;
        at
    }

    fn start(&mut self, key: Option<Key>) -> usize {
        if self.all.len() == MAX_CONVERSATIONS {
            let worth = |(_, it): &(usize, &Conversation)| (it.key.is_some() && it.asked, it.used);
            if let Some((at, _)) = self.all.iter().enumerate().min_by_key(worth) {
                self.all.swap_remove(at);
            }
        }
        self.started += 1;
        self.all.push(Conversation {
            number: self.started,
            ledger: Ledger::default(),
            asked: false,
            key,
            used: 0,
        });
        self.all.len() - 1
    }

    pub fn all(&self) -> &[Conversation] {
        &self.all
    }

    pub fn all_mut(&mut self) -> &mut [Conversation] {
        &mut self.all
    }

    /// The position of a conversation that has not ended.
    pub fn find(&self, number: u64) -> Option<usize> {
        self.all.iter().position(|it| it.number == number && it.key.is_some())
    }

    /// Takes a call of [`CONVERSATION_TOOL`], and returns whether it ended a conversation.
    pub fn on_hook(&mut self, arguments: &Object<'_>) -> bool {
        let [event, source, session, agent] = ["event", "source", "session_id", "agent_id"]
            .map(|key| field(arguments.get(key)).unwrap_or_default());
        if event == "PreToolUse"
            && let Some(id) = field(arguments.get("tool_use_id"))
        {
            if self.ties.len() == MAX_TIES {
                self.ties.pop_front();
            }
            self.ties.push_back((id, Key::Agent { session, agent }));
            return false;
        }
        // A subagent keeps its context while the main agent is compacted.
        let ends = |key: &mut Key| match key {
            Key::Process => agent.is_empty(),
            Key::Window(_) => false,
            Key::Agent { session: its_session, agent: its_agent } => {
                *its_session == session && (*its_agent == agent || source == "clear")
            }
        };
        event == "SessionStart"
            && self.all.iter_mut().filter_map(|it| it.key.take_if(ends)).count() > 0
    }
}

/// A host leaves a placeholder that it has no value for empty, or as it stands.
fn field(value: Option<Json<'_>>) -> Option<String> {
    let value = value?.string().filter(|value| !value.is_empty() && !value.starts_with("${"))?;
    Some(text::clip(&value, 256).into_owned())
}
