//! What a command prints as it ends. Unlike `print!`, nothing here panics on a closed stream.

use std::fmt::Display;
use std::io::{self, Write};

pub const NAME: &str = env!("CARGO_PKG_NAME");
/// The status for a failure. Usage errors avoid the customary 2, because a host denies the shell
/// command when its hook exits with 2.
pub const FAILURE: i32 = 1;

/// Prints `text` to stdout, and returns the status to exit with.
pub fn say(text: &str, status: i32) -> i32 {
    match io::stdout().write_all(text.as_bytes()) {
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
