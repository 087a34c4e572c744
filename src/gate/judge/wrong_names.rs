//! Writes the refusal for a server or tool that does not exist.
//!
//! An agent does what a refusal says, so a wrong hint does harm: suggesting `create_document` for
//! `read_document` could empty a file. So only a slip, such as `readFile` for `read_file`, is
//! answered with "Did you mean". For any other wrong name, the refusal lists the likeliest tools
//! with what each does, and the agent chooses.

use super::advice::{GIVE_UP, RETRY_WITH_LISTED_NAME};
use super::{Judge, MAX_WRONG_NAMES};
use crate::gate::input::call::Intent;
use crate::gate::memory::attempts::Attempt;
use crate::gate::memory::catalog::Server;
use crate::gate::refusal::{Refusal, Rule, Told};
use crate::gate::settings::Discovery;
use crate::nearest::{self, Candidate, Guess};
use crate::schema::{Schema, one_line_description};
use crate::slop::suggestion::Suggestion;
use crate::slop::{CUSTOM, Target, is_builtin_server};
use crate::text::{self, display_name};
use crate::wire::json::Json;

const TOOLS_OFFERED: usize = 5;
const SUMMARY_CHARACTERS: usize = 100;
/// A list of server or tool names is cut at about this length.
const NAMES_CHARACTERS: usize = 1_500;
/// Two words that agents often add to a server's name or drop from it. They are ignored, so that
/// `github-mcp` counts as a slip of `github`.
const SERVER_FILLER_WORDS: &str = "mcp server";

const NONE_OF_THEM: &str = "If no tool here does it, try another server or tell the user.";

impl<'g> Judge<'g> {
    pub(super) fn no_such_tool(&mut self, target: &Target, parameters: Json<'_>) -> Refusal {
        let (server, tool) = (display_name(&target.server), display_name(&target.tool));
        let caveat = if self.is_cached(&target.server) { ", as of its last run" } else { "" };
        let why = format!("The server \"{server}\" has no tool \"{tool}\"{caveat}.");
        let rule = match self.discovery {
            Discovery::Strict => self.rule_of_first_skipped_step(target).min(Rule::ToolUnverified),
            Discovery::Assist | Discovery::Auto => Rule::ToolUnverified,
        };
        let refusal = Refusal::new(rule, why, RETRY_WITH_LISTED_NAME);
        self.advise_on_name(refusal, target, Some(&target.server), parameters)
    }

    pub(super) fn no_such_server(&mut self, target: &Target, parameters: Json<'_>) -> Refusal {
        let mut why = format!("No server is named \"{}\".", display_name(&target.server));
        let mut servers: Vec<&str> = self.catalog.server_names().collect();
        let closest = nearest::best(&target.server, servers.iter().copied());
        servers.sort_by_key(|server| Some(*server) != closest);
        // A script may have several wrong names, and the servers are listed only for the first.
        if self.name_hints_left == MAX_WRONG_NAMES && !servers.is_empty() {
            why += &format!(" The servers: {}.", list_names(&servers));
        }
        let meant = nearest::slip(&target.server, SERVER_FILLER_WORDS, &servers);
        match meant.map(|server| Target::new(server, &target.tool)) {
            // Looking up the tool can start its server, so it is done only if policy allows the
            // tool.
            Some(corrected) if self.policy.denial(&corrected).is_none() => {
                _ = self.look_up_whether_tool_exists(&corrected)
            }
            _ => self.look_up_all_tools(),
        }
        let refusal = Refusal::new(Rule::ServerUnverified, why, RETRY_WITH_LISTED_NAME);
        self.advise_on_name(refusal, target, meant, parameters)
    }

    /// Adds "Did you mean" if the name is a slip, and otherwise lists the likeliest tools. `server`
    /// is the server that the agent meant, or `None` if that is uncertain.
    fn advise_on_name(
        &mut self,
        refusal: Refusal,
        target: &Target,
        server: Option<&str>,
        parameters: Json<'_>,
    ) -> Refusal {
        let Some(name_hints_left) = self.name_hints_left.checked_sub(1) else {
            return self.search_or_give_up(refusal, target);
        };
        let is_first =
            std::mem::replace(&mut self.name_hints_left, name_hints_left) == MAX_WRONG_NAMES;
        if let Some(meant) = server.and_then(|server| self.meant_tool(server, &target.tool)) {
            return self.did_you_mean(refusal, target, &meant);
        }
        // Ranking is slow, so it is skipped in a preview, in the first judgement under `observe`,
        // and while the call still waits for lookups. No agent sees those refusals.
        let is_final_judgement = self.waits_for_lookups && self.wanted_lookups.is_empty();
        let ranked =
            if is_final_judgement { self.ranked(target, server, parameters) } else { Vec::new() };
        if ranked.is_empty() {
            return self.search_or_give_up(refusal, target);
        }
        let (offered, others) = ranked.split_at(ranked.len().min(TOOLS_OFFERED));
        let mut refusal = self.offer(refusal, target, offered);
        let own = others.iter().filter(|other| Some(&*other.server) == server);
        let others: Vec<&str> = own.map(|other| &*other.tool).collect();
        if is_first && !others.is_empty() {
            refusal.why += &format!("\nIts other tools: {}.", list_names(&others));
        }
        refusal
    }

    /// Returns the tool to name in "Did you mean", if there is one that a refusal may suggest.
    /// `server` is the correct name of a server. `tool` is the name as the agent wrote it, which
    /// may be correct too, or a slip such as `readFile` for `read_file`.
    fn meant_tool(&self, server: &str, tool: &str) -> Option<Target> {
        let (known, mut meant) = (self.catalog.server(server)?, Target::new(server, tool));
        if self.knows_all_tools(server) && known.tool(&meant).is_none() {
            let names: Vec<&str> = known.tool_names().collect();
            meant.tool = nearest::slip(tool, server, &names)?.into();
        }
        // If the agent has asked for that tool's schema and got nothing, suggesting the tool would
        // lead nowhere.
        (self.may_offer(&meant) && !self.agent_has_tried(&Suggestion::Show(meant.clone())))
            .then_some(meant)
    }

    fn did_you_mean(&mut self, mut refusal: Refusal, target: &Target, meant: &Target) -> Refusal {
        refusal.why += &format!(" Did you mean {meant}?");
        if !self.is_callable_here(meant) {
            refusal.why += " No script can call that one. It runs through execute_tool.";
        }
        let attempt = Attempt::Misnamed(target.clone());
        if self.attempts.contains(&attempt) && self.ledger.has_schema(meant) {
            refusal.then = "Retry under that name, whose schema this conversation has seen.".into();
        } else {
            refusal.next.push(Suggestion::Show(meant.clone()));
            refusal.to_remember.push(Told::Attempt(attempt));
        }
        if self.discovery == Discovery::Strict {
            refusal
        } else {
            self.with_signature(refusal, meant)
        }
    }

    /// The tools that `target` may mean, the likeliest first. The candidates are the tools of
    /// `server`, and any tool of exactly the called name on another server. If `server` is `None`,
    /// the tools of all servers are candidates.
    fn ranked(&self, target: &Target, server: Option<&str>, parameters: Json<'_>) -> Vec<Target> {
        let mut tools = Vec::new();
        for name in self.catalog.server_names() {
            let is_candidate =
                |tool: &&str| server.is_none_or(|it| it == name) || *tool == target.tool;
            let own = self.catalog.server(name).into_iter().flat_map(Server::tool_names);
            tools.extend(own.filter(is_candidate).map(|tool| Target::new(name, tool)));
        }
        tools.retain(|tool| self.may_offer(tool) && self.is_callable_here(tool));
        // When the tools of all servers are ranked, each tool's server name is added to its words,
        // so that a similar server name counts towards the match.
        let words = |tool: &Target| match server {
            Some(_) => tool.tool.clone(),
            None => format!("{} {}", tool.tool, tool.server),
        };
        let names: Vec<String> = tools.iter().map(words).collect();
        let candidates: Vec<Candidate<'_>> = (names.iter().zip(&tools))
            .map(|(name, tool)| Candidate { name, summary: self.summary(tool) })
            .collect();
        let keys: Vec<String> =
            parameters.members().take(nearest::MAX_TERMS).map(|(key, _)| key.into()).collect();
        let guess = Guess { server: server.unwrap_or_default(), name: &words(target), keys: &keys };
        let keys_of = |at: usize| self.schema(&tools[at]).map(Schema::keys).unwrap_or_default();
        let order = nearest::rank(&guess, &candidates, keys_of);
        order.into_iter().map(|at| tools[at].clone()).collect()
    }

    /// Adds the `offered` tools to the refusal, one on each line. Under `strict`, the refusal also
    /// suggests a discovery request if any of their schemas is unseen.
    fn offer(&self, mut refusal: Refusal, target: &Target, offered: &[Target]) -> Refusal {
        let is_strict = self.discovery == Discovery::Strict;
        let unseen = offered.iter().find(|tool| is_strict && !self.ledger.has_schema(tool));
        refusal.why += match unseen {
            Some(_) => " One of these may do what you meant:",
            None => " If one of these does what you meant, call it:",
        };
        for tool in offered {
            refusal.why += &format!("\n  {}", self.one_line(tool, target));
            refusal
                .to_remember
                .extend((!is_strict).then(|| Told::Attempt(Attempt::Offered(tool.clone()))));
        }
        let attempt = Attempt::Misnamed(target.clone());
        let is_repeated = self.attempts.contains(&attempt);
        refusal.to_remember.push(Told::Attempt(attempt));
        let Some(unseen) = unseen else {
            return Refusal {
                then: if is_repeated { GIVE_UP } else { NONE_OF_THEM }.into(),
                ..refusal
            };
        };
        let (show, then) = match self.show_whole_server(&unseen.server) {
            Some(show) => (show, "Then call the tool that does what you meant, if there is one."),
            None => (
                Suggestion::Show(unseen.clone()),
                "If you meant another tool, ask for that one instead. Call a tool once you have \
                 seen that it does what you meant.",
            ),
        };
        Refusal { then: then.into(), ..refusal }.with_next([show])
    }

    /// Describes a tool in one line, such as `read_file(path, lines?): Reads a file.` If the tool
    /// is not on the `called` server, the line names its server too.
    fn one_line(&self, tool: &Target, called: &Target) -> String {
        let mut line =
            if tool.server == called.server { display_name(&tool.tool) } else { tool.to_string() };
        // Under `strict` the agent must fetch a schema itself, so the line leaves out unseen keys.
        // A built-in server's keys are shown anyway, because discovery never shows them.
        let shows_keys = self.discovery != Discovery::Strict
            || self.ledger.has_schema(tool)
            || is_builtin_server(&tool.server);
        if let Some(schema) = self.schema(tool).filter(|_| shows_keys) {
            line += &format!("({})", schema.key_list());
        }
        match one_line_description(self.summary(tool)) {
            summary if summary.is_empty() => line,
            summary => format!("{line}: {}", text::clip(&summary, SUMMARY_CHARACTERS)),
        }
    }

    fn schema(&self, tool: &Target) -> Option<&'g Schema> {
        self.catalog.definition(tool)?.schema.as_ref()
    }

    /// The first sentence of the tool's description.
    fn summary(&self, tool: &Target) -> &'g str {
        let description = self.catalog.definition(tool).and_then(|it| it.description.as_deref());
        let text = description.unwrap_or_default().trim_start();
        let is_end = |pair: &[u8]| matches!(pair, b". " | b".\n" | b"\n\n");
        text.as_bytes().windows(2).position(is_end).map_or(text, |end| &text[..=end])
    }

    /// Whether a refusal may suggest the tool. It may not if the tool is denied or differs from the
    /// lock: the call would be refused again, and the agent could be shown a description that
    /// nobody has reviewed.
    fn may_offer(&self, tool: &Target) -> bool {
        self.policy.denial(tool).is_none()
            && self.difference(tool, self.catalog.definition(tool)).is_none()
    }

    /// Whether the call being judged could run the tool. `execute_tool` can run any tool, but a
    /// script cannot call a custom tool.
    fn is_callable_here(&self, tool: &Target) -> bool {
        tool.server != CUSTOM || matches!(self.pending.call.intent, Intent::Execute(_))
    }
}

/// Lists as many names as fit in `NAMES_CHARACTERS`, followed by a count of the rest.
pub fn list_names(all: &[&str]) -> String {
    let mut length = 0;
    let fitting = all.iter().take_while(|name| {
        length += display_name(name).len() + ", ".len();
        length <= NAMES_CHARACTERS
    });
    let fitting = fitting.count();
    text::list(all.iter().map(|name| display_name(name)), fitting)
}
