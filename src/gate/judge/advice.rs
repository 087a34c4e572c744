//! The way out for a call whose tool has not been shown.
//!
//! Each refusal suggests the shortest call that has not yet been tried in vain: the tool's own
//! schema, then the lists that show a wrong name or a server that is down, then a search.

use crate::gate::memory::ledger::{Ledger, Server, Shown};
use crate::gate::refusal::{Refusal, Rule};
use crate::nearest;
use crate::slop::discovery::{State, UNCUT_CHARACTERS};
use crate::slop::suggestion::Suggestion;
use crate::slop::{Target, is_builtin_server};
use crate::text::{self, display_name};

const RETRY: &str = "Then retry, with the keys that the schema names.";
const NAMES_SHOWN: usize = 12;

/// With `suggest`, the known names are searched for one that was meant, which takes time.
pub fn unverified(ledger: &Ledger, target: &Target, suggest: bool) -> Refusal {
    let server = ledger.server(&target.server);
    let tool = ledger.tool(target);
    let rule = match (server, tool) {
        (None, _) => Rule::ServerUnverified,
        (_, None) => Rule::ToolUnverified,
        _ => Rule::SchemaUnverified,
    };
    let show = Suggestion::Show(target.clone());
    let missed = ledger.tried_at(&show).filter(|at| tool.is_none_or(|tool| tool.used.get() < *at));
    if let Some((why, remedy)) =
        server.and_then(|it| outage(ledger, &target.server, it, missed.is_some()))
    {
        return Refusal { rule, why, next: vec![remedy, show], then: RETRY.into() };
    }

    let meant = (suggest && tool.is_none()).then(|| meant(ledger, target)).flatten();
    let wrong = tool.is_none() && server.map_or(ledger.is_absent(&target.server), |it| it.complete);
    let mut why = describe(ledger, target, wrong, suggest);
    if missed.is_some() && !wrong {
        why += " Asking for it returned nothing.";
    }
    if let Some(meant) = &meant {
        why += &format!(" Did you mean {meant}?");
    }

    let show_meant = meant.filter(|it| !ledger.has_shown(it)).map(Suggestion::Show);
    let show_meant = show_meant.filter(|step| ledger.tried_at(step).is_none());
    let (list_tools, search) =
        (Suggestion::ListTools(target.server.clone()), Suggestion::Search(target.tool.clone()));
    let renamed = "Then retry under a name that it shows.";
    let (next, then) = match (missed, show_meant) {
        (Some(at), _) if ledger.tried_at(&list_tools) < Some(at) => {
            let unlisted = server.is_none() && !wrong && !is_builtin_server(&target.server);
            (
                unlisted
                    .then_some(Suggestion::ListServers)
                    .into_iter()
                    .chain([list_tools])
                    .collect(),
                renamed.into(),
            )
        }
        (_, Some(step)) if wrong || missed.is_some() => (vec![step], renamed.into()),
        (None, _) => {
            (vec![show], if_nothing(server.is_some(), tool.is_some() || wrong, &list_tools))
        }
        _ if ledger.tried_at(&search).is_none() => (vec![search], renamed.into()),
        _ => (
            Vec::new(),
            format!(
                "Use a tool that exists. If this one should, tell the user: it can run once {show} shows it, \
             or once they start the guard with --exempt for it."
            ),
        ),
    };
    Refusal { rule, why, next, then }
}

/// Why a server shows no tools just now, and the call that changes that.
fn outage(
    ledger: &Ledger,
    server_name: &str,
    server: &Server,
    missed: bool,
) -> Option<(String, Suggestion)> {
    let (state, remedy) = match server.state {
        State::Down => ("is down", Suggestion::Reconnect(server_name.into())),
        State::NeedsLogin => ("needs a login", Suggestion::Login(server_name.into())),
        State::Connecting if missed => {
            ("is still connecting; give it a moment", Suggestion::ListTools(server_name.into()))
        }
        State::Connecting | State::Ready => return None,
    };
    let mut why = format!("The server \"{}\" {state}.", display_name(server_name));
    if server.state != State::Connecting && ledger.tried_at(&remedy).is_some() {
        why += " One attempt has failed already. If the next does too, stop and tell the user.";
    }
    Some((why, remedy))
}

fn describe(ledger: &Ledger, target: &Target, wrong: bool, suggest: bool) -> String {
    let (server_name, tool_name) = (display_name(&target.server), display_name(&target.tool));
    let real = |label: &str, wrong: &str, names: &mut dyn Iterator<Item = &str>| {
        let mut names: Vec<&str> = names.take(if suggest { usize::MAX } else { 0 }).collect();
        let close = nearest::ranked(wrong, names.iter().copied());
        names.sort_by_key(|name| {
            close.iter().take(NAMES_SHOWN).position(|it| it == name).unwrap_or(NAMES_SHOWN)
        });
        let listed = text::list(names.iter().map(|it| display_name(it)), NAMES_SHOWN);
        if names.is_empty() { listed } else { format!(" {label}: {listed}.") }
    };
    match (ledger.server(&target.server), ledger.tool(target).map(|tool| &tool.shown)) {
        (None, _) if wrong => {
            let servers = real("The servers", &target.server, &mut ledger.server_names());
            format!("No server is named \"{server_name}\".{servers}")
        }
        (None, _) => {
            format!("This conversation has not confirmed that the server \"{server_name}\" exists.")
        }
        (Some(server), None) if wrong => {
            let tools = real("Its tools", &target.tool, &mut server.tool_names());
            format!("The server \"{server_name}\" has no tool \"{tool_name}\".{tools}")
        }
        (Some(_), None) => {
            format!(
                "This conversation has not confirmed that \"{server_name}\" has a tool \"{tool_name}\"."
            )
        }
        (_, Some(Shown::Cut)) => format!(
            "Its schema came in a reply of over {UNCUT_CHARACTERS} characters. Hosts cut those, so ask for it alone."
        ),
        (_, Some(_)) => "This conversation has not seen its schema.".into(),
    }
}

/// The known tool that `target` is most likely a mistake for.
fn meant(ledger: &Ledger, target: &Target) -> Option<Target> {
    let on = |server: &str| Target::new(server, &target.tool);
    let near_tool = |server: &str| {
        let tool = nearest::best(&target.tool, ledger.server(server)?.tool_names())?;
        Some(Target::new(server, tool))
    };
    let near = match ledger.server(&target.server) {
        Some(_) => near_tool(&target.server),
        None => nearest::best(&target.server, ledger.server_names())
            .map(|it| near_tool(it).unwrap_or_else(|| on(it))),
    };
    let elsewhere = || ledger.server_names().map(on).find(|it| ledger.tool(it).is_some());
    near.or_else(elsewhere).or_else(|| target.fallback())
}

/// Steps 1 and 2, as far as they are still missing.
fn if_nothing(server_known: bool, tools_known: bool, list_tools: &Suggestion) -> String {
    let list_tools = text::clip(&list_tools.to_string(), 200).into_owned();
    match (server_known, tools_known) {
        (_, true) => RETRY.into(),
        (true, _) => format!("{RETRY}\nIf it returns nothing, list the tools with {list_tools}."),
        (false, _) => format!(
            "{RETRY}\nIf it returns nothing, list the servers with {} and the tools with {list_tools}.",
            Suggestion::ListServers
        ),
    }
}
