//! What becomes of a line from the host.

use serde_json::json;

use super::event::{Decision, Event, Outcome, Side, Via};
use super::judge::{Judge, Judgement};
use super::refusal::{Refusal, Rule, Style};
use super::requests::{Assist, Purpose};
use super::scripts::ScriptJudge;
use super::settings::Discovery;
use super::{CONVERSATION_TOOL, Events, Gate, Moment, fields};
use crate::slop::call::{Arguments, CustomTool, MetaCall, ScriptSource};
use crate::slop::discovery::Query;
use crate::slop::script::Inputs;
use crate::slop::suggestion::Suggestion;
use crate::slop::{CUSTOM, Target};
use crate::text;
use crate::wire::id::Id;
use crate::wire::json::{Json, Object};
use crate::wire::message::{Frame, FrameError, Message};
use crate::wire::peek::Peek;
use crate::wire::reply;

#[derive(Debug, PartialEq, Eq)]
pub enum Verdict {
    /// Pass the line on. This carries no bytes, so nothing can be rewritten on the way.
    Forward,
    /// Write this to the host, and nothing to the child.
    Answer(String),
    /// Write this discovery request to the child. Its reply will become the refusal.
    Assist(String),
    Drop,
    /// Read this file, and ask again.
    NeedScript(String),
}

/// What the relay found at a script's path.
pub enum ScriptFile {
    Text(String),
    /// slop-mcp will not find it either, and will say so itself.
    Missing,
    /// Completes the sentence "The script …".
    Unreadable(String),
}

/// One `tools/call` on its way through the gate.
struct ToolCall<'m, 'a> {
    message: &'m Message<'a>,
    moment: Moment,
    style: Style,
    /// Its position among the conversations.
    conversation: usize,
}

impl Gate {
    pub fn on_host_line(
        &mut self,
        line: &[u8],
        moment: Moment,
        file: Option<&ScriptFile>,
        events: &mut Events,
    ) -> Verdict {
        match Frame::parse(line) {
            Ok(Frame::Single(message)) if message.is_tool_call() => {
                self.tool_call(&message, moment, file, events)
            }
            Ok(Frame::Single(message)) => self.relay(&message, moment, events),
            Ok(Frame::Batch(items)) => self.batch(&items, line.len(), moment, events),
            Err(error) => {
                let peek = Peek::at(String::from_utf8_lossy(line).as_bytes());
                Self::on_host_flaw(error, &peek, line.len(), events)
            }
        }
    }

    /// Records a frame that is dropped. Only a request with an id gets an error: one without an
    /// id ends some clients, and the id of a reply is the child's, not the host's.
    pub fn on_host_flaw(
        error: FrameError,
        peek: &Peek,
        bytes: usize,
        events: &mut Events,
    ) -> Verdict {
        events.push(Event::Dropped { from: Side::Host, error, bytes });
        error_for(peek, error).map_or(Verdict::Drop, Verdict::Answer)
    }

    fn relay(&mut self, message: &Message<'_>, moment: Moment, events: &mut Events) -> Verdict {
        if let Some(request) = message.cancelled().and_then(|id| self.requests.cancel(&id)) {
            events.extend(request.ended(Outcome::Cancelled, moment.time));
        }
        self.forward(message, Purpose::Relay)
    }

    fn forward(&mut self, message: &Message<'_>, purpose: Purpose) -> Verdict {
        if let (Some(id), Some(_)) = (&message.id, &message.method) {
            self.requests.open(id.clone(), purpose);
        }
        Verdict::Forward
    }

    fn batch(
        &mut self,
        items: &[Json<'_>],
        bytes: usize,
        moment: Moment,
        events: &mut Events,
    ) -> Verdict {
        let read = |item: &Json<'_>| match Message::parse(*item) {
            Ok(message) => message.is_tool_call().then_some(FrameError::BatchedCall),
            Err(error) => Some(error),
        };
        let empty = items.is_empty().then_some(FrameError::Envelope("the batch is empty"));
        let Some(error) = empty.or_else(|| items.iter().find_map(read)) else {
            for message in items.iter().filter_map(|item| Message::parse(*item).ok()) {
                self.relay(&message, moment, events);
            }
            return Verdict::Forward;
        };
        events.push(Event::Dropped { from: Side::Host, error, bytes });
        let errors: Vec<_> = items
            .iter()
            .filter_map(|it| error_for(&Peek::at(it.text().as_bytes()), error))
            .collect();
        if errors.is_empty() {
            Verdict::Drop
        } else {
            Verdict::Answer(format!("[{}]", errors.join(",")))
        }
    }

    fn tool_call(
        &mut self,
        message: &Message<'_>,
        moment: Moment,
        file: Option<&ScriptFile>,
        events: &mut Events,
    ) -> Verdict {
        let name = message.params.string("name").unwrap_or_default();
        let arguments = message.arguments.clone();
        let meta = message.params.get("_meta").unwrap_or(Json::EMPTY_OBJECT);
        let result_type = meta.get("io.modelcontextprotocol/protocolVersion").is_some();
        let style = Style { rpc_error: self.settings.rpc_errors, result_type };
        if name == CONVERSATION_TOOL {
            return self.conversation_hook(message.id.as_ref(), &arguments, style, events);
        }
        let call =
            ToolCall { message, moment, style, conversation: self.conversations.enter(meta) };
        match MetaCall::read(&name, arguments) {
            MetaCall::Execute(arguments) => self.execute(&call, &arguments, events),
            MetaCall::RunScript(arguments) => self.run_script(&call, &arguments, file, events),
            MetaCall::Define { tools, query } => {
                if let Some(refused) = self.define(&call, &tools, events) {
                    return refused;
                }
                let purpose = query.map_or(Purpose::Relay, |query| {
                    Purpose::discover(query, self.ask(&call), None)
                });
                self.forward(message, purpose)
            }
            MetaCall::Discover(query) => {
                let purpose = Purpose::discover(query, self.ask(&call), None);
                self.forward(message, purpose)
            }
            // slop-mcp ignores a call without an id, so nothing changes.
            MetaCall::Change { server, removed } if message.id.is_some() => {
                self.forget_server(&call, &server, removed, events);
                self.forward(message, Purpose::Relay)
            }
            MetaCall::RemoveCustom(tool) => {
                self.forget_custom(&tool, events);
                self.forward(message, Purpose::Relay)
            }
            MetaCall::Change { .. } | MetaCall::Other => self.forward(message, Purpose::Relay),
        }
    }

    fn conversation_hook(
        &mut self,
        id: Option<&Id>,
        arguments: &Object<'_>,
        style: Style,
        events: &mut Events,
    ) -> Verdict {
        if self.conversations.on_hook(arguments) {
            events.push(Event::Forgot { server: None, tool: None });
        }
        id.map_or(Verdict::Drop, |id| Verdict::Answer(style.result(id, json!({"content": []}))))
    }

    /// Notes that the call's conversation is asking for a discovery, and returns its number.
    fn ask(&mut self, call: &ToolCall<'_, '_>) -> u64 {
        let conversation = &mut self.conversations.all_mut()[call.conversation];
        conversation.asked = true;
        conversation.number
    }

    fn judge(&self, call: &ToolCall<'_, '_>) -> Judge<'_> {
        let conversations = self.conversations.all();
        let ledger = &conversations[call.conversation].ledger;
        Judge {
            policy: &self.settings.policy,
            ledger,
            conversations,
            position: call.moment.host_bytes,
        }
    }

    fn execute(
        &mut self,
        call: &ToolCall<'_, '_>,
        arguments: &Arguments<'_>,
        events: &mut Events,
    ) -> Verdict {
        let judgement = self.judge(call).execute(arguments);
        let target = judgement.tools.first().map(|tool| tool.target.clone());
        let Some(refusal) = self.record(call, Via::Execute, judgement, events) else {
            return self.forward(
                call.message,
                Purpose::Run { via: Via::Execute, target, started: call.moment.time },
            );
        };
        let Some(id) = &call.message.id else { return Verdict::Drop };
        let Some(target) = target else {
            return Verdict::Answer(refusal.reply("the call", id, call.style));
        };
        let lacks_only_discovery =
            refusal.rule.is_about_discovery() && refusal.next == [Suggestion::Show(target.clone())];
        if self.settings.discovery == Discovery::Assist
            && lacks_only_discovery
            && self.requests.can_assist(id)
        {
            return self.assist(call, id, Assist { target, refusal, style: call.style });
        }
        Verdict::Answer(refusal.reply(&target.to_string(), id, call.style))
    }

    fn assist(&mut self, call: &ToolCall<'_, '_>, id: &Id, assist: Assist) -> Verdict {
        let step = Suggestion::Show(assist.target.clone());
        let (name, arguments) = (step.name(), step.arguments());
        let meta = call
            .message
            .params
            .get("_meta")
            .map(|it| format!(r#","_meta":{}"#, it.text()))
            .unwrap_or_default();
        let params = format!(r#"{{"name":"{name}","arguments":{arguments}{meta}}}"#);
        let purpose = Purpose::discover(Query::show(&assist.target), self.ask(call), Some(assist));
        self.requests.open(id.clone(), purpose);
        Verdict::Assist(format!(
            r#"{{"jsonrpc":"2.0","id":{},"method":"tools/call","params":{params}}}"#,
            id.text()
        ))
    }

    fn run_script(
        &mut self,
        call: &ToolCall<'_, '_>,
        arguments: &Arguments<'_>,
        file: Option<&ScriptFile>,
        events: &mut Events,
    ) -> Verdict {
        let judge = self.judge(call);
        let mut scripts = ScriptJudge::new(&judge);
        match (arguments.script_source(), file) {
            (Some(ScriptSource::File(path)), None) => return Verdict::NeedScript(path.into()),
            (Some(ScriptSource::Inline(text)), _) => scripts.read(&text, &Inputs::default(), ""),
            (_, Some(ScriptFile::Text(text))) => scripts.read(text, &Inputs::default(), ""),
            (_, Some(ScriptFile::Unreadable(reason))) => scripts.unreadable(reason),
            (None, _) | (_, Some(ScriptFile::Missing)) => {}
        }
        let mut judgement = scripts.finish();
        judgement.refusal =
            fields::ambiguity(arguments, &["script", "file_path", "recipe"]).or(judgement.refusal);
        self.refuse(call, Via::Script, judgement, "the script", events).unwrap_or_else(|| {
            self.forward(
                call.message,
                Purpose::Run { via: Via::Script, target: None, started: call.moment.time },
            )
        })
    }

    /// Judges the bodies of custom tools, and forgets the tools that they replace.
    fn define(
        &mut self,
        call: &ToolCall<'_, '_>,
        tools: &[CustomTool<'_>],
        events: &mut Events,
    ) -> Option<Verdict> {
        let judge = self.judge(call);
        let mut scripts = ScriptJudge::new(&judge);
        for tool in tools {
            scripts.read(
                &tool.body,
                &tool.inputs,
                &format!("{}, ", text::display_name(&tool.name)),
            );
        }
        let refused =
            self.refuse(call, Via::Definition, scripts.finish(), "the definition", events);
        for tool in tools.iter().filter(|_| refused.is_none()) {
            self.forget_custom(&tool.name, events);
        }
        refused
    }

    fn refuse(
        &self,
        call: &ToolCall<'_, '_>,
        via: Via,
        judgement: Judgement,
        subject: &str,
        events: &mut Events,
    ) -> Option<Verdict> {
        let refusal = self.record(call, via, judgement, events)?;
        Some(
            call.message.id.as_ref().map_or(Verdict::Drop, |id| {
                Verdict::Answer(refusal.reply(subject, id, call.style))
            }),
        )
    }

    /// Reports a judgement, and returns the refusal that is to be enforced.
    fn record(
        &self,
        call: &ToolCall<'_, '_>,
        via: Via,
        judgement: Judgement,
        events: &mut Events,
    ) -> Option<Refusal> {
        let Judgement { refusal, tools } = judgement;
        let id = || call.message.id.clone();
        let conversation = self.conversations.all()[call.conversation].number;
        let decided = |target: Option<Target>, own: Option<Rule>, unchecked: bool| {
            let decision = match refusal.as_ref().map(|it| own.unwrap_or(it.rule)) {
                None => Decision::Allowed,
                Some(rule) if self.settings.observe => Decision::Observed(rule),
                Some(rule) => Decision::Refused(rule),
            };
            Event::Call { id: id(), conversation, via, target, decision, unchecked }
        };
        if tools.is_empty() && refusal.is_some() {
            events.push(decided(None, None, false));
        }
        for tool in tools {
            let faults = tool.faults.into_iter().map(|fault| Event::Fault {
                id: id(),
                target: tool.target.clone(),
                fault,
            });
            let faults: Vec<Event> = faults.collect();
            events.push(decided(Some(tool.target), tool.rule, tool.unchecked));
            events.extend(faults);
        }
        refusal.filter(|_| !self.settings.observe)
    }

    fn forget_server(
        &mut self,
        call: &ToolCall<'_, '_>,
        server: &str,
        removed: bool,
        events: &mut Events,
    ) {
        self.requests.outdate(server);
        let conversations = self.conversations.all_mut();
        conversations.iter_mut().for_each(|it| it.ledger.forget_server(server, removed));
        for attempt in [Suggestion::Reconnect(server.into()), Suggestion::Login(server.into())] {
            conversations[call.conversation].ledger.note_tried(attempt);
        }
        events.push(Event::Forgot { server: Some(server.into()), tool: None });
    }

    fn forget_custom(&mut self, tool: &str, events: &mut Events) {
        let target = Target::new(CUSTOM, tool);
        let ledgers = self.conversations.all_mut().iter_mut().map(|it| &mut it.ledger);
        if ledgers.filter_map(|ledger| ledger.forget_tool(&target)).count() > 0 {
            events.push(Event::Forgot { server: Some(target.server), tool: Some(target.tool) });
        }
    }
}

fn error_for(peek: &Peek, error: FrameError) -> Option<String> {
    peek.id.as_ref().filter(|_| !peek.is_reply()).map(|id| reply::dropped(id, error))
}
