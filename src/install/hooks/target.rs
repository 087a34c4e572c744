//! Which file gets a host's hooks, and which command they are to run.

use std::path::{Path, PathBuf};

use super::command::HookCommand;
use crate::hook::{Dialect, HookFlags};
use crate::install::entry::Entry;
use crate::install::files::Files;
use crate::install::host::{Hooks, Scope};
use crate::install::options::{self, Options};
use crate::install::program::{self, Mention};
use crate::install::setup::Setup;
use crate::install::source::Source;
use crate::install::variables::Variables;

pub struct Target<'t> {
    pub setup: &'t Setup<'t>,
    pub hooks: &'static Hooks,
    pub options: &'t Options,
    /// The entries that need the hooks.
    pub guarded: Vec<Entry>,
    /// The file that new hooks go to.
    pub file: &'t Source,
}

impl<'t> Target<'t> {
    /// `None` if there is no guard for hooks to go with.
    pub fn find(setup: &'t Setup<'t>, options: &'t Options, files: &Files) -> Option<Self> {
        let hooks = setup.host.hooks.as_ref()?;
        let guarded: Vec<Entry> =
            setup.entries(files).into_iter().filter(Entry::is_guarded).collect();
        let innermost = guarded.iter().map(|entry| &entry.source.folder).max()?;
        let file = match setup.context.scope {
            Some(Scope::Project) => {
                let beside_entry =
                    setup.hook_files.iter().find(|source| source.folder == *innermost);
                beside_entry.or(setup.hook_files.last())?
            }
            _ => setup.hook_files.first()?,
        };
        Some(Self { setup, hooks, options, guarded, file })
    }

    /// Whether a hook in `source` serves every guarded entry. A team cannot count on one user's.
    pub fn is_served_by(&self, source: &Source) -> bool {
        match source.scope() {
            Scope::User => self.file.scope() == Scope::User,
            Scope::Project => {
                self.guarded.iter().all(|entry| entry.source.scope() == Scope::Project)
            }
        }
    }

    /// The command that is to stand in `source`, in place of `current`.
    pub fn command(&self, source: &Source, current: Option<&HookCommand>) -> HookCommand {
        let (context, host, scope) = (self.setup.context, self.setup.host.name, source.scope());
        let mut flags = current.map_or_else(HookFlags::default, |current| current.flags.clone());
        if current.is_none() || self.options.given.is_some() {
            let guard =
                options::for_scope(self.options.for_new(host, scope), scope, &context.paths);
            (flags.observe, flags.audit_file, flags.config) =
                (guard.observe, guard.audit_file, guard.config);
        }
        // A change that makes no difference to the answer is not worth another review.
        let is_answered_alike =
            current.is_some() && flags.host.is_none() && self.hooks.dialect == Dialect::default();
        if !(self.hooks.needs_review && is_answered_alike) {
            flags.host = Some(self.hooks.shared_with.unwrap_or(host).into());
        }
        let current = current.map(|current| current.program.as_str());
        let found = current.and_then(|word| self.locate(word));
        let mention = Mention { scope, current, found, search_path: None, home: Some("~".into()) };
        HookCommand {
            program: context.program.name(&mention, &context.paths).unwrap_or_default(),
            flags,
        }
    }

    /// A fault, if a hook's first word leads to no file. One with an unknown variable may.
    pub fn missing_program(&self, word: &str) -> Option<String> {
        let is_missing = self.locate(word).is_none() && !self.expand(word).contains(['$', '%']);
        is_missing.then(|| format!("the hook runs {word}, which is not there"))
    }

    fn locate(&self, word: &str) -> Option<PathBuf> {
        let paths = &self.setup.context.paths;
        let path = paths.lengthen(Path::new(&self.expand(word)));
        program::find(path.to_str()?, None, &paths.working_directory)
    }

    fn expand(&self, word: &str) -> String {
        Variables::Shell.expand(word, &self.setup.context.paths)
    }
}
