//! Writes records and the child's stderr lines to our stderr. Some hosts never read stderr, so the
//! lines are queued for a writer thread, and dropped when the queue is full.

use std::io::{self, Write};
use std::sync::Arc;
use std::thread;
use std::time::Duration;

use parking_lot::{Condvar, Mutex};

use super::format::as_text;
use super::record::Record;
use super::subscriber;
use crate::os::{self, Blocking};
use crate::settings::LogFormat;

const QUEUE_LIMIT_FOR_RECORDS: usize = 4 << 20;
/// A line that is not a record, such as the child's, is dropped if the queue would exceed this many
/// bytes. This limit is the lower one, so that such lines cannot crowd out records.
const QUEUE_LIMIT_FOR_OTHER_LINES: usize = 3 << 20;
/// How long the writer thread sleeps after a small write. Records gather meanwhile, so a busy relay
/// does not have to wake the thread for each one.
const PAUSE: Duration = Duration::from_millis(2);
const SMALL_WRITE_BYTES: usize = 64 << 10;

#[derive(Default)]
pub struct Stderr {
    queue: Mutex<Queue>,
    changed: Condvar,
}

#[derive(Default)]
struct Queue {
    lines: Vec<u8>,
    dropped: u64,
    /// Whether the writer thread has written everything, and is waiting for more.
    idle: bool,
}

impl Stderr {
    /// Starts the writer thread. With `may_defer_records`, a record that is made during the
    /// thread's [`PAUSE`] is only stored, and the thread encodes and writes it afterwards. That
    /// saves the pumps the work. Pass `false` if there is an audit file, because a call's record
    /// has to be in that file before the call is forwarded.
    pub(super) fn start(may_defer_records: bool) -> io::Result<Arc<Self>> {
        let stderr = Arc::new(Self::default());
        let (writer, out) = (stderr.clone(), Blocking(os::duplicate(io::stderr())?));
        thread::Builder::new()
            .name("stderr".into())
            .spawn(move || writer.write_forever(out, may_defer_records))?;
        Ok(stderr)
    }

    /// Queues a record, which is given as its JSON line.
    pub(super) fn write_record(&self, line: &str, format: LogFormat) {
        match format {
            LogFormat::Json => self.push(line.as_bytes(), QUEUE_LIMIT_FOR_RECORDS),
            LogFormat::Text => self.push(as_text(line).as_bytes(), QUEUE_LIMIT_FOR_RECORDS),
        }
    }

    /// Queues a line that is not a record. Invalid UTF-8 is replaced, because Codex closes the
    /// guard's stderr if it reads invalid UTF-8 there.
    pub fn pass_on(&self, line: &[u8]) {
        let line = String::from_utf8_lossy(line.strip_suffix(b"\n").unwrap_or(line));
        self.push(format!("{line}\n").as_bytes(), QUEUE_LIMIT_FOR_OTHER_LINES);
    }

    /// Waits until the queue has been written out, for at most `timeout`.
    pub fn drain(&self, timeout: Duration) {
        self.changed.wait_while_for(&mut self.queue.lock(), |queue| !queue.idle, timeout);
    }

    fn push(&self, line: &[u8], limit: usize) {
        let mut queue = self.queue.lock();
        if queue.lines.len() + line.len() > limit {
            queue.dropped += 1;
        } else {
            queue.lines.extend_from_slice(line);
        }
        if std::mem::take(&mut queue.idle) {
            drop(queue);
            self.changed.notify_all();
        }
    }

    fn write_forever(&self, mut out: Blocking, may_defer_records: bool) {
        let mut batch = Vec::new();
        loop {
            let mut queue = self.queue.lock();
            if queue.lines.is_empty() && queue.dropped == 0 {
                queue.idle = true;
                self.changed.notify_all();
                self.changed.wait_while(&mut queue, |queue| queue.idle);
            }
            std::mem::swap(&mut batch, &mut queue.lines);
            let dropped = std::mem::take(&mut queue.dropped);
            drop(queue);
            // A failed write is ignored, since without stderr there is nowhere to report it.
            let _ = out.write_all(&batch);
            if dropped > 0 {
                // The number of dropped lines is reported in an ordinary record, which goes to
                // every sink, this queue included.
                subscriber::write(&Record::LinesDropped { count: dropped });
            }
            let should_pause = batch.len() < SMALL_WRITE_BYTES;
            if should_pause && may_defer_records {
                subscriber::defer_during(|| thread::sleep(PAUSE));
            } else if should_pause {
                thread::sleep(PAUSE);
            }
            batch.clear();
        }
    }
}
