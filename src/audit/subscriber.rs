//! Sends each record to its sinks, which are stderr and the audit file.
//!
//! A record is encoded once, as a JSON line, and sent as the only field of a `tracing` event. Each
//! sink is a `tracing` layer that takes the line from the event and writes it.

use std::cell::RefCell;
use std::fmt;
use std::time::SystemTime;

use parking_lot::Mutex;
use tracing::field::{Field, Visit};
use tracing::{Event, Subscriber};
use tracing_subscriber::layer::{Context, Layer};

use super::format::Encoder;
use super::record::Record;
use super::repository::add_directory;

/// The records that [`write_or_defer`] has stored, with their times. `None` turns deferring off.
static DEFERRED: Mutex<Option<Vec<(SystemTime, Record<'static>)>>> = Mutex::new(None);

/// Hands `record` to every sink, after any deferred records. The write to the audit file is
/// finished when this returns.
pub fn write(record: &Record<'_>) {
    write_deferred();
    dispatch(record, SystemTime::now());
}

/// Hands one of the gate's records to every sink, or stores it while [`defer_during`] runs. Nothing
/// is deferred if there is an audit file, because a call's record has to be in that file before the
/// call is forwarded.
pub fn write_or_defer(mut record: Record<'static>) {
    add_directory(&mut record);
    let now = SystemTime::now();
    if let Some(deferred) = &mut *DEFERRED.lock() {
        return deferred.push((now, record));
    }
    dispatch(&record, now);
}

/// Runs `pause`, during which [`write_or_defer`] only stores records, and then writes the stored
/// records. A call of [`write`] ends the deferring early.
///
/// The stderr thread calls this to sleep between two writes. The records made meanwhile are then
/// encoded on that thread, and do not slow the pumps down.
pub(super) fn defer_during(pause: impl FnOnce()) {
    *DEFERRED.lock() = Some(Vec::new());
    pause();
    write_deferred();
}

fn write_deferred() {
    // The lock is held until these records are written, so that no later record overtakes them.
    let mut deferred = DEFERRED.lock();
    for (time, record) in deferred.take().unwrap_or_default() {
        dispatch(&record, time);
    }
}

fn dispatch(record: &Record<'_>, time: SystemTime) {
    thread_local!(static ENCODER: RefCell<Encoder> = RefCell::default());
    ENCODER.with_borrow_mut(|encoder| {
        if let Ok(line) = encoder.encode(record, time) {
            tracing::info!(line);
        }
    });
}

/// A layer that calls its function with each record's line.
pub struct Sink<F>(pub F);

impl<S: Subscriber, F: Fn(&str) + 'static> Layer<S> for Sink<F> {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        event.record(&mut &*self);
    }
}

impl<F: Fn(&str)> Visit for &Sink<F> {
    fn record_str(&mut self, field: &Field, line: &str) {
        // Events from libraries have no `line`, and are not written.
        if field.name() == "line" {
            self.0(line);
        }
    }

    fn record_debug(&mut self, _: &Field, _: &dyn fmt::Debug) {}
}
