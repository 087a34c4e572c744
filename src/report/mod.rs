//! `report`: a summary of audit records, made in one pass and bounded memory.

mod render;
mod summary;
mod tally;

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::audit::Record;
use crate::audit::record::{Entry, FORMAT_VERSION};
use crate::text::strip_bom;
use tally::Tally;

/// No record comes near this. Of a longer line only this much is held.
const MAX_LINE_BYTES: u64 = 64 << 10;

/// What tells a record that this release cannot read from a line that is no record.
#[derive(Deserialize)]
struct UnreadRecord {
    #[serde(rename = "event")]
    _event: String,
    format: Option<u64>,
}

pub struct Report {
    pub text: String,
    /// What the reader should know about the input.
    pub warnings: Vec<String>,
    pub is_empty: bool,
}

/// Reads the files, of which `-` is stdin.
pub fn read(paths: &[PathBuf], json: bool) -> io::Result<Report> {
    let (mut tally, mut warnings) = (Tally::default(), Vec::new());
    for path in paths {
        let is_stdin = path == Path::new("-");
        let name = if is_stdin { "standard input".into() } else { path.display().to_string() };
        let before = tally.records;
        let done = if is_stdin {
            read_lines(io::stdin().lock(), &mut tally)
        } else {
            File::open(path).and_then(|file| read_lines(BufReader::new(file), &mut tally))
        };
        done.map_err(|error| io::Error::other(format!("cannot read {name}: {error}")))?;
        if tally.records == before {
            warnings.push(format!(
                "no audit records in {name}. They are JSON lines in UTF-8, from --audit-file or --log-format json."
            ));
        }
    }
    if tally.newest_format > FORMAT_VERSION {
        warnings.push(format!(
            "some records are of format {}, which is newer than this program.",
            tally.newest_format
        ));
    }
    let summary = tally.summary();
    let text = if json { render::json(&summary)? } else { render::text(&summary) };
    Ok(Report { text, warnings, is_empty: summary.records == 0 })
}

fn read_lines(mut input: impl BufRead, tally: &mut Tally) -> io::Result<()> {
    let mut line = Vec::new();
    while input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
        if !line.ends_with(b"\n") {
            input.skip_until(b'\n')?;
        }
        let text = strip_bom(&line).trim_ascii();
        let text = str::from_utf8(text).unwrap_or("?");
        if let Ok(entry) = serde_json::from_str(text) {
            tally.add(&entry);
        } else if let Ok(Entry::<UnreadRecord> { timestamp, record, guard }) =
            serde_json::from_str(text)
        {
            tally.newest_format = tally.newest_format.max(record.format.unwrap_or(0));
            tally.add(&Entry { timestamp, record: Record::Unknown, guard });
        } else {
            tally.skipped_lines += u64::from(!text.is_empty());
        }
        line.clear();
    }
    Ok(())
}
