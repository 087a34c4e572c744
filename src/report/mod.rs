//! `report`: a summary of audit records, made in one pass and bounded memory.

pub mod columns;
mod guards;
mod input;
mod observed;
mod refusals;
mod render;
mod retries;
mod since;
mod summary;
mod table;
mod tally;

use std::io;
use std::path::{Path, PathBuf};

use input::Input;
use refusals::{MAX_REFUSALS, Refusals};
pub use since::Since;
use tally::Tally;

use crate::audit::Record;
use crate::audit::record::FORMAT_VERSION;

pub struct Options {
    /// The path `-` stands for standard input.
    pub files: Vec<PathBuf>,
    pub since: Option<Since>,
    /// List the refusals, in place of the summary.
    pub refused: bool,
    pub json: bool,
}

pub struct Report {
    pub text: String,
    /// What the reader should know about the input.
    pub warnings: Vec<String>,
    /// The files hold a record, whether or not it is recent enough to count.
    pub found_records: bool,
}

pub fn read(options: &Options) -> io::Result<Report> {
    let (mut input, mut tally) = (Input::default(), Tally::default());
    let (mut refusals, mut warnings) = (Refusals::default(), Vec::new());
    for path in &options.files {
        let name = if path == Path::new("-") {
            "standard input".into()
        } else {
            path.display().to_string()
        };
        let records_before = input.records;
        let read = input.read(path, |entry| {
            // A guard that began before `--since` still says where its later calls were made.
            if let Record::Hello(hello) = &entry.record {
                tally.guards.add_hello(&entry.guard, hello);
            }
            if options.since.is_none_or(|since| since.includes(&entry.timestamp)) {
                tally.add(entry);
                if options.refused {
                    refusals.add(entry);
                }
            }
        });
        read.map_err(|error| io::Error::other(format!("cannot read {name}: {error}")))?;
        if input.records == records_before {
            warnings.push(format!(
                "no audit records in {name}. They are JSON lines in UTF-8, from --audit-file or --log-format json."
            ));
        }
    }

    if input.newest_format > FORMAT_VERSION {
        let format = input.newest_format;
        warnings.push(format!(
            "some records are of format {format}, which is newer than this program."
        ));
    }
    if input.unreadable_records > 0 {
        let records = render::counted(input.unreadable_records, "record");
        warnings.push(format!("the tables leave out {records} with a missing or malformed field."));
    }
    if let Some(Since(time)) = options.since
        && input.records > 0
        && tally.records == 0
    {
        warnings.push(format!("every record is from before {time:.0}."));
    }
    if tally.lost_records > 0 {
        let lost = render::counted(tally.lost_records, "record");
        warnings.push(format!("the log lacks {lost} that could not be written to it."));
    }
    if refusals.is_truncated {
        warnings.push(format!("only the last {MAX_REFUSALS} refusals are listed."));
    }

    let text = match (options.refused, options.json) {
        (true, true) => refusals.json_lines(&tally.guards)?,
        (true, false) => refusals.text(&tally.guards),
        (false, true) => render::json(&tally.into_summary(input.skipped_lines))?,
        (false, false) => render::text(&tally.into_summary(input.skipped_lines)),
    };
    Ok(Report { text, warnings, found_records: input.records > 0 })
}
