//! `--calls` and `--refused`: one line for each call, in order of time.
//!
//! The user can list log files in any order, so every row is kept and sorted at the end. To keep
//! rows small, each distinct string is stored once, and a row holds only its position in that
//! store.

use std::borrow::Cow;
use std::collections::HashMap;
use std::io::{self, Write};

use jiff::Timestamp;
use serde::Serialize;

use super::columns::{Align, Columns};
use super::guards::Guards;
use super::input::Entry;
use super::table::{Key, Recent};
use super::{Options, View};
use crate::audit::fields::{Decision, Enforced, Outcome, Rule, Via};
use crate::audit::record::{Call, Fault, Review, Shell};
use crate::audit::{Record, write_json};

/// Once a row's reason is this long, no further faults are added to it.
const MAX_REASON_BYTES: usize = 200;

#[derive(Default)]
pub struct List {
    rows: Vec<Row>,
    texts: Texts,
    /// The recent requests, kept so that a later `fault`, `review` or `result` record can be added
    /// to their rows.
    requests: Recent<Request>,
}

/// One call of a meta-tool. A script has a row for each of its tools.
#[derive(Default)]
struct Request {
    /// Positions in [`List::rows`].
    rows: Vec<usize>,
    /// The first rule for which one of the request's tools was refused. A script is refused as a
    /// whole, so this rule stopped its other tools too.
    rule: Text,
    /// The decision of its latest `call` record, or `None` once the request has its result.
    decision: Option<Decision>,
}

#[derive(Clone, Copy)]
struct Row {
    /// Microseconds since 1970, or `i64::MIN` for a timestamp that cannot be read.
    time: i64,
    guard: Key,
    decision: Decision,
    outcome: Option<Outcome>,
    /// Whether the tool is called by a script, and no review has found it to break a rule. Such a
    /// tool may be a bystander: one that was stopped only because another tool of its script broke
    /// a rule.
    may_be_bystander: bool,
    /// The project of a shell command. A call leaves this empty, because its project is looked up
    /// from the guard that wrote the record.
    project: Text,
    server: Text,
    tool: Text,
    rule: Text,
    glob: Text,
    reason: Text,
    enforced: Text,
    session: Text,
}

/// A row as `--json` prints it. Other programs read that output, so fields may be added but never
/// renamed or removed.
#[derive(Serialize)]
struct Line<'a> {
    timestamp: Option<String>,
    decision: Decision,
    project: Option<&'a str>,
    host: Option<&'a str>,
    server: Option<&'a str>,
    /// The tool's name. A call that named no tool has its meta-tool here, and a shell command has
    /// its program.
    tool: Option<&'a str>,
    rule: Option<&'a str>,
    glob: Option<&'a str>,
    reason: Option<&'a str>,
    enforced: Option<&'a str>,
    outcome: Option<Outcome>,
    session: Option<&'a str>,
    /// The tool was stopped, or would have been, for what another tool of its script did.
    #[serde(skip)]
    is_bystander: bool,
}

/// A position in [`Texts`], counted from 1. The default, 0, stands for no text.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Text(u32);

#[derive(Default)]
struct Texts {
    all: Vec<Box<str>>,
    positions: HashMap<Key, Text>,
}

impl Texts {
    fn add(&mut self, text: Option<&str>) -> Text {
        let Some(text) = text else { return Text::default() };
        *self.positions.entry(Key::of(text)).or_insert_with(|| {
            self.all.push(text.into());
            Text(self.all.len() as u32)
        })
    }

    fn get(&self, text: Text) -> Option<&str> {
        Some(self.all.get(text.0.checked_sub(1)? as usize)?)
    }
}

impl List {
    pub fn add(&mut self, entry: &Entry<'_>, options: &Options) {
        let request = |id| Key::of((&entry.guard, id));
        match &entry.record {
            Record::Call(call) => self.add_call(entry, request(call.id.as_ref()), call, options),
            Record::Fault(fault) => self.add_fault(request(fault.id.as_ref()), fault),
            Record::Review(review) => self.add_review(request(review.id.as_ref()), review),
            Record::Result(result) => {
                let Some(request) = self.requests.get_mut(request(Some(&result.id))) else {
                    return;
                };
                request.decision = None;
                for at in &request.rows {
                    self.rows[*at].outcome = Some(result.outcome);
                }
            }
            Record::Shell(shell) if options.selects(None, &shell.program) => {
                self.add_shell(entry, shell);
            }
            _ => {}
        }
    }

    fn add_shell(&mut self, entry: &Entry<'_>, shell: &Shell<'_>) {
        let rule = self.texts.add(Some(&shell.rule));
        self.rows.push(Row {
            project: self.texts.add(shell.repository.as_deref().or(shell.directory.as_deref())),
            tool: self.texts.add(Some(&shell.program)),
            rule,
            enforced: rule,
            ..Row::new(entry, shell.decision)
        });
    }

    fn add_call(&mut self, entry: &Entry<'_>, key: Key, call: &Call<'_>, options: &Options) {
        // A second `call` record with the same id is either the next tool of a script, or a new
        // request for which the host has used the id again.
        let is_continued =
            |open: &Request| open.decision == Some(call.decision) && call.via != Via::ExecuteTool;
        let mut request = self.requests.remove(key).filter(is_continued).unwrap_or_default();
        let rule = self.texts.add(call.rule.as_deref());
        // Under `--observe`, a call that broke no rule may still be one that the settings would
        // have asked the user about. Its `enforced` field says so, and it is then listed too.
        let is_listed = options.view == View::Calls
            || call.rule.is_some()
            || (options.lists_as_enforced() && call.enforced.is_some());
        if is_listed && options.selects(call.server.as_deref(), call.tool_or_via()) {
            request.rows.push(self.rows.len());
            let enforced = match enforced(call) {
                None if call.decision == Decision::Refused => request.rule,
                enforced => self.texts.add(enforced),
            };
            self.rows.push(Row {
                server: self.texts.add(call.server.as_deref()),
                tool: self.texts.add(Some(call.tool_or_via())),
                rule,
                glob: self.texts.add(call.glob.as_deref()),
                reason: self.texts.add(call.reason.as_deref()),
                enforced,
                session: self.texts.add(call.session.as_deref()),
                may_be_bystander: call.via != Via::ExecuteTool,
                ..Row::new(entry, call.decision)
            });
        }
        if call.decision == Decision::Refused && request.rule == Text::default() {
            request.rule = rule;
            for at in &request.rows {
                self.rows[*at].enforced = rule;
            }
        }
        request.decision = Some(call.decision);
        self.requests.insert(key, request);
    }

    fn add_review(&mut self, key: Key, review: &Review<'_>) {
        if let Some(at) = self.row_of(key, &review.server, &review.tool) {
            let row = &mut self.rows[at];
            row.may_be_bystander &= review.rule.is_none();
            if review.enforced.is_some() {
                row.enforced = self.texts.add(review.enforced.as_deref());
            }
            if review.reason.is_some() {
                row.reason = self.texts.add(review.reason.as_deref());
            }
        }
    }

    fn add_fault(&mut self, key: Key, fault: &Fault<'_>) {
        let Some(at) = self.row_of(key, &fault.server, &fault.tool) else { return };
        let described = describe_fault(&fault.key, &fault.problem, fault.nearest.as_deref());
        let reason = match self.texts.get(self.rows[at].reason) {
            None => described,
            Some(earlier) if earlier.len() < MAX_REASON_BYTES => format!("{earlier}, {described}"),
            Some(_) => return,
        };
        self.rows[at].reason = self.texts.add(Some(&reason));
    }

    fn row_of(&mut self, request: Key, server: &str, tool: &str) -> Option<usize> {
        let names = (self.texts.add(Some(server)), self.texts.add(Some(tool)));
        let rows = &self.requests.get_mut(request)?.rows;
        rows.iter().copied().rfind(|at| (self.rows[*at].server, self.rows[*at].tool) == names)
    }

    pub fn write(self, out: &mut impl Write, guards: &Guards, options: &Options) -> io::Result<()> {
        // The rows' positions are sorted instead of the rows, because a stable sort copies what it
        // sorts, and a position is much smaller than a row.
        let mut order: Vec<u32> = (0..self.rows.len() as u32).collect();
        if options.lists_as_enforced() {
            let allowed = Some(Enforced::Allowed.name());
            order.retain(|at| self.texts.get(self.rows[*at as usize].enforced) != allowed);
        }
        order.sort_by_key(|at| self.rows[*at as usize].time);
        let lines = order.iter().map(|at| self.line(&self.rows[*at as usize], guards));
        if options.json {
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
        let (text, place) = (|text| self.texts.get(text), guards.place_of(row.guard));
        Line {
            timestamp: Timestamp::from_microsecond(row.time).ok().map(|time| format!("{time:.6}")),
            decision: row.decision,
            project: text(row.project).or_else(|| place?.project.as_deref()),
            host: place.and_then(|place| place.host.as_deref()),
            server: text(row.server),
            tool: text(row.tool),
            rule: text(row.rule),
            glob: text(row.glob),
            reason: text(row.reason),
            enforced: text(row.enforced),
            outcome: row.outcome,
            session: text(row.session),
            is_bystander: row.may_be_bystander
                && row.enforced != row.rule
                && text(row.enforced).and_then(Rule::named).is_some(),
        }
    }
}

/// A fault in few words, such as `dry_run for dryRun` or `path (missing)`.
pub fn describe_fault(key: &str, problem: &str, nearest: Option<&str>) -> String {
    match nearest {
        Some(meant) => format!("{key} for {meant}"),
        None => format!("{key} ({problem})"),
    }
}

/// What the guard did with a call, or would have done without `--observe`: a rule's name, `allowed`
/// or `ask`. This is `None` if the `call` record alone does not tell.
fn enforced<'c>(call: &'c Call<'_>) -> Option<&'c str> {
    let rule = call.rule.as_deref();
    call.enforced.as_deref().or(match call.decision {
        Decision::Allowed => Some(Enforced::Allowed.name()),
        Decision::Refused => rule,
        // The record does not tell what would have happened to a blind call, because
        // `discovery = "auto"` might have let it run. Any other broken rule always stops a call.
        Decision::Observed => {
            rule.filter(|rule| !Rule::named(rule).is_some_and(Rule::is_about_discovery))
        }
    })
}

impl Row {
    fn new(entry: &Entry<'_>, decision: Decision) -> Self {
        let [project, server, tool, rule, glob, reason, enforced, session] = Default::default();
        let time = entry.timestamp.parse().map_or(i64::MIN, Timestamp::as_microsecond);
        let (guard, outcome) = (Key::of(&entry.guard), None);
        Self {
            time,
            guard,
            decision,
            outcome,
            may_be_bystander: false,
            project,
            server,
            tool,
            rule,
            glob,
            reason,
            enforced,
            session,
        }
    }
}

impl Line<'_> {
    fn cells(&self) -> [Cow<'_, str>; 9] {
        let time = self.timestamp.as_deref().and_then(|time| time.get(..19));
        let tool = self.tool.unwrap_or_default();
        let bystander = self.is_bystander.then_some("with its script");
        [
            time.unwrap_or("-").replace('T', " ").into(),
            self.decision.name().into(),
            self.project.unwrap_or("-").into(),
            self.host.unwrap_or("-").into(),
            self.server.map_or(tool.into(), |server| format!("{server}/{tool}").into()),
            self.outcome.map_or("", Outcome::name).into(),
            self.verdict(),
            self.reason.or(self.glob).or(bystander).unwrap_or_default().into(),
            self.session.unwrap_or_default().into(),
        ]
    }

    /// The rule that stopped a call, or what would have happened to it without `--observe`.
    fn verdict(&self) -> Cow<'_, str> {
        let is_allowed = self.enforced == Some(Enforced::Allowed.name());
        match (self.decision, self.enforced) {
            (Decision::Refused, _) | (_, None) => {
                self.rule.or(self.enforced).unwrap_or_default().into()
            }
            (Decision::Allowed, _) if is_allowed => "".into(),
            _ if is_allowed => "would allow".into(),
            (_, Some(enforced)) if enforced == Enforced::Ask.name() => "would ask".into(),
            (_, Some(rule)) => format!("would refuse: {rule}").into(),
        }
    }
}
