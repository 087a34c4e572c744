//! The files that a host reads, found from its description.

use std::ops::Deref;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use itertools::Itertools;

use super::{Env, File};
use crate::install::hosts::Location::{OfOtherHost, Project, ProjectAndAbove, User, UserIn};
use crate::install::hosts::{Host, Location, Scope, VariableSyntax};
use crate::os::paths::glob;

/// A file as one host sees it: its scope, whether it may be edited, and its variable syntax.
#[derive(Clone)]
pub struct HostFile {
    pub file: Rc<File>,
    /// For a project's file, the folder that it serves: `/src/app` for `/src/app/.cursor/mcp.json`.
    pub folder: Option<PathBuf>,
    pub access: Access,
    /// False if `--scope` leaves the file out, or it is in another project.
    pub is_in_scope: bool,
    /// The variables that the host replaces in this file.
    pub variables: VariableSyntax,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Editable,
    ReadOnly,
    /// The file is in another project. It is never edited, but is read to see how a change here
    /// would affect that project.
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
    /// Whether to include the files at a [`Location::OfOtherHost`].
    pub reads_other_hosts_files: bool,
}

impl Finder<'_> {
    /// The files at `locations`: first the user's, then this project's, the outermost first.
    pub fn user_and_project_files(&self, locations: &[Location], access: Access) -> Vec<HostFile> {
        let (paths, mut files) = (&self.env.paths, Vec::new());
        for location in locations {
            files.extend(self.open(location, None, access));
            for folder in paths.working_directory.ancestors() {
                if folder.starts_with(&paths.project) {
                    files.extend(self.open(location, Some(folder), access));
                } else if let ProjectAndAbove(_) = location {
                    // A file above the project is edited only if it is under the home directory.
                    let access = paths.below_home(folder).map_or(Access::ReadOnly, |_| access);
                    files.extend(self.open(location, Some(folder), access));
                }
            }
        }
        files.sort_by(|a, b| a.folder.cmp(&b.folder));
        without_repeats(&[&files])
    }

    pub fn other_project_files(&self, locations: &[Location], project: &Path) -> Vec<HostFile> {
        let open = |location| self.open(location, Some(project), Access::OtherProject);
        locations.iter().flat_map(open).collect()
    }

    /// The files at `location` in a project's `folder`, or the user's files if `folder` is `None`.
    fn open(&self, location: &Location, folder: Option<&Path>, access: Access) -> Vec<HostFile> {
        let (base, pattern) = match (*location, folder) {
            (User(pattern), None) => ((self.host.folder)(self.env), pattern),
            (UserIn(base, pattern), None) => (base(self.env), pattern),
            (Project(pattern) | ProjectAndAbove(pattern), Some(folder)) => (folder.into(), pattern),
            (OfOtherHost(pattern, _), Some(folder)) if self.reads_other_hosts_files => {
                (folder.into(), pattern)
            }
            _ => return Vec::new(),
        };
        let variables = if let OfOtherHost(_, syntax) = location {
            *syntax
        } else {
            self.host.servers.variables
        };
        let is_in_scope = access != Access::OtherProject
            && self.scope.is_none_or(|scope| (scope == Scope::Project) == folder.is_some());
        let open = |path: PathBuf| {
            let (file, folder) = (self.env.open(&path), folder.map(Into::into));
            HostFile { file, folder, access, is_in_scope, variables }
        };
        glob(&base, pattern).into_iter().map(open).collect()
    }
}

/// Joins the lists, and keeps only the first mention of each file. When the project is the home
/// directory, for example, `.gemini/settings.json` is both the user's and the project's.
pub fn without_repeats(lists: &[&[HostFile]]) -> Vec<HostFile> {
    lists.concat().into_iter().unique_by(|file| file.path.clone()).collect()
}
