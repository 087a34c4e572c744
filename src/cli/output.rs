//! What a command prints as it ends. Unlike `print!`, nothing here panics on a closed stream.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

pub const NAME: &str = env!("CARGO_PKG_NAME");
/// The exit status for a failure, including a bad flag. It is not the customary 2, since most hosts
/// block the shell command when `hook` exits with 2. Copilot CLI blocks it on 1 as well, so for
/// that host a failed `hook` exits with 0.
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
