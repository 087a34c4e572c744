//! The settings in force, each with its source.

use std::fs;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::file::{self, Owner};
use super::keys::{Flags, Layer, Merged};
use super::paths;
use super::values::{Chosen, ServerPattern};
use crate::gate::policy::Source;
use crate::gate::settings::Discovery;

/// What the files set for the shell hook.
pub struct HookSettings {
    pub exempt: Vec<globset::Glob>,
    pub observe: bool,
    pub audit_file: Option<PathBuf>,
}

/// Merges the user's file, the file of the project that `directory` is in, and `flags`.
///
/// A file that is there but cannot be used is an error, or its policy would silently not hold.
pub fn load(flags: &Flags, directory: &Path) -> Result<Merged, Error> {
    let mut merged = Merged::default();
    let user_file = match &flags.config {
        Some(path) => Some(paths::expand_home(path)?),
        None => merged.default_user_file(),
    };
    // `--config` may name the project's file, which is then the user's own choice.
    let project_file = merged
        .project_file(directory)
        .filter(|path| !user_file.as_ref().is_some_and(|user_file| is_same(path, user_file)));
    for (path, owner) in [(user_file, Owner::User), (project_file, Owner::Project)] {
        if let Some(path) = path {
            merged.add_file(path, owner)?;
        }
    }
    merged.add(flags.clone().into(), &Source::Flag);
    merged.audit_file.value = merged.audit_path()?;
    Ok(merged)
}

/// Reads the files alone. `config` stands in for the user's file. No glob is compiled.
pub fn load_for_hook(config: Option<&Path>, directory: &Path) -> Result<HookSettings, Error> {
    let flags = Flags { config: config.map(Path::to_owned), ..Flags::default() };
    // The guard's working directory has its links resolved, and both must find the same file.
    let merged = load(&flags, &fs::canonicalize(directory).unwrap_or_else(|_| directory.into()))?;
    Ok(HookSettings {
        exempt: merged.shell_exempt.into_iter().map(|glob| glob.value).collect(),
        observe: merged.observe.value,
        audit_file: merged.audit_file.value,
    })
}

fn is_same(one: &Path, other: &Path) -> bool {
    matches!([one, other].map(fs::canonicalize), [Ok(one), Ok(other)] if one == other)
}

impl Merged {
    fn default_user_file(&mut self) -> Option<PathBuf> {
        let path = paths::user_file();
        if path.is_none() {
            self.warnings.push("there is no home folder, so no user's settings apply.".into());
        }
        self.first_present(path)
    }

    /// Only the nearest counts. Whoever adds one in a subfolder may not expect that.
    fn project_file(&mut self, directory: &Path) -> Option<PathBuf> {
        let mut places = paths::project_files(directory);
        let nearest = self.first_present(&mut places)?;
        if let Some(outer) = places.find(|path| path.exists() && !is_same(path, &nearest)) {
            self.warnings.push(format!(
                "{} does not apply here, because {} is nearer.",
                outer.display(),
                nearest.display()
            ));
        }
        Some(nearest)
    }

    /// A folder that cannot be searched is only a warning. It most likely holds no file of ours,
    /// as when `sudo -u` keeps another account's `HOME`.
    fn first_present(&mut self, paths: impl IntoIterator<Item = PathBuf>) -> Option<PathBuf> {
        for path in paths {
            match paths::is_present(&path) {
                Ok(true) => return Some(path),
                Ok(false) => {}
                Err(error) => self.warnings.push(format!(
                    "cannot look for {}: {error}. If it exists, its settings do not apply.",
                    path.display()
                )),
            }
        }
        None
    }

    fn add_file(&mut self, path: PathBuf, owner: Owner) -> Result<(), Error> {
        let layer = file::read(&path, owner)?;
        if layer.allow.as_ref().is_some_and(|globs| globs.0.is_empty()) {
            self.warnings.push(format!(
                "the empty `allow` in {} restricts nothing. To stop every tool, deny \"*/*\".",
                path.display()
            ));
        }
        self.add(layer, &Source::File(path.clone()));
        self.files.push(path);
        Ok(())
    }

    /// Each layer is stronger than those added before it.
    fn add(&mut self, layer: Layer, source: &Source) {
        for ServerPattern(glob) in &layer.shell.exempt.0 {
            self.shell_exempt.push(Chosen { value: glob.clone(), source: Some(source.clone()) });
        }
        self.add_keys(Layer { discovery: layer.discovery_mode(), ..layer }, source);
    }

    /// A relative path in a file starts at that file, since hosts start the guard anywhere.
    fn audit_path(&self) -> Result<Option<PathBuf>, Error> {
        let Some(path) = &self.audit_file.value else { return Ok(None) };
        let path = paths::expand_home(path)?;
        Ok(Some(match &self.audit_file.source {
            Some(Source::File(file)) => file.with_file_name("").join(path),
            Some(Source::Flag) | None => path,
        }))
    }
}

impl Layer {
    /// The mode that this source chooses, by `discovery` or by the older key `assist`.
    pub fn discovery_mode(&self) -> Option<Discovery> {
        let by_switch = |assist| if assist { Discovery::Assist } else { Discovery::Strict };
        self.discovery.or(self.assist.map(by_switch))
    }
}
