//! The files that a host reads, found from its description.

use std::collections::HashSet;
use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::env::glob;
use super::{Env, File};
use crate::install::hosts::{Host, Location, Scope, Variables};

/// A file, and what it is to one host.
#[derive(Clone)]
pub struct HostFile {
    pub file: Rc<File>,
    /// The folder that a project's file belongs to. The user's files have none.
    pub folder: Option<PathBuf>,
    pub access: Access,
    /// Whether the command is about this file. `--scope` leaves some out.
    pub is_in_scope: bool,
    /// The variables that the host replaces in this file.
    pub variables: Variables,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Editable,
    ReadOnly,
    /// The file is in another project, and is read only to see what a change would do there.
    OtherProject,
}

impl Deref for HostFile {
    type Target = File;

    fn deref(&self) -> &File {
        &self.file
    }
}

impl HostFile {
    pub fn scope(&self) -> Scope {
        if self.folder.is_some() { Scope::Project } else { Scope::User }
    }

    pub fn may_edit(&self) -> bool {
        self.is_in_scope && self.access == Access::Editable && self.error.is_none()
    }

    pub fn is(&self, other: &Self) -> bool {
        self.path == other.path
    }
}

pub struct Finder<'f> {
    pub env: &'f Env,
    pub host: &'static Host,
    pub scope: Option<Scope>,
    /// Whether a [`Location::Borrowed`] counts.
    pub borrows: bool,
}

impl Finder<'_> {
    /// The user's files at `locations`, then the project's, the outermost first.
    pub fn here(&self, locations: &[Location], access: Access) -> Vec<HostFile> {
        let (paths, mut files) = (&self.env.paths, Vec::new());
        for location in locations {
            let folders = match location {
                Location::ProjectAndAbove(_) => paths.working_directory.ancestors().collect(),
                _ => paths.project_folders(),
            };
            for folder in [None].into_iter().chain(folders.into_iter().map(Some)) {
                // A folder above both the project and the home is not this user's to change.
                let is_near = folder.is_none_or(|folder| {
                    folder.starts_with(&paths.project) || paths.below_home(folder).is_some()
                });
                files.extend(self.open(
                    location,
                    folder,
                    if is_near { access } else { Access::ReadOnly },
                ));
            }
        }
        files.sort_by(|a, b| a.folder.cmp(&b.folder));
        without_repeats(&[&files])
    }

    /// The files at `locations` that belong to another project.
    pub fn elsewhere(&self, locations: &[Location], project: &Path) -> Vec<HostFile> {
        let open = |location| self.open(location, Some(project), Access::OtherProject);
        locations.iter().flat_map(open).collect()
    }

    /// The files at `location` that belong to a project's `folder`, or without one to the user.
    fn open(&self, location: &Location, folder: Option<&Path>, access: Access) -> Vec<HostFile> {
        let usual = self.host.servers.variables;
        let (paths, variables) = match (*location, folder) {
            (Location::User(pattern), None) => {
                (glob(&(self.host.folder)(self.env), pattern), usual)
            }
            (Location::UserIn(base, pattern), None) => (glob(&base(self.env), pattern), usual),
            (Location::Project(pattern) | Location::ProjectAndAbove(pattern), Some(folder)) => {
                (glob(folder, pattern), usual)
            }
            (Location::Borrowed(pattern, own), Some(folder)) if self.borrows => {
                (glob(folder, pattern), own)
            }
            _ => return Vec::new(),
        };
        let is_in_scope = access != Access::OtherProject
            && self.scope.is_none_or(|scope| (scope == Scope::Project) == folder.is_some());
        let open = |path: PathBuf| {
            let (file, folder) = (self.env.open(&path), folder.map(Into::into));
            HostFile { file, folder, access, is_in_scope, variables }
        };
        paths.into_iter().map(open).collect()
    }
}

/// Joins the lists, and keeps each file's first mention. A file can have two: when the project is
/// the home directory, `.gemini/settings.json` is both the user's and the project's.
pub fn without_repeats(lists: &[&[HostFile]]) -> Vec<HostFile> {
    let mut seen = HashSet::new();
    lists.concat().into_iter().filter(|file| seen.insert(file.path.clone())).collect()
}
