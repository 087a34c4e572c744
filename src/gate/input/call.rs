//! A parsed `tools/call`. It borrows nothing, so the gate can hold the call and forward it later.

use bytes::Bytes;

use super::fields;
use super::files::ParsedScript;
use crate::gate::memory::conversations::{CONVERSATION_TOOL, ConversationEvent, Origin};
use crate::gate::refusal::Refusal;
use crate::slop::Target;
use crate::slop::call::{Action, Arguments, MetaCall, ScriptSource};
use crate::slop::discovery::Query;
use crate::slop::script::Script;
use crate::wire::id::Id;
use crate::wire::json::{Json, SharedJson};
use crate::wire::message::Message;
use crate::wire::protocol::{self, Protocol};

pub struct ToolCall {
    /// The frame as the host sent it.
    pub line: Bytes,
    /// The request's id. slop-mcp ignores a call that has none, so such a call gets no reply.
    pub id: Option<Id>,
    pub origin: Origin,
    pub protocol: Protocol,
    /// The call's arguments, to show if the user is asked for approval. For an `execute_tool` this
    /// is `None`, and [`Execution::parameters`] is shown instead.
    pub arguments: Option<SharedJson>,
    /// A question's id and the user's answer, if the call carries them. A stateless host answers a
    /// question by sending the call again with both.
    pub answer: Option<Box<(Id, SharedJson)>>,
    pub intent: Intent,
}

/// What a call asks for.
pub enum Intent {
    Execute(Execution),
    RunScript(Box<ScriptRun>),
    Discover(Query),
    Manage(Box<Action>),
    /// A host's hook reports an event in a conversation, such as that it was cleared. The guard
    /// answers this call itself, so slop-mcp never sees it.
    HookEvent(ConversationEvent),
    Other,
}

/// A call of `execute_tool`.
pub struct Execution {
    pub target: Option<Target>,
    pub parameters: Option<SharedJson>,
    /// The top-level keys that `execute_tool` does not know. slop-mcp drops them, so the tool would
    /// never get them.
    pub stray_keys: Vec<String>,
    /// The refusal for arguments in the wrong form, such as `args` in place of `parameters`.
    pub field_refusal: Option<Box<Refusal>>,
}

/// A call of `run_slop`.
pub struct ScriptRun {
    pub source: ScriptOrPath,
    pub field_refusal: Option<Refusal>,
}

pub enum ScriptOrPath {
    Text(ParsedScript),
    /// The path of a file that has yet to be read.
    File(String),
}

impl ToolCall {
    pub fn read(line: &Bytes, message: Message<'_>) -> Self {
        let name = message.params.string("name").unwrap_or_default();
        let meta = message.params.get("_meta").unwrap_or(Json::EMPTY_OBJECT);
        let intent = if name == CONVERSATION_TOOL {
            Intent::HookEvent(ConversationEvent::read(&message.arguments))
        } else {
            match MetaCall::read(&name, message.arguments) {
                MetaCall::Execute(arguments) => Intent::Execute(Execution::read(line, &arguments)),
                MetaCall::RunScript(arguments) => {
                    Intent::RunScript(ScriptRun::read(&arguments).into())
                }
                MetaCall::Discover(query) => Intent::Discover(query),
                MetaCall::Manage(action) => Intent::Manage(action.into()),
                MetaCall::Other => Intent::Other,
            }
        };
        let arguments =
            message.params.get("arguments").filter(|_| !matches!(intent, Intent::Execute(_)));
        let arguments = arguments.map(|json| SharedJson::within(line, json));
        let answer = protocol::answer_in(&message.params)
            .map(|(question, result)| Box::new((question, SharedJson::within(line, result))));
        let (origin, protocol) = (Origin::read(meta), Protocol::read(meta));
        Self { line: line.clone(), id: message.id, origin, protocol, arguments, answer, intent }
    }
}

impl Execution {
    fn read(line: &Bytes, arguments: &Arguments<'_>) -> Self {
        let names = arguments.string("mcp_name").zip(arguments.string("tool_name"));
        Self {
            target: names.map(|(server, tool)| Target::new(&server, &tool)),
            parameters: arguments.get("parameters").map(|json| SharedJson::within(line, json)),
            stray_keys: fields::strays(arguments).map(|(key, _)| key.into()).collect(),
            field_refusal: fields::check_form(arguments).map(Box::new),
        }
    }

    pub fn parameters(&self) -> Json<'_> {
        self.parameters.as_ref().map_or(Json::EMPTY_OBJECT, SharedJson::json)
    }
}

impl ScriptRun {
    fn read(arguments: &Arguments<'_>) -> Self {
        let source = match arguments.script_source() {
            Some(ScriptSource::File(path)) => ScriptOrPath::File(path.into()),
            Some(ScriptSource::Inline(text)) => {
                ScriptOrPath::Text(ParsedScript::new(Script::read(&text), None))
            }
            Some(ScriptSource::BeforeRecipe(text)) => {
                ScriptOrPath::Text(ParsedScript::new(Script::read_before_recipe(&text), None))
            }
            None => ScriptOrPath::Text(ParsedScript::empty()),
        };
        Self {
            source,
            field_refusal: fields::check_spelling(arguments, &["script", "file_path", "recipe"]),
        }
    }
}
