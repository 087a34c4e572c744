//! Sends each record to its sinks, which are stderr and the audit file.
//!
//! A record is encoded once, and travels as the one field of a tracing event. Each sink is a layer
//! of the subscriber, which writes the line in that sink's format.

use std::cell::RefCell;
use std::fmt;

use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::Layer;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields, MakeWriter};
use tracing_subscriber::registry::LookupSpan;

use super::format::{Encoder, write_text};
use super::record::Record;
use crate::settings::LogFormat;

/// Hands `record` to every sink. When this returns, the audit file has it.
pub fn write(record: &Record<'_>) {
    thread_local!(static ENCODER: RefCell<Encoder> = RefCell::default());
    ENCODER.with_borrow_mut(|encoder| {
        if let Ok(line) = encoder.encode_now(record) {
            tracing::info!(line);
        }
    });
}

/// A layer that hands each record to `sink` in one call of `write`.
pub fn layer<S, W>(format: LogFormat, sink: W) -> impl Layer<S>
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    W: for<'a> MakeWriter<'a> + 'static,
{
    // tracing-subscriber would report a failed write on stderr, and panic if that is closed.
    tracing_subscriber::fmt::layer()
        .event_format(Lines(format))
        .with_writer(sink)
        .log_internal_errors(false)
}

struct Lines(LogFormat);

impl<S, N> FormatEvent<S, N> for Lines
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(
        &self,
        _: &FmtContext<'_, S, N>,
        out: Writer<'_>,
        event: &Event<'_>,
    ) -> fmt::Result {
        let mut visitor = LineVisitor { format: self.0, out, written: Ok(()) };
        event.record(&mut visitor);
        visitor.written
    }
}

struct LineVisitor<'w> {
    format: LogFormat,
    out: Writer<'w>,
    written: fmt::Result,
}

impl Visit for LineVisitor<'_> {
    fn record_str(&mut self, field: &Field, line: &str) {
        // Events from libraries have no `line`, and are not written.
        if field.name() == "line" {
            self.written = match self.format {
                LogFormat::Json => self.out.write_str(line),
                LogFormat::Text => write_text(&mut self.out, line),
            };
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}
