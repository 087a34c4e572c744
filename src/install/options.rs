//! Which of the guard's options an entry is to have.

use std::path::PathBuf;

use super::files::Files;
use super::host::Scope;
use super::paths::Paths;
use super::quoting::ShellKind;
use super::setup::Setup;
use crate::settings::Flags;

#[derive(Default)]
pub struct Options {
    /// Those on the command line, which replace all others.
    pub given: Option<Flags>,
    /// Those in each guarded entry, with its host's name and its file's scope.
    installed: Vec<(&'static str, Scope, Flags)>,
}

impl Options {
    pub fn new(given: Flags, setups: &[Setup<'_>], files: &Files) -> Self {
        let mut installed = Vec::new();
        for setup in setups {
            for entry in setup.entries(files) {
                let flags = entry.flags();
                installed.extend(
                    flags.map(|flags| (setup.host.name, entry.source.scope(), flags.clone())),
                );
            }
        }
        Self { given: Some(given).filter(|given| *given != Flags::default()), installed }
    }

    /// The options for something new in a file of this host and scope. Without given ones it gets
    /// those of the nearest guarded entry. A project's options never reach the user's files, since
    /// the project may be someone else's.
    pub fn for_new(&self, host: &str, scope: Scope) -> Flags {
        let sources = self
            .installed
            .iter()
            .filter(|(_, from, _)| *from == Scope::User || scope == Scope::Project);
        let nearest = sources.min_by_key(|(name, from, flags)| {
            (*name != host, *from != scope, *flags == Flags::default())
        });
        self.given.as_ref().or(nearest.map(|(_, _, flags)| flags)).cloned().unwrap_or_default()
    }
}

/// `flags` as a file of this scope gets them. A team's file says `~` for the home directory.
pub fn for_scope(mut flags: Flags, scope: Scope, paths: &Paths) -> Flags {
    if scope == Scope::Project {
        let shorten = |path: PathBuf| paths.shorten(&path);
        (flags.audit_file, flags.config) =
            (flags.audit_file.map(shorten), flags.config.map(shorten));
    }
    flags
}

/// The options in `old` that `new` does not have, as a command line.
pub fn dropped(old: &Flags, new: &Flags) -> Option<String> {
    let each = |flags: &Flags| -> Vec<String> {
        flags
            .to_args()
            .chunk_by(|_, next| !next.starts_with("--"))
            .map(|option| ShellKind::Posix.join(option))
            .collect()
    };
    let (mut dropped, kept) = (each(old), each(new));
    dropped.retain(|option| !kept.contains(option));
    (!dropped.is_empty()).then(|| dropped.join(" "))
}
