//! Which conversation a call belongs to. A host keeps one guard running across many conversations.

use std::collections::VecDeque;

use super::attempts::Attempts;
use super::ledger::Ledger;
use crate::gate::ids::ConversationId;
use crate::text;
use crate::wire::json::{Json, Object};

/// The guard's own tool, which Claude Code's hooks call to report which conversation is active or
/// has ended. It is left out of `tools/list`, so the model does not see it.
pub const CONVERSATION_TOOL: &str = "guard_conversation";

/// The `_meta` keys that name the host's session. Codex sends the first two, and VS Code the third.
const SESSION_KEYS: [&str; 3] = ["sessionId", "threadId", "vscode.conversationId"];

const MAX_CONVERSATIONS: usize = 256;
const MAX_TOOL_USES: usize = 1024;

/// What a call's `_meta` says about the conversation that the call belongs to.
pub struct Origin {
    clue: Clue,
    /// The host's own id for its session. It is used only in audit records.
    session: Option<String>,
}

/// The part of a call's `_meta` that identifies its conversation.
enum Clue {
    /// An id that the host sends with each call. Codex sends the id of its context window, which
    /// changes at a compaction. VS Code sends its chat id, which does not change.
    Window(String),
    /// The id that Claude Code gives each tool call. Just before the call, the conversation hook
    /// reports which agent that id belongs to.
    ToolUse(String),
    Unknown,
}

/// What a host's hook reports, most often by a call of [`CONVERSATION_TOOL`].
pub enum ConversationEvent {
    ToolUse {
        id: String,
        agent: Agent,
    },
    Compacted(Agent),
    Cleared(Agent),
    /// The reset hook has reported `/clear` or a compaction, without saying in which conversation,
    /// so all conversations end. Claude Code's agents are spared, because `Cleared` and `Compacted`
    /// say which of them is affected.
    Reset,
    Other,
}

/// One of Claude Code's agents.
#[derive(Clone, PartialEq, Eq)]
pub struct Agent {
    session: Option<String>,
    /// The subagent's id, or `None` for the main agent.
    subagent: Option<String>,
}

#[derive(Clone, PartialEq, Eq)]
enum Key {
    /// The conversation shared by all calls that the host gives no way to tell apart.
    Shared,
    Window(String),
    Agent(Agent),
}

#[derive(Default)]
pub struct Conversation {
    pub ledger: Ledger,
    pub attempts: Attempts,
    /// Whether the conversation has made a discovery request or been shown a schema. If not, it is
    /// among the first to be evicted when there are too many conversations.
    pub has_discovered: bool,
    id: ConversationId,
    /// The key is `None` once the conversation has ended. The conversation is still kept, so that a
    /// refusal can say that an earlier one saw the schema.
    key: Option<Key>,
    last_used: u64,
}

#[derive(Default)]
pub struct Conversations {
    all: Vec<Conversation>,
    agent_by_tool_use: VecDeque<(String, Agent)>,
    last_id: ConversationId,
    calls: u64,
    /// An empty stand-in for an evicted conversation, so that its held calls can still be judged.
    stand_in: Conversation,
}

impl Conversations {
    /// Returns the conversation that a call belongs to, and starts it if it is new.
    pub fn enter(&mut self, origin: &Origin) -> ConversationId {
        let key = Some(match &origin.clue {
            Clue::Window(window) => Key::Window(window.clone()),
            Clue::ToolUse(id) => self.agent_of(id).cloned().map_or(Key::Shared, Key::Agent),
            Clue::Unknown => Key::Shared,
        });
        let known = self.all.iter().position(|conversation| conversation.key == key);
        let at = known.unwrap_or_else(|| self.start(key));
        self.calls += 1;
        self.all[at].last_used = self.calls;
        self.all[at].id
    }

    /// The host's id of the session that a call is in. Claude Code sends that id to the
    /// conversation hook, and not with the call.
    pub fn session(&self, origin: &Origin) -> Option<String> {
        match &origin.clue {
            Clue::ToolUse(id) => self.agent_of(id)?.session.clone(),
            Clue::Window(_) | Clue::Unknown => origin.session.clone(),
        }
    }

    fn agent_of(&self, tool_use: &str) -> Option<&Agent> {
        self.agent_by_tool_use.iter().rfind(|(id, _)| id == tool_use).map(|(_, agent)| agent)
    }

    fn start(&mut self, key: Option<Key>) -> usize {
        if self.all.len() == MAX_CONVERSATIONS {
            let worth = |at: &usize| {
                let Conversation { key, has_discovered, last_used, .. } = &self.all[*at];
                (key.is_some() && *has_discovered, *last_used)
            };
            if let Some(at) = (0..MAX_CONVERSATIONS).min_by_key(worth) {
                self.all.swap_remove(at);
            }
        }
        self.last_id.0 += 1;
        self.all.push(Conversation { id: self.last_id, key, ..Conversation::default() });
        self.all.len() - 1
    }

    pub fn get(&self, id: ConversationId) -> &Conversation {
        self.all.iter().find(|conversation| conversation.id == id).unwrap_or(&self.stand_in)
    }

    /// Returns the conversation, unless it has ended or been evicted.
    pub fn live(&mut self, id: ConversationId) -> Option<&mut Conversation> {
        self.all.iter_mut().find(|conversation| conversation.id == id && conversation.key.is_some())
    }

    pub fn ledgers(&self) -> impl Iterator<Item = &Ledger> {
        self.all.iter().map(|conversation| &conversation.ledger)
    }

    pub fn ledgers_mut(&mut self) -> impl Iterator<Item = &mut Ledger> {
        self.all.iter_mut().map(|conversation| &mut conversation.ledger)
    }

    /// Applies a hook's event, and returns whether the event ended a conversation.
    pub fn on_event(&mut self, event: &ConversationEvent) -> bool {
        // A call that the hook did not report goes to the shared conversation. It may be the main
        // agent's, so clearing or compacting the main agent ends the shared conversation too.
        let ends_shared_conversation =
            |key: &Key, agent: &Agent| *key == Key::Shared && agent.subagent.is_none();
        match event {
            ConversationEvent::ToolUse { id, agent } => {
                if self.agent_by_tool_use.len() == MAX_TOOL_USES {
                    self.agent_by_tool_use.pop_front();
                }
                self.agent_by_tool_use.push_back((id.clone(), agent.clone()));
                false
            }
            // End the compacted agent's conversation, but not those of its subagents, which keep
            // their context.
            ConversationEvent::Compacted(agent) => self.end(|key| {
                ends_shared_conversation(key, agent)
                    || matches!(key, Key::Agent(own) if own == agent)
            }),
            ConversationEvent::Cleared(agent) => self.end(|key| {
                ends_shared_conversation(key, agent)
                    || matches!(key, Key::Agent(own) if own.session == agent.session)
            }),
            ConversationEvent::Reset => self.end(|key| !matches!(key, Key::Agent(_))),
            ConversationEvent::Other => false,
        }
    }

    fn end(&mut self, is_ended: impl Fn(&Key) -> bool) -> bool {
        let keys = self.all.iter_mut().map(|conversation| &mut conversation.key);
        keys.filter_map(|key| key.take_if(|key| is_ended(key))).count() > 0
    }
}

impl Origin {
    pub fn read(meta: Json<'_>) -> Self {
        if meta.is_empty() {
            return Self { clue: Clue::Unknown, session: None };
        }
        let first_of = |keys: &[&str]| keys.iter().find_map(|key| field(meta.get(key)));
        let window = first_of(&["windowId", "vscode.conversationId"]).map(Clue::Window);
        let tool_use = || first_of(&["claudecode/toolUseId"]).map(Clue::ToolUse);
        let session = first_of(&SESSION_KEYS);
        Self { clue: window.or_else(tool_use).unwrap_or(Clue::Unknown), session }
    }
}

impl ConversationEvent {
    pub fn read(arguments: &Object<'_>) -> Self {
        let [event, source, tool_use, session, subagent] =
            ["event", "source", "tool_use_id", "session_id", "agent_id"]
                .map(|key| field(arguments.get(key)));
        let agent = Agent { session, subagent };
        match (event.as_deref(), source.as_deref(), tool_use) {
            (Some("PreToolUse"), _, Some(id)) => Self::ToolUse { id, agent },
            (Some("SessionStart"), Some("clear"), _) => Self::Cleared(agent),
            (Some("SessionStart"), ..) => Self::Compacted(agent),
            _ => Self::Other,
        }
    }
}

/// Reads a string field from a host, and treats an empty one as absent. A hook's fields are filled
/// in from placeholders such as `${agent_id}`, so a leftover placeholder counts as absent too.
fn field(value: Option<Json<'_>>) -> Option<String> {
    let value = value?.string().filter(|value| !value.is_empty() && !value.starts_with("${"))?;
    Some(text::clip(&value, 256).into_owned())
}
