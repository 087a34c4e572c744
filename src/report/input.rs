//! Reads a log line by line, and skips the lines that are not records.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use anyhow::Context;
use itertools::Itertools;
use jiff::Timestamp;
use memchr::memmem;

use super::table::IdHash;
use crate::audit::record::Header;
use crate::audit::{RECORD_START, Record};
use crate::text::strip_bom;

/// Only this much of a line is read into memory, and the rest is skipped. Records are far shorter.
const MAX_LINE_BYTES: u64 = 64 << 10;

/// Reads log files, and keeps counts of what it has found in them.
#[derive(Default)]
pub struct LogReader {
    pub records: u64,
    pub skipped_lines: u64,
    /// The highest version of the record format that any record has declared.
    pub newest_format: u64,
    /// The number of records whose event is known, but which have a missing or malformed field.
    pub unreadable_records: u64,
    pub files_without_records: Vec<String>,
}

pub struct LogEntry {
    pub moment: Moment,
    pub guard_id: IdHash,
    pub record: Record<'static>,
}

/// When a record was written. Records with the same time are ordered as they were read.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// Microseconds since 1970, or `i64::MIN` if the timestamp cannot be read. An `i64` takes less
    /// memory than an `Option<Timestamp>`, and `report --calls` keeps one for every call.
    microseconds: i64,
    serial: u64,
}

impl Moment {
    pub fn time(self) -> Option<Timestamp> {
        Timestamp::from_microsecond(self.microseconds).ok()
    }
}

impl LogReader {
    /// Hands each record in a file to `add`. The path `-` stands for standard input.
    pub fn read(&mut self, path: &Path, add: impl FnMut(LogEntry)) -> anyhow::Result<()> {
        let records_before = self.records;
        let (name, outcome) = if path == Path::new("-") {
            ("standard input".into(), self.read_lines(io::stdin().lock(), add))
        } else {
            let file = File::open(path).map(BufReader::new);
            (path.display().to_string(), file.and_then(|file| self.read_lines(file, add)))
        };
        outcome.with_context(|| format!("cannot read {name}"))?;
        if self.records == records_before {
            self.files_without_records.push(name);
        }
        Ok(())
    }

    fn read_lines(
        &mut self,
        mut input: impl BufRead,
        mut add: impl FnMut(LogEntry),
    ) -> io::Result<()> {
        let mut line = Vec::new();
        while input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            let content = strip_bom(&line).trim_ascii();
            if let Some(entry) = self.parse(content) {
                add(entry);
            } else if !content.is_empty() {
                self.skipped_lines += 1;
                split_at_records(content).filter_map(|piece| self.parse(piece)).for_each(&mut add);
            }
            line.clear();
        }
        Ok(())
    }

    fn parse(&mut self, line: &[u8]) -> Option<LogEntry> {
        // serde would also read a JSON array as a struct, so only objects are let through.
        let line = str::from_utf8(line).ok().filter(|line| line.starts_with('{'))?;
        let header: Header = serde_json::from_str(line).ok()?;
        self.records += 1;
        self.newest_format = self.newest_format.max(header.format.unwrap_or_default());
        let record = Record::parse(&header.event, line).unwrap_or_else(|_| {
            self.unreadable_records += 1;
            Record::Unknown
        });
        let microseconds = header.timestamp.parse().map_or(i64::MIN, Timestamp::as_microsecond);
        let moment = Moment { microseconds, serial: self.records };
        Some(LogEntry { moment, guard_id: IdHash::of(&header.guard), record })
    }
}

/// Splits a damaged line at each [`RECORD_START`], to recover the whole records in it. If a guard
/// dies in the middle of a write, the next record that another guard writes lands on the same line,
/// as in `{"timestamp":"20{"timestamp":"…"}`.
fn split_at_records(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let bounds = memmem::find_iter(line, RECORD_START).chain([line.len()]);
    bounds.tuple_windows().map(|(start, end)| &line[start..end])
}
