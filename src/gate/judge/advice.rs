//! Writes the refusals for a tool whose schema was not shown, or whose server is down.
//!
//! The refusals suggest few calls, and try not to repeat one that the agent has made in vain.

use itertools::Itertools;

use super::Judge;
use super::wrong_names::list_names;
use crate::gate::held::LookupOutcome;
use crate::gate::memory::catalog::Server;
use crate::gate::memory::ledger::Shown;
use crate::gate::policy::Glob;
use crate::gate::refusal::{Refusal, Rule, Told};
use crate::gate::settings::Discovery;
use crate::slop::call::ServerChange;
use crate::slop::discovery::{MAX_UNCUT_REPLY_CHARACTERS, State, Subject};
use crate::slop::suggestion::Suggestion;
use crate::slop::{Target, is_builtin_server};
use crate::text::{self, display_name};

const RETRY: &str = "Then retry, with the keys that the schema names.";
pub const RETRY_WITH_LISTED_NAME: &str = "Then retry under a name that it shows.";
pub const GIVE_UP: &str = "Use a tool that exists. If this one should, tell the user: a tool that \
    slop-mcp does not show can run once they have made it exempt in the guard's settings.";
const EVICTED: &str = "This conversation has seen more schemas than the guard keeps track of, and \
    the oldest were evicted.";
/// Roughly how many characters of JSON syntax each tool adds to a `get_metadata` reply, besides its
/// names, description and schema.
const CHARACTERS_PER_TOOL: usize = 100;

impl Judge<'_> {
    /// Returns the rule for the first thing that the conversation has yet to be shown: the server,
    /// the tool's name, or its schema.
    pub(super) fn rule_of_first_skipped_step(&self, target: &Target) -> Rule {
        match self.ledger.shown(target) {
            Some(_) => Rule::SchemaUnverified,
            None if self.ledger.has_server(&target.server) => Rule::ToolUnverified,
            None => Rule::ServerUnverified,
        }
    }

    pub(super) fn blind_call_refusal(&self, target: &Target) -> Refusal {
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
        Refusal::new(self.rule_of_first_skipped_step(target), self.what_is_missing(target), then)
            .with_next([Suggestion::Show(target.clone())])
    }

    /// Explains why the call counts as blind. The reason may not be obvious to an agent that saw
    /// the schema earlier.
    fn what_is_missing(&self, target: &Target) -> String {
        let (server_name, tool_name) = (display_name(&target.server), display_name(&target.tool));
        let shown = self.ledger.shown(target);
        // If the refusal goes on to show the schema, the text must not say that the tool is
        // unconfirmed or that a lookup failed.
        let shows_schema =
            self.discovery != Discovery::Strict && self.catalog.definition(target).is_some();
        let not_confirmed =
            |what: String| format!("This conversation has not confirmed that {what}.");
        let reason = match (shown, self.ledger.outdated_by(&target.server)) {
            (Some(Shown::Schema { .. }), _) => {
                return "It was sent before its schema had been delivered.".into();
            }
            (Some(Shown::Truncated), _) => format!(
                "Its schema came in a reply of over {MAX_UNCUT_REPLY_CHARACTERS} characters, and \
                 hosts cut those."
            ),
            (_, Some(change)) => format!(
                "After the {change} of \"{server_name}\", the schemas that it showed before no \
                 longer count."
            ),
            (None, None) if self.ledger.has_evicted_schemas() => EVICTED.into(),
            _ if shows_schema => "This conversation had not yet seen its schema.".into(),
            (Some(Shown::Name), None) => "This conversation has not seen its schema.".into(),
            _ if self.ledger.has_server(&target.server) => {
                not_confirmed(format!("\"{server_name}\" has a tool \"{tool_name}\""))
            }
            _ => not_confirmed(format!("the server \"{server_name}\" exists")),
        };
        let lookups = [Subject::Server(target.server.clone()), Subject::AllMetadata];
        if !shows_schema
            && lookups
                .iter()
                .any(|subject| self.pending.outcome_of(subject) == Some(LookupOutcome::Failed))
        {
            return format!(
                "{reason} The guard could not look it up. While any server is busy or hangs, slop-mcp \
                 answers no get_metadata."
            );
        }
        if !self.conversations.ledgers().any(|ledger| ledger.has_schema(target)) {
            return reason;
        }
        format!(
            "{reason} Its schema was shown to another conversation: before a /clear or compaction, or to \
             another agent. Each conversation and subagent discovers for itself."
        )
    }

    pub(super) fn outage(&mut self, target: &Target, server: &Server) -> Refusal {
        let name = target.server.clone();
        let (remedy, change) = match server.state {
            State::NeedsLogin => (Suggestion::Login(name.clone()), ServerChange::Login),
            // A reconnect also helps a server that is queued to start, by starting it at once.
            _ => (Suggestion::Reconnect(name.clone()), ServerChange::Reconnect),
        };
        let state = match server.state {
            State::NeedsLogin => "needs a login",
            State::Empty => "is connected but shows no tools, so it may have crashed",
            State::Queued | State::Connecting => "is still waiting to connect",
            State::Failed | State::Disconnected | State::Ready | State::Cached => "is down",
        };
        let error = server
            .error
            .as_deref()
            .map(|error| format!(" slop-mcp says: {}", text::escape_controls(error)));
        let why =
            format!("The server \"{}\" {state}.{}", display_name(&name), error.unwrap_or_default());
        let refusal =
            |then: String| Refusal::new(self.rule_of_first_skipped_step(target), why, then);
        let refusal = if server.last_change == Some(change) {
            let then = format!(
                "A {change} has not helped. Tell the user, and retry once they have mended it."
            );
            refusal(then).remembering(Told::AskUserForHelp { server: name })
        } else {
            self.with_remedy(refusal(RETRY.into()), remedy, target)
        };
        // A server that shows no tools has probably crashed. If a reconnect is denied or has not
        // helped, the only cure left is to let a call through: its failure makes slop-mcp notice
        // the crash, and slop-mcp can then restart the server. So the refusal shows the schema,
        // which lets the agent's retry pass the guard.
        let cannot_reconnect = refusal.next.is_empty();
        if server.state == State::Empty && cannot_reconnect {
            self.with_signature(refusal, target)
        } else {
            refusal
        }
    }

    /// Advises a reconnect after the server has renamed a key. `key` is the old name, which
    /// slop-mcp still demands because it checks calls against the schema that it saw when it
    /// connected.
    pub(super) fn renamed_key(&self, target: &Target, key: &str) -> Refusal {
        let why = format!(
            "slop-mcp asks for the key \"{}\", which the server's schema no longer has. It goes by the \
             schema that it saw when it connected.",
            display_name(key)
        );
        let remedy = Suggestion::Reconnect(target.server.clone());
        self.with_remedy(Refusal::new(Rule::SchemaUnverified, why, RETRY), remedy, target)
    }

    /// Suggests `remedy`, which is a reconnect or a login. If policy denies that action, the
    /// refusal says to ask the user instead.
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

    /// Writes the refusal for a tool whose schema was asked for and not found. It suggests listing
    /// the tools and perhaps the servers, which shows whether the name is wrong or the server is
    /// down.
    pub(super) fn maybe_missing(&self, target: &Target) -> Refusal {
        let mut refusal = Refusal::new(
            self.rule_of_first_skipped_step(target),
            self.what_is_missing(target),
            RETRY_WITH_LISTED_NAME,
        );
        refusal.why += " Asking for it returned nothing.";
        let mut next = vec![Suggestion::ListTools(target.server.clone())];
        if !self.catalog.is_registered(&target.server) {
            next.push(Suggestion::ListServers);
        }
        next.retain(|suggestion| !self.agent_has_tried(suggestion));
        if next.is_empty() {
            self.search_or_give_up(refusal, target)
        } else {
            refusal.with_next(next)
        }
    }

    pub(super) fn search_or_give_up(&self, refusal: Refusal, target: &Target) -> Refusal {
        let can_narrow_to_server =
            self.catalog.is_registered(&target.server) && !is_builtin_server(&target.server);
        let server = can_narrow_to_server.then(|| target.server.clone());
        let search = Suggestion::Search { server, query: target.tool.clone() };
        if self.agent_has_tried(&search) {
            return Refusal { then: GIVE_UP.into(), ..refusal };
        }
        refusal.with_next([search])
    }

    /// Returns the call that shows all of a server's schemas, if it is worth suggesting: the reply
    /// must be known to be short enough that hosts do not cut it, and the agent must not have made
    /// the call already. A built-in server has no such call.
    pub(super) fn show_whole_server(&self, name: &str) -> Option<Suggestion> {
        let server = self.catalog.server(name).filter(|_| self.knows_all_tools(name))?;
        let mut characters = 0;
        for tool in server.tool_names() {
            let definition = self.catalog.definition(&Target::new(name, tool))?;
            characters += definition.text_bytes() + tool.len() + name.len() + CHARACTERS_PER_TOOL;
        }
        // A sixth of the limit is kept free for JSON escapes, and for the server's prompts and
        // resources, which are in the same reply.
        let fits = characters < MAX_UNCUT_REPLY_CHARACTERS * 5 / 6 && !is_builtin_server(name);
        Some(Suggestion::ShowServer(name.into())).filter(|show| fits && !self.agent_has_tried(show))
    }

    /// If the refusal suggests several requests for schemas of one small server, replaces them with
    /// a single request for all of that server's schemas.
    pub(super) fn merge_suggestions(&self, refusal: &mut Refusal) {
        let server_of = |call: &Suggestion| match call {
            Suggestion::Show(Target { server, .. }) | Suggestion::ShowServer(server) => {
                Some(server.clone())
            }
            _ => None,
        };
        for server in refusal.next.iter().filter_map(server_of).duplicates().sorted() {
            if let Some(show) = self.show_whole_server(&server) {
                refusal.next.retain(|call| server_of(call).as_ref() != Some(&server));
                refusal.next.push(show);
            }
        }
    }

    /// Adds the `allow` list to a denial, in case the agent only misspelt an allowed tool's name.
    pub(super) fn with_allow_globs(
        &self,
        mut refusal: Refusal,
        target: &Target,
        list: &[Glob],
    ) -> Refusal {
        let mut patterns: Vec<&str> = list.iter().map(|glob| glob.pattern.as_str()).collect();
        // `list_names` truncates a long list, so the patterns for the called server are put first.
        patterns.sort_by_key(|pattern| pattern.split('/').next() != Some(&target.server));
        refusal.why += &format!(" It allows: {}.", list_names(&patterns));
        refusal.then = "If you meant one of those, retry under its name. Otherwise do without it, \
            or ask the user."
            .into();
        refusal
    }
}
