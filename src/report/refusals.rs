//! `--refused`: one line for each call or shell command that broke a rule.

use std::collections::VecDeque;
use std::io;

use serde::Serialize;
use serde_json::ser::CompactFormatter;

use super::columns::{self, Align};
use super::guards::Guards;
use super::input::Entry;
use super::table::Key;
use crate::audit::fields::Decision;
use crate::audit::record::{Call, Shell};
use crate::audit::{Record, write_json};

pub const MAX_REFUSALS: usize = 100_000;

#[derive(Default)]
pub struct Refusals {
    /// The last ones that were read, each with its guard.
    rows: VecDeque<(Key, Refusal)>,
    pub is_truncated: bool,
}

/// `--json` prints this, so fields are only ever added.
#[derive(Serialize)]
struct Refusal {
    timestamp: String,
    decision: Decision,
    project: Option<String>,
    host: Option<String>,
    server: Option<String>,
    /// The meta-tool where a call named no tool, and the program of a shell command.
    tool: String,
    rule: String,
    glob: Option<String>,
}

impl Refusals {
    pub fn add(&mut self, entry: &Entry<'_>) {
        let refusal = |decision, tool: &str, rule: &str| Refusal {
            timestamp: entry.timestamp.to_string(),
            decision,
            project: None,
            host: None,
            server: None,
            tool: tool.into(),
            rule: rule.into(),
            glob: None,
        };
        let refusal = match &entry.record {
            Record::Call(call @ Call { rule: Some(rule), .. }) => Refusal {
                server: call.server.as_deref().map(Into::into),
                glob: call.glob.as_deref().map(Into::into),
                ..refusal(call.decision, call.tool.as_deref().unwrap_or(call.via.name()), rule)
            },
            Record::Shell(Shell { decision, rule, program, directory }) => Refusal {
                project: directory.as_deref().map(Into::into),
                ..refusal(*decision, program, rule)
            },
            _ => return,
        };
        if self.rows.len() == MAX_REFUSALS {
            self.rows.pop_front();
            self.is_truncated = true;
        }
        self.rows.push_back((Key::of(&entry.guard), refusal));
    }

    pub fn json_lines(self, guards: &Guards) -> io::Result<String> {
        let mut out = Vec::new();
        for refusal in self.in_order(guards) {
            write_json(&mut out, &refusal, CompactFormatter)?;
            out.push(b'\n');
        }
        String::from_utf8(out).map_err(io::Error::other)
    }

    pub fn text(self, guards: &Guards) -> String {
        let rows = self.in_order(guards).into_iter().map(|refusal| {
            let time = refusal.timestamp.get(..19).unwrap_or(&refusal.timestamp).replace('T', " ");
            let decision =
                if refusal.decision == Decision::Observed { "observed" } else { "refused" };
            let server = refusal.server.map(|server| server + "/").unwrap_or_default();
            [
                time,
                decision.into(),
                refusal.project.unwrap_or_else(|| "-".into()),
                refusal.host.unwrap_or_else(|| "-".into()),
                server + &refusal.tool,
                refusal.rule,
                refusal.glob.unwrap_or_default(),
            ]
        });
        columns::lay_out([Align::Left; 7], rows)
    }

    fn in_order(self, guards: &Guards) -> Vec<Refusal> {
        let mut refusals = Vec::with_capacity(self.rows.len());
        for (guard, mut refusal) in self.rows {
            if let Some(place) = guards.place_of(guard) {
                refusal.project.clone_from(&place.project);
                refusal.host.clone_from(&place.host);
            }
            refusals.push(refusal);
        }
        refusals.sort_by(|left, right| left.timestamp.cmp(&right.timestamp));
        refusals
    }
}
