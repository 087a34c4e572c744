//! The gate's events as audit records.

use std::env;

use super::fields::{Name, Scope};
use super::record::{Call, CallResult, Fault, Hello, Record, Review};
use super::repository::repository_of;
use crate::gate::event::{CallEvent, Event};
use crate::slop::Target;

pub fn to_record(event: &Event) -> Record<'_> {
    match event {
        Event::Hello { host, child } => Record::Hello(Hello {
            host: host.name.as_deref().map(Into::into),
            host_version: host.version.as_deref().map(Into::into),
            slop_mcp: child.version.as_deref().map(Into::into),
            directory: env::current_dir().ok().map(|path| path.display().to_string().into()),
            repository: env::current_dir()
                .ok()
                .and_then(|path| repository_of(&path))
                .map(|path| path.display().to_string().into()),
        }),
        Event::Call(CallEvent {
            id,
            conversation,
            via,
            decision,
            target,
            rule,
            enforced,
            reason,
            session,
            glob,
            unchecked,
        }) => {
            let (server, tool) = target.as_ref().map(names).unzip();
            Record::Call(Call {
                decision: *decision,
                server,
                tool,
                rule: rule.map(|rule| rule.name().into()),
                glob: glob.as_deref().map(Into::into),
                id: id.as_ref().map(Into::into),
                via: *via,
                conversation: conversation.0,
                reason: reason.map(Into::into),
                enforced: enforced.map(|enforced| enforced.name().into()),
                session: session.as_deref().map(Into::into),
                unchecked: *unchecked,
            })
        }
        Event::Fault { id, target, fault } => {
            let (server, tool) = names(target);
            Record::Fault(Fault {
                problem: fault.kind().as_str().into(),
                server,
                tool,
                key: fault.key.as_str().into(),
                nearest: fault.nearest.as_deref().map(Into::into),
                id: id.as_ref().map(Into::into),
            })
        }
        Event::Review { id, target, decision, rule, reason, enforced } => {
            let (server, tool) = names(target);
            let rule = rule.map(|rule| rule.name().into());
            Record::Review(Review {
                decision: *decision,
                server,
                tool,
                rule,
                reason: reason.map(Into::into),
                enforced: enforced.map(|enforced| enforced.name().into()),
                id: Some(id.into()),
            })
        }
        Event::Approval { id, target, approval, reason } => {
            let (server, tool) = names(target);
            Record::Approval {
                decision: *approval,
                reason: reason.map(Into::into),
                server,
                tool,
                id: id.as_ref().map(Into::into),
            }
        }
        Event::Result { id, via, target, outcome, duration } => {
            let (server, tool) = target.as_ref().map(names).unzip();
            Record::Result(CallResult {
                outcome: *outcome,
                server,
                tool,
                duration_ms: duration.as_micros() as f64 / 1000.0,
                id: id.into(),
                via: *via,
            })
        }
        &Event::Learned { conversation, servers, tools, schemas } => {
            Record::Learned { servers, tools, schemas, conversation: conversation.0 }
        }
        Event::Forgot { server, tool } => Record::Forgot {
            scope: match (server, tool) {
                (None, _) => Scope::Conversation,
                (Some(_), None) => Scope::Server,
                (Some(_), Some(_)) => Scope::Tool,
            },
            server: server.as_deref().map(Into::into),
            tool: tool.as_deref().map(Into::into),
        },
        Event::Manage { action, server, tool } => Record::Manage {
            action: action.as_str().into(),
            server: server.as_deref().map(Into::into),
            tool: tool.as_deref().map(Into::into),
        },
        Event::SchemaChanged(target) => {
            let (server, tool) = names(target);
            Record::SchemaChanged { server, tool }
        }
        Event::Dropped { from, error, bytes } => {
            Record::Dropped { from: *from, reason: error.to_string().into(), bytes: *bytes }
        }
    }
}

fn names(target: &Target) -> (Name<'_>, Name<'_>) {
    (target.server.as_str().into(), target.tool.as_str().into())
}
