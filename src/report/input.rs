//! Reads a log line by line, and skips the lines that are not records.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use itertools::Itertools;
use jiff::Timestamp;
use memchr::memmem;

use crate::audit::fields::Name;
use crate::audit::record::Header;
use crate::audit::{RECORD_START, Record};
use crate::text::strip_bom;

/// Records are far shorter than this. A longer line is skipped without being held in memory.
const MAX_LINE_BYTES: u64 = 64 << 10;

/// Counts of what the files have held so far.
#[derive(Default)]
pub struct Input {
    pub records: u64,
    pub skipped_lines: u64,
    pub newest_format: u64,
    /// The number of records whose event is known, but which have a missing or malformed field.
    pub unreadable_records: u64,
}

/// One line of a log.
pub struct Entry<'a> {
    /// This has the form `2026-01-02T03:04:05.000000Z`, so timestamps can be compared as text.
    pub timestamp: Name<'a>,
    pub guard: Name<'a>,
    pub record: Record<'a>,
}

impl Input {
    /// Hands each record in a file to `add`. The path `-` stands for standard input.
    pub fn read(&mut self, path: &Path, mut add: impl FnMut(&Entry<'_>)) -> io::Result<()> {
        let mut input: Box<dyn BufRead> = if path == Path::new("-") {
            Box::new(io::stdin().lock())
        } else {
            Box::new(BufReader::new(File::open(path)?))
        };
        let mut line = Vec::new();
        while input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            let content = strip_bom(&line).trim_ascii();
            if let Some(entry) = self.parse(content) {
                add(&entry);
            } else if !content.is_empty() {
                self.skipped_lines += 1;
                split_at_records(content)
                    .filter_map(|piece| self.parse(piece))
                    .for_each(|entry| add(&entry));
            }
            line.clear();
        }
        Ok(())
    }

    fn parse<'a>(&mut self, line: &'a [u8]) -> Option<Entry<'a>> {
        // serde would also read a JSON array as a struct, so only objects are let through.
        let line = str::from_utf8(line).ok().filter(|line| line.starts_with('{'))?;
        let header: Header = serde_json::from_str(line).ok()?;
        self.records += 1;
        self.newest_format = self.newest_format.max(header.format.unwrap_or_default());
        let record = Record::parse(&header.event, line).unwrap_or_else(|_| {
            self.unreadable_records += 1;
            Record::Unknown
        });
        Some(Entry { timestamp: in_utc(header.timestamp), guard: header.guard, record })
    }
}

/// Cuts a line into pieces that each begin as a record does. If a guard dies while it writes, the
/// next record of another guard lands on the same line, as in `{"timestamp":"20{"timestamp":"…"}`.
fn split_at_records(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    let bounds = memmem::find_iter(line, RECORD_START).chain([line.len()]);
    bounds.tuple_windows().map(|(start, end)| &line[start..end])
}

/// Restores the guard's own form of a timestamp, which a log collector may have rewritten.
fn in_utc(timestamp: Name<'_>) -> Name<'_> {
    if matches!(timestamp.as_bytes().get(10..), Some([b'T', .., b'.', _, _, _, _, _, _, b'Z'])) {
        return timestamp;
    }
    timestamp.parse().map_or(timestamp, |time: Timestamp| format!("{time:.6}").into())
}
