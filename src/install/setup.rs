//! One host as it is set up on this machine: its files, its entries and its settings.

use std::path::{Path, PathBuf};

use super::config::Node;
use super::entry::{Entry, Reader};
use super::files::{FileId, Files};
use super::host::{Host, Location, Scope};
use super::output::{Finding, Status};
use super::paths::Paths;
use super::program::Program;
use super::receipt::Receipt;
use super::source::{self, Access, Source};

/// What a run is asked to do, and where.
pub struct Context {
    pub paths: Paths,
    pub program: Program,
    /// The hosts named with `--host`.
    pub named_hosts: Vec<&'static str>,
    /// The only scope whose files may change.
    pub scope: Option<Scope>,
}

impl Context {
    /// Without `--host`, every host is chosen. One that is not on this machine has no entries.
    pub fn chooses(&self, host: &Host) -> bool {
        self.named_hosts.is_empty() || self.named_hosts.contains(&host.name)
    }
}

pub struct Setup<'c> {
    pub host: &'static Host,
    pub context: &'c Context,
    /// The files that list servers. The user's main file comes first.
    pub servers: Vec<Source>,
    /// The files that `install` writes hooks to. The user's comes first.
    pub hook_files: Vec<Source>,
    /// Those, and the other files whose hooks the host runs.
    pub hook_sources: Vec<Source>,
    /// Every file whose settings hold in this project, all of the above included.
    pub settings: Vec<Source>,
    pub other_projects: Vec<PathBuf>,
}

impl<'c> Setup<'c> {
    pub fn read(
        host: &'static Host,
        context: &'c Context,
        receipt: &Receipt,
        files: &mut Files,
    ) -> Self {
        let paths = &context.paths;
        let is_used = context.named_hosts.contains(&host.name) || (host.folder)(paths).exists();
        let counting = |locations: &'static [Location]| -> Vec<&Location> {
            let counts =
                |location: &&Location| is_used || !matches!(location, Location::Borrowed(..));
            locations.iter().filter(counts).collect()
        };
        let editable = source::open(host, &counting(host.servers.files), paths, files);
        let read_only = source::open(host, &counting(host.servers.read_only_files), paths, files);
        let read_only =
            read_only.into_iter().map(|source| Source { access: Access::ReadOnly, ..source });
        let hook_files = host.hooks.as_ref().map_or_else(Vec::new, |hooks| {
            let locations =
                [&Location::UserAt(hooks.user_file), &Location::Project(hooks.project_file)];
            source::open(host, &locations, paths, files)
        });
        let other_settings = source::open(host, &counting(host.settings), paths, files);

        let main_file = files.config(editable[0].file).zip(host.servers.projects_key);
        let known = main_file.into_iter().flat_map(|(config, key)| config.root.under(&[key]));
        let known = known.map(|project| PathBuf::from(&project.key));
        let mut other_projects: Vec<PathBuf> =
            receipt.projects.iter().cloned().chain(known).collect();
        other_projects.retain(|folder| folder.is_absolute() && *folder != paths.project);
        let elsewhere =
            source::open_elsewhere(host, &counting(host.servers.files), &other_projects, files);

        let here: Vec<Source> = editable.into_iter().chain(read_only).collect();
        let settings = source::without_repeats([&hook_files[..], &here, &other_settings].concat());
        let hook_sources = source::without_repeats([&hook_files[..], &other_settings].concat());
        let servers = source::without_repeats([here, elsewhere].concat());
        Self { host, context, servers, hook_files, hook_sources, settings, other_projects }
    }

    pub fn reader(&self, source: &Source) -> Reader<'c> {
        Reader {
            servers: &self.host.servers,
            variables: source.variables,
            paths: &self.context.paths,
            program: &self.context.program,
        }
    }

    pub fn is_in_scope(&self, source: &Source) -> bool {
        source.access != Access::OtherProject
            && self.context.scope.is_none_or(|scope| scope == source.scope())
    }

    pub fn may_edit(&self, source: &Source) -> bool {
        source.access == Access::Editable && self.is_in_scope(source)
    }

    /// The entries in every file, those of other projects included.
    pub fn all_entries(&self, files: &Files) -> Vec<Entry> {
        self.servers.iter().flat_map(|source| self.entries_in(source, files)).collect()
    }

    /// The entries that this run is about.
    pub fn entries(&self, files: &Files) -> Vec<Entry> {
        let sources = self.servers.iter().filter(|source| self.is_in_scope(source));
        sources.flat_map(|source| self.entries_in(source, files)).collect()
    }

    pub fn entries_in(&self, source: &Source, files: &Files) -> Vec<Entry> {
        files
            .config(source.file)
            .map_or_else(Vec::new, |config| self.reader(source).entries(config, source))
    }

    /// The settings that hold in `project`, or without one in this project, each with its file.
    pub fn layers<'f>(&self, files: &'f Files, project: Option<&str>) -> Vec<(FileId, &'f Node)> {
        let mut layers = Vec::new();
        for source in &self.settings {
            let Some(config) = files.config(source.file) else { continue };
            layers.push((source.file, &config.root));
            let projects =
                self.host.servers.projects_key.map_or(&[][..], |key| config.root.under(&[key]));
            let applies = |table: &&Node| {
                project.map_or(self.is_this_project(&table.key), |key| key == table.key)
            };
            layers.extend(projects.iter().filter(applies).map(|table| (source.file, table)));
        }
        layers
    }

    pub fn is_this_project(&self, key: &str) -> bool {
        self.context.paths.project_folders().contains(&Path::new(key))
    }

    pub fn show(&self, files: &Files, file: FileId) -> String {
        self.context.paths.show(files.path(file))
    }

    /// The files that could not be read or saved. One that `install` never edits is less of a fault.
    pub fn file_errors(&self, files: &Files) -> Vec<Finding> {
        let has_guard = self.entries(files).iter().any(Entry::is_guarded);
        let mut findings = Vec::new();
        for source in self.settings.iter().filter(|source| self.is_in_scope(source)) {
            let Some(error) = files.error(source.file) else { continue };
            let is_among = |sources: &[Source]| {
                sources
                    .iter()
                    .any(|known| known.file == source.file && known.access == Access::Editable)
            };
            let file = self.show(files, source.file);
            let finding =
                Finding { file: Some(file), ..Finding::new(Status::Problem, error.to_string()) };
            if is_among(&self.servers)
                || (is_among(&self.hook_files) && (has_guard || source.scope() == Scope::User))
            {
                findings.push(finding.with_fix("it was left alone; mend it, and run this again."));
            } else if has_guard {
                findings.push(Finding { status: Status::Untried, ..finding });
            }
        }
        findings
    }

    /// A finding whose sentence begins with the entry's name.
    pub fn about(&self, files: &Files, entry: &Entry, status: Status, predicate: &str) -> Finding {
        let finding = Finding::new(status, format!("{} {predicate}", entry.title()));
        Finding {
            server: Some(entry.name.clone()),
            ..finding.in_file(self.show(files, entry.source.file))
        }
    }
}
