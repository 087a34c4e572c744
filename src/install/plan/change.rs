//! What a plan is made of.

use std::path::{Path, PathBuf};

use serde_json::Value;

use super::{Flaw, Prefix};
use crate::install::config::NodePath;
use crate::install::hosts::CommandForm;
use crate::install::read::{Entry, HostFile};

/// One half of a host's plan: the steps and obstacles for its entries, or those for its hooks.
#[derive(Default)]
pub struct Subplan {
    pub steps: Vec<Step>,
    pub obstacles: Vec<Obstacle>,
}

pub struct Step {
    pub place: Place,
    pub change: Change,
    pub edits: Vec<Edit>,
    /// The flaw that the step mends, if any. `doctor` reports a step with a flaw as a problem, and
    /// any other step as a note.
    pub flaw: Option<Flaw>,
    /// For a step that installs hooks, the files with the entries that those hooks serve. The step
    /// is made only if at least one of these files can be read and saved, since a hook is useless
    /// without a guarded entry. The list is empty for other steps, and during `uninstall`.
    pub entry_files: Vec<PathBuf>,
}

/// A flaw that no step mends, such as an unguarded entry in a file that `install` may not edit. It
/// is only reported.
pub struct Obstacle {
    pub place: Place,
    pub flaw: Flaw,
    /// Whether the entry is turned off in the host. If so, the flaw is reported only as a note.
    pub is_turned_off: bool,
}

/// What a step or a finding is about: a file, a server in a file, or a plugin's server.
#[derive(Clone, Default)]
pub struct Place {
    pub file: Option<PathBuf>,
    pub server: Option<String>,
    /// The folder of a project, if the server is listed under that project in the user's file, as
    /// under `projects.FOLDER.mcpServers` in `~/.claude.json`.
    pub project: Option<String>,
}

/// What the user is told about a step. If the step is about a server, the text is printed after the
/// server's name.
#[derive(strum::Display)]
pub enum Change {
    #[strum(to_string = "now runs through {0}")]
    Wrap(Prefix),
    #[strum(to_string = "now runs through {0}; its options were {1}")]
    ReplaceOptions(Prefix, String),
    #[strum(to_string = "runs without the guard again")]
    Unwrap,
    #[strum(to_string = "takes the plugin's place, and runs through {0}")]
    AddOverride(Prefix),
    #[strum(to_string = "was removed")]
    RemoveOverride,
    #[strum(to_string = "removed a rule that an earlier version had added")]
    RemoveOldBan,
    #[strum(to_string = "added the hook: {0}")]
    AddHooks(String),
    #[strum(to_string = "now has its conversation hooks")]
    AddConversationHooks,
    #[strum(to_string = "brought the hook up to date: {0}")]
    UpdateHook(String),
    #[strum(to_string = "removed the guard's hooks that are no longer needed")]
    RemoveHooks,
}

/// What a step does to a file's text. A `NodePath` locates a value as it stood before any edit.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Edit {
    /// Puts these words before the command of an entry that has no guard.
    Wrap(NodePath, CommandForm, Vec<String>),
    /// Removes this many words from the start of an entry's command.
    Unwrap(NodePath, CommandForm, usize),
    /// `Add(keys, name, value)` inserts `name: value` into the object at `keys`. If `name` is
    /// `None`, it appends `value` to the list there. Missing objects and lists are created.
    Add(Vec<String>, Option<String>, Value),
    /// Sets a key of the object at this path to a string.
    Set(NodePath, &'static str, String),
    Remove(NodePath),
    /// Adds `"version": N` to a hooks file, which some hosts require.
    AddVersion(u64),
    /// Removes the `version` key if `install` added it and it is no longer needed.
    RemoveVersion,
    /// Replaces the whole text of a JavaScript hook file. An empty text deletes the file.
    SetHookFileText(String),
}

impl Subplan {
    pub fn step(
        &mut self,
        place: impl Into<Place>,
        change: Change,
        edits: impl IntoIterator<Item = Edit>,
    ) -> &mut Step {
        let (at, place, edits) = (self.steps.len(), place.into(), edits.into_iter().collect());
        self.steps.push(Step { place, change, edits, flaw: None, entry_files: Vec::new() });
        &mut self.steps[at]
    }

    pub fn obstacle(&mut self, place: impl Into<Place>, flaw: Flaw) {
        self.obstacles.push(Obstacle { place: place.into(), flaw, is_turned_off: false });
    }
}

impl Place {
    pub fn of_file(path: &Path) -> Self {
        Self { file: Some(path.into()), ..Self::default() }
    }

    pub fn of_server(file: &HostFile, name: &str) -> Self {
        Self { server: Some(name.into()), ..file.into() }
    }
}

impl From<&HostFile> for Place {
    fn from(file: &HostFile) -> Self {
        Self::of_file(&file.path)
    }
}

impl From<&Entry> for Place {
    fn from(entry: &Entry) -> Self {
        Self { project: entry.project.clone(), ..Self::of_server(&entry.file, &entry.name) }
    }
}
