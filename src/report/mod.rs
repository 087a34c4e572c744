//! `report`: reads audit records in one pass, and summarises or lists them.

pub mod columns;
mod guards;
mod input;
mod list;
mod observed;
mod render;
mod request;
mod since;
mod summary;
mod table;
mod tally;

use std::io::{self, Write};
use std::path::PathBuf;

use input::{LogEntry, LogReader};
use list::List;
use request::{OpenRequests, Request};
pub use since::Since;
use tally::Tally;

use crate::audit::fields::Enforced;
use crate::audit::record::{Call, FORMAT_VERSION, PROBE_SERVER};
use crate::audit::{Record, indented_json};
use crate::gate::policy::ToolPattern;
use crate::slop::Target;
use crate::text::counted;

pub struct Options {
    /// The path `-` stands for standard input.
    pub files: Vec<PathBuf>,
    pub since: Option<Since>,
    /// The globs of `--tool`. If there are any, the report covers only the tools that match one.
    pub tools: Vec<ToolPattern>,
    pub view: View,
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Summary,
    /// `--refused`: a list of the calls and shell commands that the guard objected to.
    Refusals,
    /// `--calls`: a list of every call, and of the shell commands that broke a rule.
    Calls,
}

pub struct Report<'o> {
    options: &'o Options,
    reader: LogReader,
    tally: Tally,
    list: List,
}

impl Options {
    fn should_list(&self, request: &Request, call: &Call<'_>) -> bool {
        let is_in_view = match self.view {
            View::Summary => false,
            View::Calls => true,
            // `--json` lists every call that broke a rule. Under `--observe`, that includes blind
            // calls which the user's settings would allow. A program can filter those out by their
            // `enforced` field.
            View::Refusals if self.json => call.rule.is_some(),
            // Without `--json`, list a call if it broke a rule, or if without `--observe` it would
            // have been refused or needed approval. Leave out a call that the user's settings would
            // allow.
            View::Refusals => {
                (call.rule.is_some() || call.enforced.is_some())
                    && request.enforced(call) != Some(Enforced::Allowed.name())
            }
        };
        is_in_view && self.selects_call(call)
    }

    fn selects_call(&self, call: &Call<'_>) -> bool {
        self.selects(call.server.as_deref(), call.tool_or_meta_tool())
    }

    /// Whether the report covers a tool. It never covers `doctor`'s probes. With `--tool`, it also
    /// leaves out whatever has no server, such as a shell command.
    fn selects(&self, server: Option<&str>, tool: &str) -> bool {
        let matches = |server| {
            let target = Target::new(server, tool);
            self.tools.iter().any(|glob| glob.matches(&target))
        };
        server != Some(PROBE_SERVER) && (self.tools.is_empty() || server.is_some_and(matches))
    }
}

impl<'o> Report<'o> {
    pub fn read(options: &'o Options) -> anyhow::Result<Self> {
        let (mut reader, mut requests) = (LogReader::default(), OpenRequests::new());
        let (mut tally, mut list) = (Tally::default(), List::default());
        let mut add = |entry: LogEntry| {
            // A `hello` record gives the project and host of a guard process. It is read even if it
            // is older than `--since`, because that process's later calls need those names.
            if let Record::Hello(hello) = &entry.record {
                tally.guards.add_hello(entry.guard_id, hello);
            }
            if options.since.is_some_and(|Since(since)| entry.moment.time() < Some(since)) {
                return;
            }
            tally.add(&entry, options);
            list.add_shell(&entry, options);
            requests.add(entry);
            if let Some(request) = requests.close_oldest_if_full() {
                tally.add_request(&request, options);
                list.add_request(&request, options);
            }
        };
        for path in &options.files {
            reader.read(path, &mut add)?;
        }
        for request in requests.close_all() {
            tally.add_request(&request, options);
            list.add_request(&request, options);
        }
        Ok(Self { options, reader, tally, list })
    }

    /// Whether the files hold any record, even one from before `--since`.
    pub fn found_records(&self) -> bool {
        self.reader.records > 0
    }

    /// Whether a call or shell command in the report broke `rule`, even if `--observe` let it run.
    pub fn has_rule(&self, rule: &str) -> bool {
        self.tally.has_rule(rule)
    }

    pub fn write(self, out: &mut dyn Write) -> io::Result<()> {
        let Self { options, reader, tally, list } = self;
        if options.view != View::Summary {
            return list.write(out, &tally.guards, options.json);
        }
        let summary = tally.into_summary(reader.skipped_lines);
        let text = if options.json { indented_json(&summary)? } else { render::text(&summary) };
        out.write_all(text.as_bytes())
    }

    pub fn warnings(&self) -> Vec<String> {
        let Self { options, reader, tally, .. } = self;
        let mut warnings = Vec::new();
        for name in &reader.files_without_records {
            warnings.push(format!(
                "no audit records in {name}. They are JSON lines in UTF-8, from --audit-file or --log-format json."
            ));
        }
        if reader.newest_format > FORMAT_VERSION {
            let format = reader.newest_format;
            warnings.push(format!(
                "some records are of format {format}, which is newer than this program."
            ));
        }
        if reader.unreadable_records > 0 {
            let records = counted(reader.unreadable_records, "record");
            warnings
                .push(format!("the tables leave out {records} with a missing or malformed field."));
        }
        if let Some(Since(time)) = options.since
            && reader.records > 0
            && tally.summary.records == 0
        {
            warnings.push(format!("every record is from before {time:.0}."));
        }
        if tally.lost_records > 0 {
            let lost = counted(tally.lost_records, "record");
            warnings.push(format!("the log lacks {lost} that could not be written to it."));
        }
        warnings
    }
}
