//! One record as one line, for programs or for people.

use std::fmt::{self, Write};
use std::hash::{BuildHasher, RandomState};

use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::time::{FormatTime, SystemTime};
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::registry::LookupSpan;

use crate::settings::LogFormat;
use crate::text;

/// Longer names are cut, which keeps each record small enough for one atomic write.
const MAX_FIELD_CHARACTERS: usize = 256;

pub struct Lines {
    format: LogFormat,
    /// Tells this process's records from those of others in the same file.
    guard: String,
}

impl Lines {
    pub fn new(format: LogFormat) -> Self {
        let random = RandomState::new().hash_one(std::process::id());
        Self { format, guard: format!("{:012x}", random >> 16) }
    }

    pub fn as_json(&self) -> Self {
        Self { format: LogFormat::Json, guard: self.guard.clone() }
    }
}

impl<S, N> FormatEvent<S, N> for Lines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        mut out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut line = Line { format: self.format, text: String::with_capacity(256) };
        if self.format == LogFormat::Json {
            line.text.push_str(r#"{"timestamp":""#);
            SystemTime.format_time(&mut Writer::new(&mut line.text))?;
            line.text.push('"');
            event.record(&mut line);
            line.text.extend([r#","guard":""#, &self.guard, "\"}"]);
        } else {
            let mut timestamp = String::new();
            SystemTime.format_time(&mut Writer::new(&mut timestamp))?;
            line.text.push_str(timestamp.get(11..23).unwrap_or(&timestamp));
            event.record(&mut line);
        }
        line.text.push('\n');
        out.write_str(&line.text)
    }
}

struct Line {
    format: LogFormat,
    text: String,
}

impl Line {
    fn key(&mut self, field: &Field) {
        match self.format {
            LogFormat::Json => self.text.extend([",\"", field.name(), "\":"]),
            LogFormat::Text => self.text.extend([" ", field.name(), "="]),
        }
    }

    /// A JSON string in which nothing is left that a terminal would act on.
    fn quoted(&mut self, value: &str) {
        self.text.push('"');
        if value.bytes().all(|byte| matches!(byte, b' ' | b'!' | b'#'..=b'[' | b']'..=b'~')) {
            self.text.push_str(value);
        } else {
            for c in value.chars() {
                let _ = match c {
                    '"' | '\\' => write!(self.text, "\\{c}"),
                    _ if text::is_control(c) => write!(self.text, "\\u{:04x}", u32::from(c)),
                    _ => write!(self.text, "{c}"),
                };
            }
        }
        self.text.push('"');
    }

    fn word(&mut self, value: &str) {
        if !value.is_empty() && value.chars().all(|c| c.is_alphanumeric() || "_-.[]".contains(c)) {
            self.text.push_str(value);
        } else {
            self.quoted(value);
        }
    }
}

impl Visit for Line {
    fn record_str(&mut self, field: &Field, value: &str) {
        let value = text::clip(value, MAX_FIELD_CHARACTERS);
        // `12:00:00.000 call    refused files/read_file rule=…`
        match (self.format, field.name()) {
            (LogFormat::Json, _) => {
                self.key(field);
                return self.quoted(&value);
            }
            (_, "event") => return self.text.push_str(&format!(" {value:<7}")),
            (_, "decision" | "outcome" | "problem" | "scope" | "server") => self.text.push(' '),
            (_, "tool") => self.text.push('/'),
            _ => self.key(field),
        }
        self.word(&value);
    }

    /// Every other field is a number or a boolean, which Rust and JSON write alike.
    fn record_debug(&mut self, field: &Field, value: &dyn fmt::Debug) {
        self.key(field);
        let _ = write!(self.text, "{value:?}");
    }
}
