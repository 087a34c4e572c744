//! Gives the gate new settings when their files or the lock file change.

use std::time::{Duration, Instant};

use super::shared::Shared;
use crate::audit::fields::SettingsOutcome;
use crate::audit::{self, Record};
use crate::gate::Input;
use crate::gate::settings::Settings;
use crate::settings::{self, Change, Sources, WatchedLock};

const RELOAD_INTERVAL: Duration = Duration::from_secs(1);

pub struct Reloader {
    sources: Sources,
    lock: WatchedLock,
    last_reload: Instant,
}

impl Reloader {
    /// Reads the lock file of the working directory's project, if it has one.
    pub fn open(sources: Sources) -> Result<Self, settings::Error> {
        let lock = WatchedLock::open(&std::env::current_dir().unwrap_or_default())?;
        Ok(Self { sources, lock, last_reload: Instant::now() })
    }

    pub fn settings(&self) -> Settings {
        Settings { lock: self.lock.current.clone(), ..self.sources.merge_as_written().gate() }
    }

    /// Reloads the files if `RELOAD_INTERVAL` has passed since the last check. This is called before
    /// each frame from the host, so an idle guard reads no files, and a call is never judged by
    /// settings that are more than a second old.
    pub fn reload_if_due(&mut self, shared: &Shared, now: Instant) {
        if now.duration_since(self.last_reload) < RELOAD_INTERVAL {
            return;
        }
        self.last_reload = now;
        let mut changes = self.sources.reload();
        changes.extend(self.lock.reload());
        if !changes.is_empty() {
            shared.submit(Input::Settings(self.settings().into()));
        }
        for change in changes {
            report(shared, change);
        }
    }
}

/// Writes a `settings` record to the audit for a changed file. An error's text can quote the file's
/// content, so it goes to stderr and is kept out of the record.
fn report(shared: &Shared, Change { file, outcome }: Change) {
    let (outcome, messages) = match outcome {
        Ok(warnings) => (SettingsOutcome::Applied, warnings),
        Err(error) => {
            (SettingsOutcome::Invalid, vec![format!("{error}\nThe last good settings still hold.")])
        }
    };
    audit::write(&Record::Settings { file: file.to_string_lossy().into(), outcome });
    for message in messages {
        shared.stderr.pass_on(format!("slop-mcp-guard: {message}").as_bytes());
    }
}
