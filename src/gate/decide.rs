//! The way of a `tools/call`: it is judged, and then held, refused or forwarded.

use super::Gate;
use super::door::Effect;
use super::event::{Decision, Event, Via};
use super::held::PendingCall;
use super::input::call::{Intent, Source};
use super::input::files::{FileAnswer, FileRequest, ScriptText};
use super::judge::scripts::ScriptJudge;
use super::judge::{Judge, Judgement};
use super::refusal::{Refusal, Rule};
use super::requests::{Assist, Purpose};
use super::settings::Discovery;
use crate::slop::call::{Change, ServerChange};
use crate::slop::discovery::Query;
use crate::slop::script::MAX_TOKENS;
use crate::slop::suggestion::Suggestion;
use crate::slop::{CUSTOM, Target};
use crate::text::display_name;
use crate::wire::compose;

impl Gate {
    pub(super) fn decide(&mut self, pending: PendingCall) {
        if let Intent::RunScript(run) = &pending.call.intent
            && let Source::File(path) = &run.source
            && self.held.has_room()
        {
            let path = path.clone();
            let ticket = self.held.hold(pending);
            return self.emit(Effect::Read(FileRequest { ticket, path }));
        }
        let Some((via, judgement)) = self.judge(&pending) else {
            return self.forward(pending, None);
        };
        let target =
            judgement.tools.first().filter(|_| via == Via::Execute).map(|tool| tool.target.clone());
        match self.record_judgement(&pending, via, judgement) {
            Some(refusal) => self.refuse(&pending, via, target, refusal),
            None => self.forward(pending, target),
        }
    }

    pub(super) fn on_file(&mut self, answer: FileAnswer) {
        let Some(mut pending) = self.held.take(answer.ticket) else { return };
        if let Intent::RunScript(run) = &mut pending.call.intent {
            run.source = Source::Text(answer.script);
        }
        self.decide(pending);
    }

    fn judge(&self, pending: &PendingCall) -> Option<(Via, Judgement)> {
        let judge = Judge {
            policy: &self.settings.policy,
            ledger: self.conversations.ledger(pending.conversation),
            conversations: &self.conversations,
            position: pending.position.0,
        };
        let mut scripts = ScriptJudge::new(&judge);
        match &pending.call.intent {
            Intent::Execute(execution) => Some((Via::Execute, judge.execute(execution))),
            Intent::RunScript(run) => {
                match &run.source {
                    Source::Text(ScriptText::Read(script)) => scripts.read(script, ""),
                    Source::Text(ScriptText::Unreadable(reason)) => scripts.unreadable(reason),
                    Source::File(_) => scripts.unreadable("could not be read just now"),
                }
                let mut judgement = scripts.finish();
                judgement.refusal = run.wrong_field.clone().or(judgement.refusal);
                Some((Via::Script, judgement))
            }
            Intent::Manage(action) => {
                let Change::Define { tools, .. } = &action.change else { return None };
                for tool in tools {
                    match &tool.body {
                        Some(body) => {
                            scripts.read(body, &format!("{}, ", display_name(&tool.name)))
                        }
                        None => scripts.unreadable(&format!("has more than {MAX_TOKENS} tokens")),
                    }
                }
                Some((Via::Definition, scripts.finish()))
            }
            Intent::Discover(_) | Intent::Report(_) | Intent::Other => None,
        }
    }

    /// Reports a judgement, and returns the refusal that is to be enforced.
    fn record_judgement(
        &mut self,
        pending: &PendingCall,
        via: Via,
        judgement: Judgement,
    ) -> Option<Refusal> {
        let Judgement { refusal, tools } = judgement;
        let (id, conversation, observe) =
            (&pending.call.id, pending.conversation.0, self.settings.observe);
        let decided = |target: Option<Target>, own: Option<Rule>, unchecked: bool| {
            let decision = match refusal.as_ref().map(|refusal| own.unwrap_or(refusal.rule)) {
                None => Decision::Allowed,
                Some(rule) if observe => Decision::Observed(rule),
                Some(rule) => Decision::Refused(rule),
            };
            Event::Call { id: id.clone(), conversation, via, target, decision, unchecked }
        };
        if tools.is_empty() && refusal.is_some() {
            self.record(decided(None, None, false));
        }
        for tool in tools {
            self.record(decided(Some(tool.target.clone()), tool.rule, tool.unchecked));
            for fault in tool.faults {
                self.record(Event::Fault { id: id.clone(), target: tool.target.clone(), fault });
            }
        }
        refusal.filter(|_| !observe)
    }

    fn refuse(
        &mut self,
        pending: &PendingCall,
        via: Via,
        target: Option<Target>,
        refusal: Refusal,
    ) {
        let Some(id) = &pending.call.id else { return };
        let protocol = pending.call.protocol.clone();
        let subject = match (via, target) {
            (Via::Script, _) => "the script".into(),
            (Via::Definition, _) => "the definition".into(),
            (Via::Execute, None) => "the call".into(),
            (Via::Execute, Some(target)) => {
                let show = Suggestion::Show(target.clone());
                if self.settings.discovery == Discovery::Assist
                    && refusal.rule.is_about_discovery()
                    && refusal.next == [show.clone()]
                    && self.requests.can_assist(id)
                {
                    self.emit(Effect::ToChild(compose::tool_call(
                        id,
                        &protocol,
                        show.name(),
                        &show.arguments(),
                    )));
                    let (query, assist) =
                        (Query::show(&target), Assist { target, refusal, protocol });
                    self.conversations.note_discovery(pending.conversation);
                    return self.requests.open(
                        id.clone(),
                        Purpose::discover(query, pending.conversation, Some(assist)),
                    );
                }
                target.to_string()
            }
        };
        self.emit(Effect::ToHost(refusal.reply(&subject, id, &protocol, &self.settings)));
    }

    fn forward(&mut self, pending: PendingCall, target: Option<Target>) {
        let PendingCall { call, conversation, ticket, .. } = pending;
        // slop-mcp ignores a call without an id, so such a one changes nothing.
        if let Some(id) = call.id {
            let query = |query: Query| Purpose::discover(query, conversation, None);
            let purpose = match call.intent {
                Intent::Execute(_) => Purpose::Run { via: Via::Execute, target, started: self.now },
                Intent::RunScript(_) => {
                    Purpose::Run { via: Via::Script, target, started: self.now }
                }
                Intent::Discover(asked) => query(asked),
                Intent::Manage(action) => match action.change {
                    Change::Server { name, how } => {
                        self.forget_server(&name, how);
                        if let Some(ledger) = self.conversations.ledger_mut(conversation) {
                            ledger.note_tried(Suggestion::Reconnect(name.clone()));
                            ledger.note_tried(Suggestion::Login(name));
                        }
                        Purpose::PassThrough
                    }
                    Change::Define { tools, query: asked } => {
                        for tool in tools {
                            self.forget_custom(&tool.name);
                        }
                        asked.map_or(Purpose::PassThrough, query)
                    }
                    Change::RemoveCustom(tool) => {
                        self.forget_custom(&tool);
                        Purpose::PassThrough
                    }
                    Change::Other => Purpose::PassThrough,
                },
                Intent::Report(_) | Intent::Other => Purpose::PassThrough,
            };
            if let Purpose::Discover(_) = purpose {
                self.conversations.note_discovery(conversation);
            }
            self.requests.open(id, purpose);
        }
        self.emit(if ticket.is_some() { Effect::Release(call.line) } else { Effect::Forward });
    }

    fn forget_server(&mut self, server: &str, how: ServerChange) {
        self.requests.outdate(server);
        for ledger in self.conversations.ledgers_mut() {
            ledger.forget_server(server, how == ServerChange::Unregister);
        }
        self.record(Event::Forgot { server: Some(server.into()), tool: None });
    }

    fn forget_custom(&mut self, tool: &str) {
        let target = Target::new(CUSTOM, tool);
        if self.conversations.ledgers_mut().filter_map(|ledger| ledger.forget_tool(&target)).count()
            > 0
        {
            self.record(Event::Forgot { server: Some(target.server), tool: Some(target.tool) });
        }
    }
}
