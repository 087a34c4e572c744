//! The signals that the guard handles.
//!
//! A signal that was ignored when the guard started gets no handler. It stays ignored in both the
//! guard and the child, which is what `nohup` relies on.

use std::process::Command;
use std::sync::{Arc, LazyLock};
use std::task::Poll;
use std::{fs, io};

use rustix::process::Signal;
use tokio::signal::unix::{self, SignalKind, signal};

const HANDLED: [Signal; 5] = [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT, Signal::XFSZ];

/// The signals that were ignored when the guard started. The list is computed on first use, which
/// must come before any handler is installed, since a handler replaces the "ignored" state.
static IGNORED_AT_START: LazyLock<Vec<Signal>> = LazyLock::new(|| {
    let ask_sh = || ignored_according_to_shell(Command::new("/bin/sh"));
    ignored_according_to_proc().or_else(ask_sh).unwrap_or_default()
});

/// Makes a write past the file size limit (`ulimit -f`) fail with an error. By default SIGXFSZ
/// would end the process.
pub fn ignore_file_size_signal() -> io::Result<()> {
    // Install a handler that only sets an unused flag. Ignoring the signal would work too, but the
    // child would inherit the "ignored" state.
    if !IGNORED_AT_START.contains(&Signal::XFSZ) {
        signal_hook::flag::register(Signal::XFSZ.as_raw(), Arc::default())?;
    }
    Ok(())
}

/// Listens for the signals that ask the guard to stop.
pub struct Signals(Vec<(Signal, unix::Signal)>);

impl Signals {
    pub fn listen() -> io::Result<Self> {
        let mut listeners = Vec::new();
        for stop in [Signal::INT, Signal::TERM, Signal::HUP, Signal::QUIT] {
            if !IGNORED_AT_START.contains(&stop) {
                listeners.push((stop, signal(SignalKind::from_raw(stop.as_raw()))?));
            }
        }
        Ok(Self(listeners))
    }

    pub async fn next(&mut self) -> i32 {
        std::future::poll_fn(|context| {
            for (stop, listener) in &mut self.0 {
                if listener.poll_recv(context).is_ready() {
                    return Poll::Ready(stop.as_raw());
                }
            }
            Poll::Pending
        })
        .await
    }
}

/// Finds the ignored signals in the `SigIgn` mask in /proc, whose lowest bit is signal 1. Calling
/// `sigaction` instead would need unsafe code.
fn ignored_according_to_proc() -> Option<Vec<Signal>> {
    let status = fs::read_to_string("/proc/self/status").ok()?;
    let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"))?;
    let mask = u128::from_str_radix(mask.trim(), 16).ok()?;
    Some(HANDLED.into_iter().filter(|signal| (mask >> (signal.as_raw() - 1)) & 1 == 1).collect())
}

/// Finds the ignored signals on a system without /proc. For each signal, `shell` sets a trap that
/// prints the signal's number, and then signals itself. A shell cannot trap a signal that it
/// inherited as ignored, so the numbers missing from the output are the ignored signals.
fn ignored_according_to_shell(mut shell: Command) -> Option<Vec<Signal>> {
    let script = r#"for number do trap "echo $number" $number; kill -$number $$; done; exit 0"#;
    let numbers = HANDLED.map(|signal| signal.as_raw().to_string());
    let output = shell.args(["-c", script, "sh"]).args(numbers).output().ok()?;
    let output = String::from_utf8(output.stdout).ok().filter(|_| output.status.success())?;
    let trapped: Vec<i32> = output.lines().filter_map(|line| line.parse().ok()).collect();
    Some(HANDLED.into_iter().filter(|signal| !trapped.contains(&signal.as_raw())).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_tells_which_signals_it_inherited_as_ignored() {
        let ignored_after = |trap: &str| {
            let mut shell = Command::new("/bin/sh");
            shell.args(["-c", &format!(r#"{trap}; exec /bin/sh "$@""#), "sh"]);
            ignored_according_to_shell(shell).unwrap()
        };
        assert!(ignored_after("trap '' TERM").contains(&Signal::TERM));
        assert!(!ignored_after("true").contains(&Signal::TERM));
    }

    #[test]
    fn a_shell_that_fails_tells_nothing() {
        assert_eq!(ignored_according_to_shell(Command::new("false")), None);
    }
}
