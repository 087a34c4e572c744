//! What a command prints as it ends. Unlike `print!`, nothing here panics on a closed stream.

use std::fmt::Display;
use std::io::{self, BufWriter, Write};

pub const NAME: &str = env!("CARGO_PKG_NAME");
/// The status for every failure, a bad flag included. The customary 2 is avoided, because a host
/// denies the shell command when the `hook` command exits with 2.
pub const FAILURE: i32 = 1;

/// Prints `text` to stdout, and returns the status to exit with.
pub fn say(text: &str, status: i32) -> i32 {
    say_with(|out| out.write_all(text.as_bytes()), status)
}

/// Like [`say`], for output that is too long to hold in memory.
pub fn say_with(write: impl FnOnce(&mut dyn Write) -> io::Result<()>, status: i32) -> i32 {
    let mut out = BufWriter::with_capacity(64 << 10, io::stdout().lock());
    match write(&mut out).and_then(|()| out.flush()) {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => fail(error, FAILURE),
        _ => status,
    }
}

/// Prints `message` to stderr, and returns the status to exit with.
pub fn fail(message: impl Display, status: i32) -> i32 {
    warn(message);
    status
}

pub fn warn(message: impl Display) {
    let _ = writeln!(io::stderr(), "{NAME}: {message}");
}
