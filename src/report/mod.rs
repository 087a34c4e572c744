//! `report`: a summary of audit records, made in one pass and bounded memory.

mod render;
mod summary;
mod tally;

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::audit::FORMAT_VERSION;
use crate::text::strip_bom;
use crate::wire::json::Json;
use tally::Tally;

/// No record comes near this. Of a longer line only this much is held.
const MAX_LINE_BYTES: u64 = 64 << 10;

/// The fields that the report reads, of any kind of record.
#[derive(Deserialize)]
struct Record<'a> {
    #[serde(borrow)]
    timestamp: Text<'a>,
    event: Text<'a>,
    guard: Text<'a>,
    format: Option<u64>,
    id: Option<Json<'a>>,
    conversation: Option<u64>,
    via: Option<Text<'a>>,
    server: Option<Text<'a>>,
    tool: Option<Text<'a>>,
    decision: Option<Text<'a>>,
    rule: Option<Text<'a>>,
    outcome: Option<Text<'a>>,
    duration_ms: Option<f64>,
    problem: Option<Text<'a>>,
    key: Option<Text<'a>>,
    nearest: Option<Text<'a>>,
}

/// serde borrows a `Cow` only where it is a field by itself.
#[derive(Deserialize)]
struct Text<'a>(#[serde(borrow)] Cow<'a, str>);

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
        match text.starts_with('{').then(|| serde_json::from_str(text).ok()).flatten() {
            Some(record) => tally.add(&record),
            None => tally.skipped_lines += u64::from(!text.is_empty()),
        }
        line.clear();
    }
    Ok(())
}
