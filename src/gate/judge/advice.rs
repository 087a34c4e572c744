//! The words for each situation, and the shortest way out that has not been tried in vain.

use super::Judge;
use super::situation::Situation;
use crate::gate::held::LookupOutcome;
use crate::gate::input::call::Intent;
use crate::gate::memory::attempts::Attempt;
use crate::gate::memory::catalog::Server;
use crate::gate::memory::ledger::Shown;
use crate::gate::policy::Source;
use crate::gate::refusal::{Refusal, Rule, Told};
use crate::gate::settings::Discovery;
use crate::nearest;
use crate::slop::call::ServerChange;
use crate::slop::discovery::{State, Subject, UNCUT_CHARACTERS};
use crate::slop::suggestion::Suggestion;
use crate::slop::{CUSTOM, Target, is_builtin_server};
use crate::text::{self, display_name};

const RETRY: &str = "Then retry, with the keys that the schema names.";
const RETRY_RENAMED: &str = "Then retry under a name that it shows.";
const EVICTED: &str = "This conversation has seen more schemas than the guard keeps track of, and \
    the oldest were evicted.";
const NAMES_SHOWN: usize = 12;

impl Judge<'_> {
    pub(super) fn advise(&self, situation: &Situation<'_>, target: &Target) -> Refusal {
        let (server_name, tool_name) = (display_name(&target.server), display_name(&target.tool));
        match situation {
            Situation::NotShown => self.not_shown(target),
            Situation::Outage(server) => self.outage(target, server),
            Situation::NoSuchServer { meant } => {
                let servers =
                    self.real_names("The servers", &target.server, self.catalog.server_names());
                let why = format!("No server is named \"{server_name}\".{servers}");
                self.wrong_name(
                    Refusal::new(Rule::ServerUnverified, why, RETRY_RENAMED),
                    target,
                    meant.as_ref(),
                )
            }
            Situation::NoSuchTool { server, meant } => {
                let tools = self.real_names("Its tools", &target.tool, server.tool_names());
                let why =
                    format!("The server \"{server_name}\" has no tool \"{tool_name}\".{tools}");
                let rule = self.missing_step(target).min(Rule::ToolUnverified);
                self.wrong_name(Refusal::new(rule, why, RETRY_RENAMED), target, meant.as_ref())
            }
            Situation::Unconfirmed { meant } => self.unconfirmed(target, meant.as_ref()),
        }
    }

    /// The rule for the earliest step of discovery that the conversation lacks.
    pub(super) fn missing_step(&self, target: &Target) -> Rule {
        match self.ledger.shown(target) {
            Some(_) => Rule::SchemaUnverified,
            None if self.ledger.has_server(&target.server) => Rule::ToolUnverified,
            None => Rule::ServerUnverified,
        }
    }

    fn not_shown(&self, target: &Target) -> Refusal {
        let list_tools =
            text::clip(&Suggestion::ListTools(target.server.clone()).to_string(), 200).into_owned();
        let then = if self.catalog.tool(target).is_some() {
            RETRY.into()
        } else if self.catalog.is_registered(&target.server) || is_builtin_server(&target.server) {
            format!("{RETRY}\nIf it returns nothing, list the tools with {list_tools}.")
        } else {
            let list_servers = Suggestion::ListServers;
            format!(
                "{RETRY}\nIf it returns nothing, list the servers with {list_servers} and \
                 the tools with {list_tools}."
            )
        };
        Refusal::new(self.missing_step(target), self.what_is_missing(target), then)
            .with_next([Suggestion::Show(target.clone())])
    }

    fn what_is_missing(&self, target: &Target) -> String {
        let (server_name, tool_name) = (display_name(&target.server), display_name(&target.tool));
        let shown = self.ledger.shown(target);
        // The guard is about to show the schema itself, so it does not name an earlier step.
        let is_looked_up =
            self.discovery != Discovery::Strict && self.catalog.tool(target).is_some();
        let unconfirmed =
            |what: String| format!("This conversation has not confirmed that {what}.");
        let lack = match (shown, self.ledger.outdated_by(&target.server)) {
            (Some(Shown::Schema { .. }), _) => {
                return "It was sent before its schema had been delivered.".into();
            }
            (Some(Shown::Truncated), _) => format!(
                "Its schema came in a reply of over {UNCUT_CHARACTERS} characters, and hosts cut \
                 those."
            ),
            (_, Some(change)) => format!(
                "After the {change} of \"{server_name}\", the schemas that it showed before no \
                 longer count."
            ),
            (None, None) if self.ledger.has_evicted_schemas() => EVICTED.into(),
            _ if shown.is_some() || is_looked_up => {
                "This conversation has not seen its schema.".into()
            }
            _ if self.ledger.has_server(&target.server) => {
                unconfirmed(format!("\"{server_name}\" has a tool \"{tool_name}\""))
            }
            _ => unconfirmed(format!("the server \"{server_name}\" exists")),
        };
        let lookups = [Subject::Server(target.server.clone()), Subject::AllMetadata];
        if lookups
            .iter()
            .any(|subject| self.pending.outcome_of(subject) == Some(LookupOutcome::Failed))
        {
            return format!(
                "{lack} The guard could not look it up. While any server is busy or hangs, slop-mcp \
                 answers no get_metadata."
            );
        }
        if !self.conversations.ledgers().any(|ledger| ledger.has_schema(target)) {
            return lack;
        }
        format!(
            "{lack} Its schema was shown to another conversation: before a /clear or compaction, or to \
             another agent. Each conversation and subagent discovers for itself."
        )
    }

    fn outage(&self, target: &Target, server: &Server) -> Refusal {
        let name = target.server.clone();
        let reconnect = (Suggestion::Reconnect(name.clone()), ServerChange::Reconnect);
        let (state, (remedy, change)) = match server.state {
            State::NeedsLogin => {
                ("needs a login", (Suggestion::Login(name.clone()), ServerChange::Login))
            }
            State::Empty => ("is connected but shows no tools, so it may have crashed", reconnect),
            // slop-mcp starts servers one by one, and a reconnect gets past one that is stuck.
            State::Queued | State::Connecting => ("is still waiting to connect", reconnect),
            State::Failed | State::Disconnected | State::Ready | State::Cached => {
                ("is down", reconnect)
            }
        };
        let error = server
            .error
            .as_deref()
            .map(|error| format!(" slop-mcp says: {}", text::escape_controls(error)));
        let why =
            format!("The server \"{}\" {state}.{}", display_name(&name), error.unwrap_or_default());
        let refusal = |then: String| Refusal::new(self.missing_step(target), why, then);
        if server.last_change == Some(change) {
            let then = format!(
                "A {change} has not helped. Tell the user, and retry once they have mended it."
            );
            refusal(then).telling(Told::GivenUp { server: name })
        } else {
            self.with_remedy(refusal(RETRY.into()), remedy, target)
        }
    }

    /// slop-mcp checks a call against the schema that the server had when it connected. Once a key
    /// is renamed, it demands the old one and the guard forbids it, until a reconnect.
    pub(super) fn renamed_key(&self, target: &Target, key: &str) -> Refusal {
        let why = format!(
            "slop-mcp asks for the key \"{}\", which the server's schema no longer has. It goes by the \
             schema that it saw when it connected.",
            display_name(key)
        );
        let remedy = Suggestion::Reconnect(target.server.clone());
        self.with_remedy(Refusal::new(Rule::SchemaUnverified, why, RETRY), remedy, target)
    }

    fn with_remedy(&self, mut refusal: Refusal, remedy: Suggestion, target: &Target) -> Refusal {
        if let Some(action) = remedy.action()
            && let Some(denial) = self.policy.action_denial(&action)
        {
            let then = format!(
                "{action} would mend that, but the user's policy forbids it ({denial}). Ask the user."
            );
            refusal.then = then.into();
            return refusal;
        }
        if self.discovery == Discovery::Auto {
            return Refusal { then: "Then retry.".into(), ..refusal }.with_next([remedy]);
        }
        refusal.with_next([remedy, Suggestion::Show(target.clone())])
    }

    /// Adds the way on from a name that is known to be wrong.
    fn wrong_name(&self, mut refusal: Refusal, target: &Target, meant: Option<&Target>) -> Refusal {
        let Some(meant) = meant.filter(|meant| !self.was_made(&Suggestion::Show((*meant).clone())))
        else {
            return self.search_or_give_up(refusal, target);
        };
        refusal.why += &format!(" Did you mean {meant}?");
        if meant.server == CUSTOM && !matches!(self.pending.call.intent, Intent::Execute(_)) {
            refusal.why += " No script can call that one. It runs through execute_tool.";
        }
        if self.attempts.contains(Attempt::Misnamed(target)) && self.ledger.has_schema(meant) {
            refusal.then = "Retry under that name, whose schema this conversation has seen.".into();
            return refusal;
        }
        refusal.with_next([Suggestion::Show(meant.clone())]).telling(Told::Misnamed(target.clone()))
    }

    /// Without a lookup, the agent has to tell a wrong name from a server that is down.
    fn unconfirmed(&self, target: &Target, meant: Option<&Target>) -> Refusal {
        let mut refusal =
            Refusal::new(self.missing_step(target), self.what_is_missing(target), RETRY_RENAMED);
        let mut next = vec![Suggestion::Show(target.clone())];
        if self.was_made(&next[0]) {
            refusal.why += " Asking for it returned nothing.";
            next.push(Suggestion::ListTools(target.server.clone()));
            if !self.catalog.is_registered(&target.server) {
                next.push(Suggestion::ListServers);
            }
        }
        if let Some(meant) =
            meant.filter(|meant| !self.was_made(&Suggestion::Show((*meant).clone())))
        {
            refusal.why += &format!(" Did you mean {meant}?");
            next.push(Suggestion::Show(meant.clone()));
        }
        next.retain(|suggestion| !self.was_made(suggestion));
        if next.is_empty() {
            self.search_or_give_up(refusal, target)
        } else {
            refusal.with_next(next)
        }
    }

    fn search_or_give_up(&self, mut refusal: Refusal, target: &Target) -> Refusal {
        let search = Suggestion::Search(target.tool.clone());
        if !self.was_made(&search) {
            return refusal.with_next([search]);
        }
        refusal.then =
            "Use a tool that exists. If this one should, tell the user: a tool that slop-mcp \
            does not show can run once they have made it exempt in the guard's settings."
                .into();
        refusal
    }

    /// A slip in the name of an allowed tool is denied too, so the agent is told what is allowed.
    pub(super) fn with_allowed(
        &self,
        mut refusal: Refusal,
        target: &Target,
        source: &Source,
    ) -> Refusal {
        let globs = self.policy.allow.iter().filter(|glob| glob.source == *source);
        refusal.why += &self.real_names(
            "It allows",
            &target.to_string(),
            globs.map(|glob| glob.pattern.as_str()),
        );
        refusal.then = "If you meant one of those, retry under its name. Otherwise do without it, or ask the user.".into();
        refusal
    }

    /// ` Its tools: a, b.`, with those that are closest to `wrong` first.
    fn real_names<'n>(
        &self,
        label: &str,
        wrong: &str,
        names: impl Iterator<Item = &'n str>,
    ) -> String {
        let mut names: Vec<&str> = if self.hints_left > 0 { names.collect() } else { Vec::new() };
        if names.is_empty() {
            return String::new();
        }
        let close = nearest::ranked(wrong, names.iter().copied());
        names.sort_by_key(|name| {
            close.iter().take(NAMES_SHOWN).position(|near| near == name).unwrap_or(NAMES_SHOWN)
        });
        format!(" {label}: {}.", text::list(names.into_iter().map(display_name), NAMES_SHOWN))
    }
}
