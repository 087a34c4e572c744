//! A host's own rules for an entry: whether it is turned off, and whether it could bear the guard.

use super::config::Node;
use super::entry::{Entry, Form};
use super::files::{FileId, Files};
use super::host::{CommandRule, Scope};
use super::output::{Finding, Status};
use super::setup::Setup;
use super::source::{Access, Source};

/// Whether the host would leave the entry unstarted in this project.
pub fn is_turned_off(setup: &Setup<'_>, files: &Files, entry: &Entry) -> bool {
    let is_on = |node: &Node| {
        node.boolean_at(&["enabled"]).or(node.boolean_at(&["disabled"]).map(|is_off| !is_off))
    };
    let own = files.config(entry.source.file).and_then(|config| entry.node(config));
    // A profile's switch holds for that profile alone.
    let applies = |source: &Source| match source.scope() {
        Scope::User => [setup.servers[0].file, entry.source.file].contains(&source.file),
        Scope::Project => source.access == Access::Editable,
    };
    let merged = namesakes(setup, files, entry).filter(|(source, _)| applies(source));
    let strongest = own.into_iter().chain(merged.map(|(_, node)| node)).filter_map(is_on).last();
    let turns_off = |(_, settings): &(FileId, &Node)| {
        (setup.host.servers.turns_off)(settings, &entry.name, entry.source.scope())
    };
    strongest == Some(false)
        || setup.layers(files, entry.project.as_deref()).iter().any(turns_off)
        || [&entry.words, entry.command()]
            .iter()
            .all(|words| forbidding(setup, files, &entry.name, words).is_some())
}

/// Why the entry would not work as it did, if it ran `guarded` in place of `bare`.
pub fn command_obstacle(
    setup: &Setup<'_>,
    files: &Files,
    name: &str,
    bare: &[String],
    guarded: &[String],
) -> Option<Finding> {
    let rules = (forbidding(setup, files, name, bare), forbidding(setup, files, name, guarded));
    let (file, finding) = match rules {
        (None, Some((file, key))) => {
            let prefix = serde_json::json!(guarded[..guarded.len() - bare.len()]);
            let message =
                format!("{key} does not let \"{name}\" run with the guard before its command");
            let fix = format!(
                "add a rule for that command with {prefix} before it, and run install again."
            );
            (file, Finding::new(Status::Warning, message).with_fix(fix))
        }
        (Some((file, key)), None) if bare != guarded => {
            let message = format!(
                "{key} keeps the command of \"{name}\" from running; the guard must not lift that"
            );
            (file, Finding::new(Status::Note, message))
        }
        _ => return None,
    };
    Some(Finding { server: Some(name.into()), ..finding.in_file(setup.show(files, file)) })
}

/// The file and key of a rule that keeps the command from running. Rules from all files add up.
fn forbidding(
    setup: &Setup<'_>,
    files: &Files,
    name: &str,
    words: &[String],
) -> Option<(FileId, &'static str)> {
    let (mut not_allowed, mut is_allowed) = (None, false);
    for (file, settings) in setup.layers(files, None) {
        match (setup.host.servers.judge_command)(settings, name, words) {
            Some(CommandRule::Denied(key)) => return Some((file, key)),
            Some(CommandRule::NotAllowed(key)) => not_allowed = Some((file, key)),
            Some(CommandRule::Allowed(_)) => is_allowed = true,
            None => {}
        }
    }
    not_allowed.filter(|_| !is_allowed)
}

/// The guard needs `command` and `args` together. Where the host merges keys, a file that replaces
/// just one of the two would part them.
pub fn merge_obstacle(setup: &Setup<'_>, files: &Files, entry: &Entry) -> Option<Finding> {
    let key_count =
        |node: &Node| ["command", "args"].iter().filter_map(|key| node.get(key)).count();
    let meets_entry = |source: &Source| {
        source.access != Access::OtherProject || entry.source.scope() == Scope::User
    };
    let layers: Vec<_> = namesakes(setup, files, entry)
        .filter(|(source, node)| key_count(node) > 0 && meets_entry(source))
        .collect();
    let (partial, _) = layers
        .iter()
        .skip(1)
        .find(|(_, node)| key_count(node) == 1 && entry.form == Form::Program)?;
    let partial = setup.show(files, partial.file);
    let predicate =
        format!("cannot be guarded: {partial} replaces only one of its command and args");
    let fix = format!("give both command and args in {partial}, and run install again.");
    Some(setup.about(files, entry, Status::Warning, &predicate).with_fix(fix))
}

/// The `PATH` that a config sets for the entry.
pub fn search_path(setup: &Setup<'_>, files: &Files, entry: &Entry) -> Option<String> {
    let own = entry.environment.iter().find(|(name, _)| name.eq_ignore_ascii_case("PATH"));
    let merged = namesakes(setup, files, entry)
        .filter(|(source, _)| source.access != Access::OtherProject)
        .find_map(|(_, node)| node.get(setup.host.servers.environment_key)?.text_at("PATH"));
    own.map(|(_, value)| value.as_str())
        .or(merged)
        .map(|value| setup.reader(&entry.source).expand(value))
}

/// The entries that the host merges into one with this entry, itself included, weakest first.
fn namesakes<'s>(
    setup: &'s Setup<'_>,
    files: &'s Files,
    entry: &'s Entry,
) -> impl Iterator<Item = (&'s Source, &'s Node)> {
    let sources = setup.servers.iter().filter(|_| setup.host.servers.merges_keys);
    sources.filter_map(|source| {
        Some((source, files.config(source.file)?.root.at(&entry.table)?.get(&entry.name)?))
    })
}
