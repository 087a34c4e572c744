//! Tells a guard that its host has cleared or compacted the conversation.
//!
//! Some hosts report such a reset only to their hooks. A hook and the guard share no pipe and no
//! session id, but both descend from the host's process. So the hook changes a marker file that is
//! named after the host's process id, and the guard watches that file.

mod host_process;

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};
use std::{env, thread};

use crate::os::{self, Stamp};

/// The marker is checked at most this often, because a system call for every frame would slow the
/// round trip.
const CHECK_INTERVAL: Duration = Duration::from_millis(5);

/// Changes the marker file of this hook's host. Every guard that the host started then forgets
/// which schemas the conversation was shown.
pub fn notify_guards() -> io::Result<()> {
    let marker = marker().ok_or_else(|| io::Error::other("the host's process was not found"))?;
    change(&marker)?;
    // A guard looks for a reset at most once per `CHECK_INTERVAL`. The host waits for this hook, so
    // after this sleep the guard is sure to look before it judges the host's next call.
    thread::sleep(CHECK_INTERVAL);
    Ok(())
}

/// Watches the marker file for resets. Only changes made after the watcher started count, so an old
/// marker does no harm if the host's process id has been reused.
pub struct Watcher {
    marker: Option<PathBuf>,
    seen: Option<Stamp>,
    last_check: Option<Instant>,
}

impl Watcher {
    /// Starts watching, without creating the marker. If the host's process cannot be found, the
    /// watcher never reports a reset.
    pub fn start() -> Self {
        Self::of(marker())
    }

    fn of(marker: Option<PathBuf>) -> Self {
        Self { seen: marker.as_deref().and_then(os::stamp), marker, last_check: None }
    }

    /// Whether the conversation was reset since the marker was last checked. If that check was less
    /// than `CHECK_INTERVAL` ago, this returns false without checking again.
    pub fn was_reset(&mut self, now: Instant) -> bool {
        if self.last_check.is_some_and(|last| now.duration_since(last) < CHECK_INTERVAL) {
            return false;
        }
        self.last_check = Some(now);
        let current = self.marker.as_deref().and_then(os::stamp);
        let was_reset = current.is_some() && current != self.seen;
        self.seen = current;
        was_reset
    }
}

/// The marker file of this process's host. It is in the home folder, because a host may give its
/// hooks and its servers different values for `$TMPDIR` and the XDG variables.
fn marker() -> Option<PathBuf> {
    let folder = env::home_dir()?.join(".cache/slop-mcp-guard/resets");
    Some(folder.join(host_process::find()?.to_string()))
}

/// Appends a byte to the marker, so that its size changes. The modification time alone is too
/// coarse on some file systems.
fn change(marker: &Path) -> io::Result<()> {
    if let Some(folder) = marker.parent() {
        fs::create_dir_all(folder)?;
        remove_stale_markers(folder);
    }
    OpenOptions::new().append(true).create(true).open(marker)?.write_all(b".")
}

fn remove_stale_markers(folder: &Path) {
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let host: Option<u32> = entry.file_name().to_str().and_then(|name| name.parse().ok());
        if host.is_some_and(|host| !host_process::is_running(host)) {
            // A failure is ignored, since another hook may have just removed the file.
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn each_later_reset_is_reported_once() {
        let folder = tempfile::tempdir().unwrap();
        let marker = folder.path().join(std::process::id().to_string());
        change(&marker).unwrap();
        let (mut watcher, start) = (Watcher::of(Some(marker.clone())), Instant::now());
        assert!(!watcher.was_reset(start));
        change(&marker).unwrap();
        assert!(!watcher.was_reset(start + CHECK_INTERVAL / 2), "it looked too soon");
        assert!(watcher.was_reset(start + CHECK_INTERVAL));
        assert!(!watcher.was_reset(start + CHECK_INTERVAL * 2));
        fs::remove_file(&marker).unwrap();
        assert!(!watcher.was_reset(start + CHECK_INTERVAL * 3));
        change(&marker).unwrap();
        assert!(watcher.was_reset(start + CHECK_INTERVAL * 4));
    }

    #[test]
    fn only_the_markers_of_ended_hosts_are_removed() {
        let folder = tempfile::tempdir().unwrap();
        let [ended, running, own] =
            [i32::MAX as u32, std::process::id(), 1].map(|id| folder.path().join(id.to_string()));
        for marker in [&ended, &running, &own] {
            change(marker).unwrap();
        }
        assert_eq!([ended.exists(), running.exists(), own.exists()], [false, true, true]);
    }
}
