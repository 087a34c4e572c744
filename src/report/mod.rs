//! `report`: reads audit records in one pass, and summarises or lists them.

pub mod columns;
mod guards;
mod input;
mod list;
mod observed;
mod render;
mod retries;
mod since;
mod summary;
mod table;
mod tally;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use input::Input;
use list::List;
pub use since::Since;
use tally::Tally;

use crate::audit::Record;
use crate::audit::record::{FORMAT_VERSION, PROBE_SERVER};
use crate::gate::policy::ToolPattern;
use crate::slop::Target;
use crate::text::counted;

pub struct Options {
    /// The path `-` stands for standard input.
    pub files: Vec<PathBuf>,
    pub since: Option<Since>,
    /// Only tools that match one of these count. With none, all tools do.
    pub tools: Vec<ToolPattern>,
    pub view: View,
    pub json: bool,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum View {
    Summary,
    /// One line for each call or shell command that broke a rule.
    Refusals,
    /// One line for each call, and for each shell command that broke a rule.
    Calls,
}

pub struct Report<'o> {
    options: &'o Options,
    input: Input,
    tally: Tally,
    list: List,
    /// Problems with the input to tell the user of, such as a file without records.
    pub warnings: Vec<String>,
}

impl Options {
    /// Whether the output is the text form of `--refused`, which lists only the calls that the
    /// user's settings would stop or ask about. The `--json` form lists every call that broke a
    /// rule, because a program can filter those by their `enforced` field.
    fn lists_as_enforced(&self) -> bool {
        self.view == View::Refusals && !self.json
    }

    /// Whether a tool counts in the report. The test calls that `doctor` makes never count. A
    /// record without a server, such as a shell command's, counts only if no `--tool` is given.
    fn selects(&self, server: Option<&str>, tool: &str) -> bool {
        let matches = |server| {
            let target = Target::new(server, tool);
            self.tools.iter().any(|glob| glob.matches(&target))
        };
        server != Some(PROBE_SERVER) && (self.tools.is_empty() || server.is_some_and(matches))
    }
}

impl<'o> Report<'o> {
    pub fn read(options: &'o Options) -> io::Result<Self> {
        let (input, tally, list, warnings) = Default::default();
        let mut report = Self { options, input, tally, list, warnings };
        for path in &options.files {
            report.read_file(path)?;
        }
        report.warn_of_gaps();
        Ok(report)
    }

    /// Whether the files hold a record, even one that is too old to count.
    pub fn found_records(&self) -> bool {
        self.input.records > 0
    }

    /// Whether any call or shell command that the report includes broke `rule`, whether it was
    /// refused or `--observe` let it run.
    pub fn has_rule(&self, rule: &str) -> bool {
        self.tally.has_rule(rule)
    }

    pub fn write(self, out: &mut impl Write) -> io::Result<()> {
        let Self { options, input, tally, list, .. } = self;
        if options.view != View::Summary {
            return list.write(out, &tally.guards, options);
        }
        let summary = tally.into_summary(input.skipped_lines);
        let text = if options.json { render::json(&summary)? } else { render::text(&summary) };
        out.write_all(text.as_bytes())
    }

    fn read_file(&mut self, path: &Path) -> io::Result<()> {
        let Self { options, input, tally, list, warnings } = self;
        let name = if path == Path::new("-") {
            "standard input".into()
        } else {
            path.display().to_string()
        };
        let records_before = input.records;
        let read = input.read(path, |entry| {
            // A `hello` record names a guard's project and host. It is read even if it is older
            // than `--since`, because the guard's later calls need those names.
            if let Record::Hello(hello) = &entry.record {
                tally.guards.add_hello(&entry.guard, hello);
            }
            if options.since.is_none_or(|since| since.includes(&entry.timestamp)) {
                tally.add(entry, options);
                if options.view != View::Summary {
                    list.add(entry, options);
                }
            }
        });
        read.map_err(|error| io::Error::other(format!("cannot read {name}: {error}")))?;
        if input.records == records_before {
            warnings.push(format!(
                "no audit records in {name}. They are JSON lines in UTF-8, from --audit-file or --log-format json."
            ));
        }
        Ok(())
    }

    fn warn_of_gaps(&mut self) {
        let Self { options, input, tally, warnings, .. } = self;
        if input.newest_format > FORMAT_VERSION {
            let format = input.newest_format;
            warnings.push(format!(
                "some records are of format {format}, which is newer than this program."
            ));
        }
        if input.unreadable_records > 0 {
            let records = counted(input.unreadable_records, "record");
            warnings
                .push(format!("the tables leave out {records} with a missing or malformed field."));
        }
        if let Some(Since(time)) = options.since
            && input.records > 0
            && tally.summary.records == 0
        {
            warnings.push(format!("every record is from before {time:.0}."));
        }
        if tally.lost_records > 0 {
            let lost = counted(tally.lost_records, "record");
            warnings.push(format!("the log lacks {lost} that could not be written to it."));
        }
    }
}
