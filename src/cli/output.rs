//! What a command prints as it ends. Unlike `print!`, nothing here panics on a closed stream.

use std::fmt::Display;
use std::io::{self, Write};

pub const NAME: &str = env!("CARGO_PKG_NAME");
/// Usage errors exit with this too. The customary 2 would make a host deny the hook's command.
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
