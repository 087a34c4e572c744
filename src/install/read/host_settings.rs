//! Whether a host's own settings turn off an entry or a hook, or forbid a command.

use super::{Access, Entry, Hook, HostFile, HostState};
use crate::install::config::Node;
use crate::install::hosts::{Ban, Scope, ServerSupport, TableInFile};

impl HostState {
    /// The settings in the user's and the current project's config files. Each file gives its
    /// top-level table, and any section that it has for `project`, such as
    /// `projects["/home/me/shop"]` in `~/.claude.json`. `None` means the current project.
    pub fn settings_tables(&self, project: Option<&str>) -> Vec<TableInFile<'_>> {
        let applies = |table: &&Node| {
            project.map_or(self.is_this_project(&table.key), |key| key == table.key)
        };
        let mut tables = Vec::new();
        for file in &self.config_files {
            let projects = self.host.servers.projects(&file.config.root).iter().filter(applies);
            tables.extend([&file.config.root].into_iter().chain(projects).map(|node| (file, node)));
        }
        tables
    }

    /// Whether the host's settings keep the entry from starting.
    pub fn is_turned_off(&self, entry: &Entry) -> bool {
        let is_on = |node: &Node| {
            node.boolean_at(&["enabled"]).or(node.boolean_at(&["disabled"]).map(|is_off| !is_off))
        };
        // If the host merges entries of the same name, other files can set `enabled` too.
        let can_set_enabled = |(file, node): &TableInFile<'_>| match file.scope() {
            Scope::User if file.is(self.main_file()) || file.is(&entry.file) => true,
            // Another file of the user's, such as a Codex profile, may be loaded only sometimes. So
            // it can turn the entry on, but cannot be relied on to keep it off.
            Scope::User => is_on(node) == Some(true),
            Scope::Project => file.access == Access::Editable,
        };
        let merged = merged_entries(&self.host.servers, &self.server_files, entry);
        let merged = merged.filter(can_set_enabled).map(|(_, node)| node);
        let turns_off = |(_, settings): &TableInFile<'_>| {
            (self.host.servers.turns_off)(settings, &entry.name, entry.file.scope())
        };
        // A ban turns the entry off only if it matches both `entry.words`, which include any guard,
        // and `entry.command()`, which does not. `plan::entries::ban_conflict` handles a ban that
        // matches only one of them.
        let is_forbidden = |words: &[String]| self.ban_on(&entry.name, words).is_some();
        [entry.node()].into_iter().chain(merged).filter_map(is_on).last() == Some(false)
            || self.settings_tables(entry.project.as_deref()).iter().any(turns_off)
            || (is_forbidden(&entry.words) && is_forbidden(entry.command()))
    }

    pub fn file_that_turns_off(&self, hook: &Hook) -> Option<&HostFile> {
        let turns_off = self.host.hooks.as_ref()?.turns_off;
        let mut tables = self.settings_tables(None).into_iter();
        tables.find(|(_, table)| turns_off(table, hook)).map(|(file, _)| file)
    }

    /// Finds a ban that keeps the server `name` from running the command `words`.
    pub fn ban_on(&self, name: &str, words: &[String]) -> Option<Ban<'_>> {
        (self.host.servers.find_ban)(&self.settings_tables(None), name, words)
    }

    /// If the host merges entries of the same name, finds a file that replaces only `command` or
    /// only `args`. Wrapping changes both keys, so the host could then combine a wrapped `command`
    /// from one file with unwrapped `args` from another.
    pub fn file_replacing_command_or_args<'s>(&'s self, entry: &'s Entry) -> Option<&'s HostFile> {
        let key_count =
            |node: &Node| ["command", "args"].iter().filter_map(|key| node.get(key)).count();
        let applies_with_entry = |file: &HostFile| {
            file.access != Access::OtherProject || entry.file.scope() == Scope::User
        };
        let tables = merged_entries(&self.host.servers, &self.server_files, entry);
        let tables = tables.filter(|(file, node)| key_count(node) > 0 && applies_with_entry(file));
        // The first entry is skipped, because it has the lowest precedence and so overrides
        // nothing.
        tables.skip(1).find(|(_, node)| key_count(node) == 1).map(|(file, _)| file)
    }
}

/// Every entry with the same name as `entry`, from lowest to highest precedence. There are none if
/// the host does not merge such entries.
pub fn merged_entries<'f>(
    servers: &ServerSupport,
    files: &'f [HostFile],
    entry: &Entry,
) -> impl Iterator<Item = TableInFile<'f>> {
    let files = files.iter().filter(|_| servers.merges_entries);
    let table = servers.table_keys(entry.project.as_deref());
    files.filter_map(move |file| Some((file, file.config.root.at(&table)?.get(&entry.name)?)))
}
