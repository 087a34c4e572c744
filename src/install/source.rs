//! The files that a host reads, found from its description.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::files::{FileId, Files};
use super::host::{Host, Location, Scope};
use super::paths::{Paths, glob};
use super::variables::Variables;

#[derive(Clone)]
pub struct Source {
    pub file: FileId,
    /// The folder that a project's file belongs to. The user's files have none.
    pub folder: Option<PathBuf>,
    pub access: Access,
    /// What the host replaces in this file.
    pub variables: Variables,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Access {
    Editable,
    ReadOnly,
    /// It is in another project, and is read only to see what a change would do there.
    OtherProject,
}

impl Source {
    pub fn scope(&self) -> Scope {
        if self.folder.is_some() { Scope::Project } else { Scope::User }
    }
}

/// Opens the files at `locations`, the user's first.
pub fn open(host: &Host, locations: &[&Location], paths: &Paths, files: &mut Files) -> Vec<Source> {
    let mut sources = Vec::new();
    for &location in locations {
        let in_folders = |folders: Vec<&Path>, pattern: &str| -> Vec<(PathBuf, Option<PathBuf>)> {
            let in_folder = |folder: &Path| {
                let owner = Some(folder.to_owned());
                glob(folder, pattern).into_iter().map(move |path| (path, owner.clone()))
            };
            folders.into_iter().flat_map(in_folder).collect()
        };
        let found = match *location {
            Location::User(pattern) => {
                glob(&(host.folder)(paths), pattern).into_iter().map(|path| (path, None)).collect()
            }
            Location::UserAt(path) => vec![(path(paths), None)],
            Location::Project(pattern) | Location::Borrowed(pattern, _) => {
                in_folders(paths.project_folders(), pattern)
            }
            Location::ProjectAndAbove(pattern) => {
                in_folders(paths.working_directory.ancestors().collect(), pattern)
            }
        };
        for (path, folder) in found {
            // A folder above both the project and the home is not this user's to change.
            let is_near = folder.as_ref().is_none_or(|folder| {
                folder.starts_with(&paths.project) || paths.below_home(folder).is_some()
            });
            let access = if is_near { Access::Editable } else { Access::ReadOnly };
            let variables = variables(host, location);
            sources.push(Source { file: files.open(&path), folder, access, variables });
        }
    }
    sources.sort_by(|a, b| a.folder.cmp(&b.folder));
    without_repeats(sources)
}

/// Opens the project files at `locations` in other projects.
pub fn open_elsewhere(
    host: &Host,
    locations: &[&Location],
    projects: &[PathBuf],
    files: &mut Files,
) -> Vec<Source> {
    let mut sources = Vec::new();
    for location in locations {
        let pattern = match location {
            Location::User(_) | Location::UserAt(_) => continue,
            Location::Project(pattern)
            | Location::ProjectAndAbove(pattern)
            | Location::Borrowed(pattern, _) => pattern,
        };
        for folder in projects {
            for path in glob(folder, pattern).into_iter().filter(|path| path.exists()) {
                sources.push(Source {
                    file: files.open(&path),
                    folder: Some(folder.clone()),
                    access: Access::OtherProject,
                    variables: variables(host, location),
                });
            }
        }
    }
    sources
}

fn variables(host: &Host, location: &Location) -> Variables {
    if let Location::Borrowed(_, variables) = location {
        *variables
    } else {
        host.servers.variables
    }
}

/// Keeps each file's first source. In the home directory, a project's file is the user's too.
pub fn without_repeats(sources: impl IntoIterator<Item = Source>) -> Vec<Source> {
    let mut seen = HashSet::new();
    sources.into_iter().filter(|source| seen.insert(source.file)).collect()
}
