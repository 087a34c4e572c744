//! The settings in force, each with its source.

use std::fs;
use std::num::NonZeroUsize;
use std::path::{Path, PathBuf};

use super::error::Error;
use super::file::{self, Owner};
use super::flags::Flags;
use super::layer::{Globs, Layer, Parsed, ServerPattern};
use super::log_format::LogFormat;
use super::paths;
use crate::gate::policy::{Glob, Policy, Source, ToolPattern};
use crate::gate::settings::{Discovery, Settings};

const DEFAULT_MAX_FRAME_BYTES: usize = 64 << 20;

#[derive(Debug, Default)]
pub struct Merged {
    pub discovery: Chosen<Discovery>,
    pub announce: Chosen<bool>,
    pub observe: Chosen<bool>,
    pub rpc_errors: Chosen<bool>,
    pub audit_file: Chosen<Option<PathBuf>>,
    /// Without one, it depends on whether stderr is a terminal.
    pub log_format: Chosen<Option<LogFormat>>,
    pub max_frame_bytes: Chosen<usize>,
    pub policy: Policy,
    pub shell_exempt: Vec<Chosen<globset::Glob>>,
    /// The files that were read, weakest first.
    pub files: Vec<PathBuf>,
    /// What may not be as the user meant it, but is no reason to stop.
    pub warnings: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Chosen<T> {
    pub value: T,
    /// A default has none.
    pub source: Option<Source>,
}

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
    merged.max_frame_bytes.value = DEFAULT_MAX_FRAME_BYTES;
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
    /// The part that the gate goes by.
    pub fn gate(&self) -> Settings {
        Settings {
            observe: self.observe.value,
            rpc_errors: self.rpc_errors.value,
            discovery: self.discovery.value,
            announce: self.announce.value,
            policy: self.policy.clone(),
        }
    }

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
        self.discovery.set(layer.discovery_mode(), source);
        self.announce.set(layer.announce, source);
        self.observe.set(layer.observe, source);
        self.rpc_errors.set(layer.rpc_errors, source);
        self.audit_file.set(layer.audit_file.map(Some), source);
        self.log_format.set(layer.log_format.map(|Parsed(format)| Some(format)), source);
        self.max_frame_bytes.set(layer.max_frame_bytes.map(NonZeroUsize::get), source);

        let globs = |Globs(patterns): Globs<ToolPattern>| {
            patterns.into_iter().map(|pattern| Glob { pattern, source: source.clone() })
        };
        self.policy.deny.extend(globs(layer.deny));
        self.policy.allow.extend(globs(layer.allow.unwrap_or_default()));
        self.policy.ask.extend(globs(layer.ask));
        self.policy.exempt.extend(globs(layer.exempt));
        for ServerPattern(value) in layer.shell.exempt.0 {
            self.shell_exempt.push(Chosen { value, source: Some(source.clone()) });
        }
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

impl<T> Chosen<T> {
    fn set(&mut self, value: Option<T>, source: &Source) {
        if let Some(value) = value {
            *self = Self { value, source: Some(source.clone()) };
        }
    }
}
