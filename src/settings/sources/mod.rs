//! Finds the settings files, merges them with the flags, and applies edits that are made to the
//! files while the guard runs.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::file::{self, Owner};
use super::keys::{Flags, Layer, Merged};
use super::paths;
use super::values::{Chosen, ServerPattern};
use crate::gate::policy::{Source, ToolPattern};
use crate::gate::settings::Discovery;
use crate::os::{self, ReadError};

const MAX_FILE_MIB: u64 = 1;
const BROKEN_OUTER_FILE_NOTE: &str = "That file is further up, so the guard starts all the same, \
    but some of its rules may not hold. `slop-mcp-guard policy` lists those that do.";

/// The flags, and every place where a settings file is or may appear.
#[derive(Debug)]
pub struct Sources {
    /// The user's file comes first. The project files follow, from the outermost folder inward.
    files: Vec<SettingsFile>,
    flags: Layer,
    warnings: Vec<String>,
}

#[derive(Debug)]
struct SettingsFile {
    path: PathBuf,
    owner: Owner,
    /// Whether a missing file is an error, as it is for the file that `--config` names.
    is_required: bool,
    /// The file's content at the last read, or the read error. `reload` compares contents, since a
    /// quick edit can leave the file's length and modification time unchanged.
    seen: Option<Result<Vec<u8>, String>>,
    /// The settings that this file contributes. An edit to the user's file replaces its one layer.
    /// An edit to a project file appends a layer, so the earlier restrictions stay in force.
    layers: Vec<Layer>,
}

/// A file that has changed while the guard runs.
pub struct Change {
    pub file: PathBuf,
    /// The warnings for the user if the changed file is valid, and otherwise the error.
    pub outcome: Result<Vec<String>, Error>,
}

/// Merges the user's file, the files of the project that `directory` is in, and `flags`.
pub fn load(flags: &Flags, directory: &Path) -> Result<Merged, Error> {
    Sources::open(flags, directory)?.merge()
}

impl Sources {
    /// Reads every settings file. Fails on a mistake in the user's file or the project's own, so
    /// that the guard never starts without their policy. A mistake in a file above the project's is
    /// only a warning, since that file may be another team's.
    pub fn open(flags: &Flags, directory: &Path) -> Result<Self, Error> {
        let mut sources = Self { files: vec![], flags: flags.clone().into(), warnings: vec![] };
        let user_file = match &flags.config {
            Some(path) => Some(paths::expand_home(path)?),
            None => paths::user_file(),
        };
        match &user_file {
            Some(path) if paths::is_null_device(path) => {}
            Some(path) => sources.add_file(path.clone(), Owner::User)?,
            None => sources
                .warnings
                .push("there is no home folder, so no user's settings apply.".into()),
        }
        let project_file = paths::project_file(directory);
        for path in paths::project_file_candidates(directory).into_iter().rev() {
            // Skip a file that `--config` names, since it was already added as the user's file.
            if !user_file.as_ref().is_some_and(|user_file| is_same_path(&path, user_file)) {
                let is_projects_own = project_file.as_ref() == Some(&path);
                let owner = if is_projects_own { Owner::Project } else { Owner::OtherProjectFile };
                sources.add_file(path, owner)?;
            }
        }
        Ok(sources)
    }

    fn add_file(&mut self, path: PathBuf, owner: Owner) -> Result<(), Error> {
        let is_required = owner == Owner::User && self.flags.config.is_some();
        let mut file = SettingsFile { path, owner, is_required, seen: None, layers: Vec::new() };
        let content = file.read();
        if !is_required && let Err(error) = paths::is_present(&file.path) {
            // The file's folder is not accessible, as when `sudo -u` leaves `HOME` pointing at
            // another account's home. There is probably no settings file there, so only warn.
            self.warnings.push(format!(
                "cannot look for {}: {error}. If it exists, its settings do not apply.",
                file.path.display()
            ));
        } else {
            match file.apply(content, owner != Owner::OtherProjectFile) {
                Ok(warnings) => self.warnings.extend(warnings),
                Err(error) if owner == Owner::OtherProjectFile => {
                    self.warnings.push(format!("{error}\n{BROKEN_OUTER_FILE_NOTE}"));
                    // The audit should show that this file is invalid, but the relay records only
                    // the files that `reload` returns as changed. Clearing `seen` makes the first
                    // `reload` return this one.
                    file.seen = None;
                }
                Err(error) => return Err(error),
            }
        }
        self.files.push(file);
        Ok(())
    }

    /// Reads the files again, and applies those that have changed.
    pub fn reload(&mut self) -> Vec<Change> {
        self.files.iter_mut().filter_map(SettingsFile::reload).collect()
    }

    /// Returns the settings in force, with the path of `audit-file` resolved and checked. A flag
    /// wins over the project's file, which wins over the user's file. Lists of globs are combined.
    pub fn merge(&self) -> Result<Merged, Error> {
        let mut merged = self.merge_without_resolving_paths();
        if let Some(path) = &mut merged.audit_file.value {
            *path = paths::expand_home(path)?;
            // A relative path in a settings file is resolved against that file's folder, since a
            // host may start the guard in any working directory.
            if let Some(Source::File(file)) = &merged.audit_file.source {
                *path = file.with_file_name("").join(&*path);
            }
            paths::check_audit_file(path)?;
        }
        Ok(merged)
    }

    /// Like [`Self::merge`], but cannot fail, because it leaves the path of `audit-file` as the
    /// user wrote it: not expanded, resolved or checked.
    pub fn merge_without_resolving_paths(&self) -> Merged {
        let mut merged = Merged { warnings: self.warnings.clone(), ..Merged::default() };
        for file in self.files.iter().filter(|file| !file.layers.is_empty()) {
            for layer in &file.layers {
                merged.add(layer.clone(), &Source::File(file.path.clone()));
            }
            merged.files.push(file.path.clone());
        }
        merged.add(self.flags.clone(), &Source::Flag);
        merged
    }
}

fn is_same_path(one: &Path, other: &Path) -> bool {
    matches!([one, other].map(fs::canonicalize), [Ok(one), Ok(other)] if one == other)
}

impl SettingsFile {
    /// Reads the file, and remembers what it held.
    fn read(&mut self) -> Result<Vec<u8>, ReadError> {
        let content = os::read_file(&self.path, MAX_FILE_MIB);
        self.seen = Some(content.as_ref().cloned().map_err(ReadError::to_string));
        content
    }

    /// Applies the file if it has changed. An edit to the user's file applies in full. An edit to a
    /// project file can only add restrictions, so that the agent cannot remove a rule.
    fn reload(&mut self) -> Option<Change> {
        let before = self.seen.take();
        let content = self.read();
        if self.seen == before {
            return None;
        }
        let is_user_file = self.owner == Owner::User;
        let mut outcome = self.apply(content, is_user_file);
        if !is_user_file && let Ok(warnings) = &mut outcome {
            warnings.push(format!(
                "{} has changed. New rules in `deny`, `ask` and `allow` hold now. Any other \
                 change, such as a removed rule, waits until the guard starts again.",
                self.path.display()
            ));
        }
        Some(Change { file: self.path.clone(), outcome })
    }

    /// Parses `content` into `self.layers`, and returns any warnings. If `applies_all_keys` is
    /// true, the whole file replaces the old layers. Otherwise only its `deny`, `ask` and `allow`
    /// are added to them.
    fn apply(
        &mut self,
        content: Result<Vec<u8>, ReadError>,
        applies_all_keys: bool,
    ) -> Result<Vec<String>, Error> {
        let path = &self.path;
        let layer = match content {
            Ok(content) => {
                Some(file::parse_file(path, &content, self.owner).inspect_err(|_| {
                    // A broken outer file does not stop the guard, so keep its valid restrictions.
                    if self.owner == Owner::OtherProjectFile {
                        let salvaged = file::salvage_restrictions(&content);
                        self.layers.push(salvaged.restrictions_beyond(&self.layers));
                    }
                })?)
            }
            Err(ReadError::Missing) if !self.is_required => None,
            Err(cause) => return Err(Error::Unreadable { path: path.clone(), cause }),
        };
        let mut warnings = Vec::new();
        if layer.as_ref().is_some_and(|layer| layer.allow == Some(Vec::new())) {
            warnings.push(format!(
                "the empty `allow` in {} restricts nothing. To stop every tool, deny \"*/*\".",
                path.display()
            ));
        }
        if applies_all_keys {
            self.layers = Vec::from_iter(layer);
        } else if let Some(layer) = layer {
            if self.owner == Owner::OtherProjectFile && layer != layer.restrictions_beyond(&[]) {
                warnings.push(format!(
                    "of {}, only `deny`, `ask` and `allow` apply in this folder.",
                    path.display()
                ));
            }
            self.layers.push(layer.restrictions_beyond(&self.layers));
        }
        Ok(warnings)
    }
}

impl Merged {
    fn add(&mut self, layer: Layer, source: &Source) {
        for ServerPattern(glob) in &layer.shell.exempt {
            self.shell_exempt.push(Chosen { value: glob.clone(), source: Some(source.clone()) });
        }
        self.add_declared_keys(Layer { discovery: layer.discovery_mode(), ..layer }, source);
    }
}

impl Layer {
    /// The mode that this layer sets with `discovery`, or else with the older key `assist`.
    pub fn discovery_mode(&self) -> Option<Discovery> {
        let by_switch = |assist| if assist { Discovery::Assist } else { Discovery::Strict };
        self.discovery.or(self.assist.map(by_switch))
    }

    /// Returns a layer with only the `deny`, `ask` and `allow` rules that `earlier` lacks.
    fn restrictions_beyond(&self, earlier: &[Self]) -> Self {
        let new_globs = |list: fn(&Self) -> &Option<Vec<ToolPattern>>| {
            let mut globs = list(self).clone()?;
            for known in earlier.iter().filter_map(|layer| list(layer).as_ref()) {
                globs.retain(|glob| !known.contains(glob));
            }
            Some(globs)
        };
        // An `allow` list is kept or dropped whole, because a tool must match every list. After
        // `[a]`, trimming a new `[a, b]` to `[b]` would refuse `a`, which both lists allow.
        let is_allow_new = earlier.iter().all(|layer| layer.allow != self.allow);
        Self {
            deny: new_globs(|layer| &layer.deny),
            ask: new_globs(|layer| &layer.ask),
            allow: self.allow.clone().filter(|_| is_allow_new),
            ..Self::default()
        }
    }
}

#[cfg(test)]
mod tests;
