//! What a command prints as it ends. Unlike `print!`, nothing here panics on a closed stream.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

pub const NAME: &str = env!("CARGO_PKG_NAME");
/// The exit status for a failure, including a bad flag. The customary 2 is avoided because most
/// hosts take 2 from `hook` as a denial, so one bad flag would block every shell command. For the
/// hosts that also deny on 1, `hook` exits with another status.
pub const FAILURE: i32 = 1;

/// Prints `text` to stdout and returns `status`, for the command to exit with. If the write fails
/// for a reason other than a closed pipe, this reports the error and returns [`FAILURE`] instead.
pub fn print_with_status(text: &str, status: i32) -> i32 {
    write_with_status(|out| out.write_all(text.as_bytes()), status)
}

/// Like [`print_with_status`], for output that is too long to hold in memory.
pub fn write_with_status(write: impl FnOnce(&mut dyn Write) -> io::Result<()>, status: i32) -> i32 {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => fail(error, FAILURE),
        _ => status,
    }
}

/// Prints `message` to stderr and returns `status`, for the command to exit with.
pub fn fail(message: impl Display, status: i32) -> i32 {
    warn(message);
    status
}

pub fn warn(message: impl Display) {
    let _ = writeln!(io::stderr(), "{NAME}: {message}");
}
