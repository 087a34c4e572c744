//! `--calls` and `--refused`: one line for each call, in order of time.
//!
//! The user can list log files in any order, so every row is kept and sorted at the end. To save
//! memory, each distinct [`Origin`] and [`CallDetails`] is stored once, and the rows share them.

use std::borrow::Cow;
use std::io::{self, Write};

use indexmap::IndexSet;
use serde::Serialize;

use super::columns::{Align, Columns};
use super::guards::Guards;
use super::input::{LogEntry, Moment};
use super::request::Request;
use super::table::IdHash;
use super::{Options, View};
use crate::audit::fields::{Decision, Enforced, Name, Outcome};
use crate::audit::{Record, write_json};

#[derive(Default)]
pub struct List {
    rows: Vec<Row>,
    origins: IndexSet<Origin>,
    details: IndexSet<CallDetails>,
}

struct Row {
    moment: Moment,
    decision: Decision,
    /// An index into [`List::origins`].
    origin: u32,
    /// An index into [`List::details`].
    details: u32,
}

/// Where a call or a shell command was made.
#[derive(PartialEq, Eq, Hash)]
struct Origin {
    guard_id: IdHash,
    /// A shell command's project. A call has `None`, and its project is looked up by `guard_id`.
    project: Option<Name<'static>>,
    session: Option<Name<'static>>,
}

/// What was called, and what became of the call.
#[derive(Default, PartialEq, Eq, Hash, Serialize)]
struct CallDetails {
    server: Option<Name<'static>>,
    /// The tool's name. For a call that named no tool this is the meta-tool, and for a shell
    /// command it is the program.
    tool: String,
    rule: Option<Name<'static>>,
    /// The glob in the settings that matched the call.
    glob: Option<Name<'static>>,
    reason: Option<String>,
    /// What happened, or would have happened without `--observe`: `allowed`, `ask`, or the name of
    /// the refusing rule.
    enforced: Option<String>,
    outcome: Option<Outcome>,
    /// Another call in the same script broke the rule that stopped this one.
    #[serde(skip)]
    is_bystander: bool,
}

/// A row as `--json` prints it. Other programs read that output, so fields may be added but never
/// renamed or removed.
#[derive(Serialize)]
struct Line<'a> {
    timestamp: Option<String>,
    decision: Decision,
    project: Option<&'a str>,
    host: Option<&'a str>,
    #[serde(flatten)]
    details: &'a CallDetails,
    session: Option<&'a str>,
}

impl List {
    pub fn add_request(&mut self, request: &Request, options: &Options) {
        for (moment, call) in &request.calls {
            if !options.should_list(request, call) {
                continue;
            }
            let origin =
                Origin { guard_id: request.guard_id, project: None, session: call.session.clone() };
            let details = CallDetails {
                server: call.server.clone(),
                tool: call.tool_or_meta_tool().into(),
                rule: call.rule.clone(),
                glob: call.glob.clone(),
                reason: request.reason(call),
                enforced: request.enforced(call).map(String::from),
                outcome: request.outcome,
                is_bystander: request.is_bystander(call),
            };
            self.add(*moment, call.decision, origin, details);
        }
    }

    pub fn add_shell(&mut self, entry: &LogEntry, options: &Options) {
        let Record::Shell(shell) = &entry.record else { return };
        if options.view == View::Summary || !options.selects(None, &shell.program) {
            return;
        }
        let project = shell.repository.clone().or(shell.directory.clone());
        let origin = Origin { guard_id: entry.guard_id, project, session: None };
        let details = CallDetails {
            tool: shell.program.to_string(),
            rule: Some(shell.rule.clone()),
            enforced: Some(shell.rule.to_string()),
            ..CallDetails::default()
        };
        self.add(entry.moment, shell.decision, origin, details);
    }

    fn add(&mut self, moment: Moment, decision: Decision, origin: Origin, details: CallDetails) {
        let origin = self.origins.insert_full(origin).0 as u32;
        let details = self.details.insert_full(details).0 as u32;
        self.rows.push(Row { moment, decision, origin, details });
    }

    pub fn write(mut self, out: &mut dyn Write, guards: &Guards, json: bool) -> io::Result<()> {
        self.rows.sort_unstable_by_key(|row| row.moment);
        let lines = self.rows.iter().map(|row| self.line(row, guards));
        if json {
            let mut json = Vec::new();
            for line in lines {
                json.clear();
                write_json(&mut json, &line)?;
                json.push(b'\n');
                out.write_all(&json)?;
            }
            return Ok(());
        }
        let (mut columns, mut text) = (Columns::new([Align::Left; 9]), String::new());
        lines.clone().for_each(|line| columns.make_room_for(&line.cells()));
        for line in lines {
            text.clear();
            columns.push_line(&mut text, &line.cells());
            out.write_all(text.as_bytes())?;
        }
        Ok(())
    }

    fn line<'a>(&'a self, row: &Row, guards: &'a Guards) -> Line<'a> {
        let origin = &self.origins[row.origin as usize];
        let place = guards.place_of(origin.guard_id);
        Line {
            timestamp: row.moment.time().map(|time| format!("{time:.6}")),
            decision: row.decision,
            project: origin.project.as_deref().or_else(|| place?.project.as_deref()),
            host: place.and_then(|place| place.host.as_deref()),
            details: &self.details[row.details as usize],
            session: origin.session.as_deref(),
        }
    }
}

impl Line<'_> {
    fn cells(&self) -> [Cow<'_, str>; 9] {
        let CallDetails { server, tool, glob, reason, outcome, .. } = self.details;
        let time = self.timestamp.as_deref().and_then(|time| time.get(..19));
        let bystander = self.details.is_bystander.then_some("with its script");
        [
            time.unwrap_or("-").replace('T', " ").into(),
            self.decision.name().into(),
            self.project.unwrap_or("-").into(),
            self.host.unwrap_or("-").into(),
            server.as_deref().map_or(tool.into(), |server| format!("{server}/{tool}").into()),
            outcome.map_or("", Outcome::name).into(),
            self.verdict(),
            reason.as_deref().or(glob.as_deref()).or(bystander).unwrap_or_default().into(),
            self.session.unwrap_or_default().into(),
        ]
    }

    /// The rule that stopped a call, or what would have happened to it without `--observe`.
    fn verdict(&self) -> Cow<'_, str> {
        let enforced = self.details.enforced.as_deref();
        let is_allowed = enforced == Some(Enforced::Allowed.name());
        match (self.decision, enforced) {
            (Decision::Refused, _) | (_, None) => {
                self.details.rule.as_deref().or(enforced).unwrap_or_default().into()
            }
            (Decision::Allowed, _) if is_allowed => "".into(),
            _ if is_allowed => "would allow".into(),
            (_, Some(enforced)) if enforced == Enforced::Ask.name() => "would ask".into(),
            (_, Some(rule)) => format!("would refuse: {rule}").into(),
        }
    }
}
