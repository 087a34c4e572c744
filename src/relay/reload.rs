//! Gives the gate new settings when a settings file or the lock file changes.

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
        Settings {
            lock: self.lock.current.clone(),
            ..self.sources.merge_without_resolving_paths().gate_settings()
        }
    }

    /// Reloads the files if `RELOAD_INTERVAL` has passed since the last reload. The pump calls this
    /// before each frame from the host, so no timer is needed and an idle guard reads no files.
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

/// Writes a `settings` record for a changed file. The text of a warning or error goes to stderr and
/// stays out of the record, since it can quote the file's content.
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
