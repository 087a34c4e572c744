//! Every host as it is set up on this machine.

use std::path::{Path, PathBuf};

use super::host_files::{Finder, without_repeats};
use super::plugins::{self, PluginServer};
use super::{Access, Entry, Env, Hook, HostFile, Paths, Program, Receipt, State, entries, hooks};
use crate::install::hosts::{self, Host, Scope};
use crate::os::paths::glob;
use crate::settings::Flags;

#[derive(Clone)]
pub struct Request {
    pub goal: Goal,
    /// The hosts named with `--host`. Naming none chooses all.
    pub hosts: Vec<&'static Host>,
    /// The value of `--scope`. If it is given, only files of that scope may change.
    pub scope: Option<Scope>,
}

#[derive(Clone, PartialEq, Eq)]
pub enum Goal {
    /// Install, with the guard's options from the command line, which may be none.
    Install(Box<Flags>),
    /// The goal of `doctor`. It plans as `install` does without options, but accepts an entry or a
    /// hook that starts a different guard executable from the running one.
    Check,
    Uninstall,
}

/// All that a plan depends on, read in advance, so that planning needs no I/O.
pub struct Machine {
    pub request: Request,
    pub paths: Paths,
    pub program: Program,
    /// Every host, chosen or not. An unchosen host may share a file with a chosen one, and a new
    /// entry may inherit the guard's options from an unchosen host's entry.
    pub hosts: Vec<HostState>,
}

pub struct HostState {
    pub host: &'static Host,
    pub is_chosen: bool,
    /// The files that list servers, those of other projects included.
    pub server_files: Vec<HostFile>,
    /// The files that `install` writes hooks to. The user's comes first.
    pub hook_files: Vec<HostFile>,
    /// All of the host's config files that apply in this project, including server and hook files.
    pub config_files: Vec<HostFile>,
    /// The entries in all of `server_files`.
    pub all_entries: Vec<Entry>,
    /// The guard's hooks, whoever wrote them.
    pub hooks: Vec<Hook>,
    pub plugin_servers: Vec<(PluginServer, State)>,
    /// The folders from this project's root down to the working directory.
    project_folders: Vec<PathBuf>,
}

impl Machine {
    pub fn read(env: &Env, request: &Request) -> Self {
        let receipt = Receipt::read(env);
        let hosts = hosts::ALL.map(|host| HostState::read(env, request, host, &receipt)).into();
        Self {
            request: request.clone(),
            paths: env.paths.clone(),
            program: env.program.clone(),
            hosts,
        }
    }

    pub fn chosen(&self) -> impl Iterator<Item = &HostState> {
        self.hosts.iter().filter(|state| state.is_chosen)
    }

    /// Each host that reads this entry, with the entry as that host sees it. There can be several,
    /// since Claude Code, Copilot CLI and Qwen Code all read a project's `.mcp.json`.
    pub fn readers<'m>(
        &'m self,
        entry: &'m Entry,
    ) -> impl Iterator<Item = (&'m HostState, &'m Entry)> {
        let is_same = |other: &&Entry| other.path == entry.path && other.file.is(&entry.file);
        self.hosts
            .iter()
            .filter_map(move |state| Some((state, state.all_entries.iter().find(is_same)?)))
    }

    pub fn wrapped_entries(&self) -> impl Iterator<Item = &Entry> {
        self.hosts.iter().flat_map(|state| &state.all_entries).filter(|entry| entry.is_wrapped())
    }
}

impl HostState {
    fn read(env: &Env, request: &Request, host: &'static Host, receipt: &Receipt) -> Self {
        let is_named = request.hosts.iter().any(|named| named.name == host.name);
        let reads_other_hosts_files = is_named || is_present(env, host);
        let finder = Finder { env, host, scope: request.scope, reads_other_hosts_files };
        let editable = finder.user_and_project_files(host.servers.files, Access::Editable);
        let read_only =
            finder.user_and_project_files(host.servers.read_only_files, Access::ReadOnly);
        let hook_files = host.hooks.as_ref().map_or(&[][..], |hooks| &hooks.files);
        let hook_files = finder.user_and_project_files(hook_files, Access::Editable);
        let other_files = finder.user_and_project_files(host.other_files, Access::Editable);

        let listed = host.servers.projects(&editable[0].config.root);
        let listed = listed.iter().map(|table| Path::new(&table.key));
        let mut other_projects: Vec<&Path> =
            receipt.projects.iter().map(PathBuf::as_path).chain(listed).collect();
        other_projects.retain(|folder| folder.is_absolute() && *folder != env.paths.project);
        let elsewhere = other_projects
            .iter()
            .flat_map(|project| finder.other_project_files(host.servers.files, project));
        let server_files =
            without_repeats(&[&editable, &read_only, &elsewhere.collect::<Vec<_>>()]);

        let folder = host.servers.has_plugins.then(|| (host.folder)(env));
        let plugins =
            folder.iter().flat_map(|folder| plugins::servers(env, folder, &other_projects));
        let classify = |server| entries::classify_plugin(env, &editable[0], server);
        Self {
            host,
            is_chosen: is_named || request.hosts.is_empty(),
            all_entries: entries::read(env, &host.servers, &server_files),
            hooks: hooks::read(env, host, &hook_files, &other_files),
            plugin_servers: plugins.map(classify).collect(),
            config_files: without_repeats(&[&hook_files, &editable, &read_only, &other_files]),
            project_folders: env.paths.project_folders().into_iter().map(Into::into).collect(),
            server_files,
            hook_files,
        }
    }

    /// The user's main file of servers, such as `~/.claude.json`.
    pub fn main_file(&self) -> &HostFile {
        &self.server_files[0]
    }

    pub fn has_hook_file(&self, file: &HostFile) -> bool {
        self.hook_files.iter().any(|own| own.is(file))
    }

    /// The entries that this command deals with. Unlike `all_entries`, this leaves out the files
    /// that `--scope` excludes, and the files in other projects' folders.
    pub fn entries(&self) -> impl DoubleEndedIterator<Item = &Entry> {
        self.all_entries.iter().filter(|entry| entry.file.is_in_scope)
    }

    /// Whether this is a name such as `plugin:a:b`, which the host gives to a plugin's server.
    pub fn is_name_of_plugin_server(&self, name: &str) -> bool {
        self.host.servers.has_plugins && name.starts_with(plugins::NAME_PREFIX)
    }

    /// Whether this key in the host's list of projects is a folder of the current project.
    pub fn is_this_project(&self, key: &str) -> bool {
        self.project_folders.iter().any(|folder| folder == Path::new(key))
    }

    /// The project that the entry is listed under, unless that is the current project.
    pub fn other_project<'e>(&self, entry: &'e Entry) -> Option<&'e Path> {
        entry.project.as_deref().filter(|key| !self.is_this_project(key)).map(Path::new)
    }
}

/// Whether the host's folder exists. A folder that holds only `hooks` does not count, since
/// installing for VS Code creates `~/.copilot/hooks` even if Copilot CLI is not installed.
fn is_present(env: &Env, host: &Host) -> bool {
    let folder = (host.folder)(env);
    folder.exists() && glob(&folder, "*") != [folder.join("hooks")]
}
