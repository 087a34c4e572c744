//! Reading a log line by line, with whatever else stands between its records.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read};
use std::path::Path;

use serde::Deserialize;

use crate::audit::record::Entry;
use crate::audit::{Record, write_timestamp};
use crate::text::strip_bom;

/// No record comes near this. Of a longer line only this much is held.
const MAX_LINE_BYTES: u64 = 64 << 10;

/// What was found in the files so far.
#[derive(Default)]
pub struct Input {
    pub records: u64,
    pub skipped_lines: u64,
    pub newest_format: u64,
    /// Records of a known event that lack a field, or hold a value that it cannot take.
    pub unreadable_records: u64,
}

/// What every record has, also one whose fields this release cannot read.
#[derive(Deserialize)]
struct AnyRecord {
    #[serde(rename = "event")]
    _event: String,
    format: Option<u64>,
}

impl Input {
    /// Hands each record in a file to `add`. The path `-` stands for standard input.
    pub fn read(
        &mut self,
        path: &Path,
        mut add: impl FnMut(&Entry<'_, Record<'_>>),
    ) -> io::Result<()> {
        let mut input: Box<dyn BufRead> = if path == Path::new("-") {
            Box::new(io::stdin().lock())
        } else {
            Box::new(BufReader::new(File::open(path)?))
        };
        let (mut line, mut timestamp) = (Vec::new(), String::new());
        while input.by_ref().take(MAX_LINE_BYTES).read_until(b'\n', &mut line)? > 0 {
            if !line.ends_with(b"\n") {
                input.skip_until(b'\n')?;
            }
            let content = strip_bom(&line).trim_ascii();
            if let Some(mut entry) = self.parse(content) {
                // A collector may have rewritten the time. One spelling makes times comparable.
                if let Ok(time) = entry.timestamp.parse() {
                    timestamp.clear();
                    write_timestamp(&mut timestamp, time)?;
                    entry.timestamp = timestamp.as_str().into();
                }
                self.records += 1;
                add(&entry);
            } else if !content.is_empty() {
                self.skipped_lines += 1;
            }
            line.clear();
        }
        Ok(())
    }

    fn parse<'a>(&mut self, line: &'a [u8]) -> Option<Entry<'a, Record<'a>>> {
        let line = str::from_utf8(line).ok()?;
        if let Ok(entry) = serde_json::from_str::<Entry<Record>>(line) {
            if let Record::Start(start) = &entry.record {
                self.newest_format = self.newest_format.max(start.format);
            }
            return Some(entry);
        }
        let Entry { timestamp, record, guard }: Entry<AnyRecord> =
            serde_json::from_str(line).ok()?;
        self.newest_format = self.newest_format.max(record.format.unwrap_or(0));
        self.unreadable_records += 1;
        Some(Entry { timestamp, record: Record::Unknown, guard })
    }
}
