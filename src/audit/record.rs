//! Every record and its fields. Programs read these names, so they only ever gain members.

use tracing::{Value, info};

use super::FORMAT_VERSION;
use crate::gate::event::{Decision, Event, Outcome, Side, Via};
use crate::gate::settings::{Discovery, Settings};
use crate::slop::Target;
use crate::wire::id::{Id, IdKey};

/// Only the program is named: its arguments can hold secrets.
pub fn start(program: &str, child: u32, settings: &Settings) {
    info!(
        event = "start",
        format = FORMAT_VERSION,
        version = env!("CARGO_PKG_VERSION"),
        mode = if settings.observe { "observe" } else { "enforce" },
        assist = settings.discovery == Discovery::Assist,
        program,
        pid = std::process::id(),
        child_pid = child,
    );
}

pub fn exit(status: i32, cause: &str) {
    info!(event = "exit", status, cause);
}

/// A command that the hook stopped. Its text can hold secrets, so only the program is named.
pub fn shell(observed: bool, rule: &str, program: &str) {
    let decision = if observed { "observed" } else { "refused" };
    info!(event = "shell", decision, rule, program);
}

pub(super) fn lines_dropped(count: u64) {
    info!(event = "lines-dropped", count);
}

/// Records the events and leaves the list empty.
pub fn flush(events: &mut Vec<Event>) {
    events.drain(..).for_each(|event| write(&event));
}

fn write(event: &Event) {
    match event {
        Event::Call { id, conversation, via, target, decision, unchecked } => {
            let (decision, rule) = match decision {
                Decision::Allowed => ("allowed", None),
                Decision::Refused(rule) => ("refused", Some(rule.name())),
                Decision::Observed(rule) => ("observed", Some(rule.name())),
            };
            let ((server, tool), via) = (names(target.as_ref()), via_name(*via));
            let unchecked = unchecked.then_some(true);
            with_id(id.as_ref(), |id| {
                info!(
                    event = "call",
                    decision, server, tool, rule, id, via, conversation, unchecked
                )
            });
        }
        Event::Fault { id, target, fault } => {
            let (server, tool) = names(Some(target));
            let (key, problem, nearest) =
                (fault.key.as_str(), fault.kind, fault.nearest.as_deref());
            with_id(id.as_ref(), |id| {
                info!(event = "fault", problem, server, tool, key, nearest, id)
            });
        }
        Event::Result { id, via, target, outcome, duration } => {
            let outcome = match outcome {
                Outcome::Ok => "ok",
                Outcome::Error => "error",
                Outcome::Cancelled => "cancelled",
                Outcome::Unanswered => "unanswered",
            };
            let ((server, tool), via) = (names(target.as_ref()), via_name(*via));
            let duration_ms = duration.as_micros() as f64 / 1000.0;
            with_id(Some(id), |id| {
                info!(event = "result", outcome, server, tool, duration_ms, id, via)
            });
        }
        Event::Learned { conversation, servers, tools, schemas } => {
            info!(event = "learned", servers, tools, schemas, conversation);
        }
        Event::Forgot { server, tool } => {
            let scope = match (server, tool) {
                (None, _) => "conversation",
                (_, None) => "server",
                _ => "tool",
            };
            info!(event = "forgot", scope, server = server.as_deref(), tool = tool.as_deref());
        }
        Event::Dropped { from, error, bytes } => {
            let from = if *from == Side::Host { "host" } else { "child" };
            info!(event = "dropped", from, reason = error.to_string(), bytes);
        }
    }
}

fn names(target: Option<&Target>) -> (Option<&str>, Option<&str>) {
    target.map(|it| (it.server.as_str(), it.tool.as_str())).unzip()
}

fn via_name(via: Via) -> &'static str {
    match via {
        Via::Execute => "execute_tool",
        Via::Script => "run_slop",
        Via::Definition => "customize_tools",
    }
}

/// An id keeps its JSON type in the record.
fn with_id(id: Option<&Id>, record: impl FnOnce(&dyn Value)) {
    let Some(id) = id else { return record(&tracing::field::Empty) };
    if let Ok(number) = id.text().parse::<i64>() {
        return record(&number);
    }
    match id.key() {
        IdKey::Text(text) => record(&&*text),
        IdKey::Number(_) => record(&id.text().parse::<f64>().ok()),
    }
}
