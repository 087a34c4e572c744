//! The pass that puts the guard around a host's entries, and the one that takes it away.

use std::fmt::{self, Display, Formatter};

use super::entry::{Entry, Form, State};
use super::files::Files;
use super::host::Shape;
use super::options::{self, Options};
use super::output::{Finding, Status};
use super::plan::{Change, Plan};
use super::program::{self, Mention, NAME};
use super::quoting::{ShellKind, join_with_blanks};
use super::setup::Setup;
use super::{rules, wrap};
use crate::settings::Flags;

/// `setups` has every host, since several may read one file.
pub fn install(
    setup: &Setup<'_>,
    setups: &[Setup<'_>],
    options: &Options,
    files: &mut Files,
    plan: &mut Plan,
) {
    for entry in setup.entries(files) {
        if setup.may_edit(&entry.source) && (entry.state == State::Bare || entry.is_wrapped()) {
            let mention = mention(setup, setups, files, &entry);
            guard(setup, &entry, &mention, options, files, plan);
        }
    }
}

pub fn uninstall(setup: &Setup<'_>, files: &mut Files, plan: &mut Plan) {
    for entry in setup.entries(files) {
        let file = entry.source.file;
        if entry.state == State::GuardedByHand {
            let predicate = "was guarded by hand, and is left as it is";
            plan.findings.push(setup.about(files, &entry, Status::Note, predicate));
        } else if entry.is_wrapped() && setup.may_edit(&entry.source) {
            files.edit(file, |config| wrap::unwrap(config, &entry));
            plan.changes
                .push(Change::new(file, format!("{} runs without the guard again", entry.title())));
        }
    }
}

fn guard(
    setup: &Setup<'_>,
    entry: &Entry,
    mention: &Mention<'_>,
    options: &Options,
    files: &mut Files,
    plan: &mut Plan,
) {
    let prefix = match prefix(setup, files, entry, mention, options) {
        Ok(prefix) => prefix,
        Err(finding)
            if finding.status == Status::Warning && rules::is_turned_off(setup, files, entry) =>
        {
            return plan.findings.push(Finding { status: Status::Note, fix: None, ..*finding });
        }
        Err(finding) => return plan.findings.push(*finding),
    };
    let fault = fault(setup, entry, mention).filter(|_| !rules::is_turned_off(setup, files, entry));
    if prefix.is_before(entry) && !holds_line_as_one_word(setup, entry) {
        let fix = format!("put {NAME} on PATH.");
        let missing =
            fault.map(|fault| setup.about(files, entry, Status::Warning, &fault).with_fix(fix));
        return plan.findings.extend(missing);
    }

    let mut words = prefix.words();
    let mut done = format!("{} now runs through {prefix}", entry.title());
    if let Some(dropped) = entry.flags().and_then(|old| options::dropped(old, &prefix.flags)) {
        done += &format!(", and no longer has {dropped}");
    }
    files.edit(entry.source.file, |config| {
        if entry.is_wrapped() {
            wrap::unwrap(config, entry)?;
        }
        // Without the guard, the entry may have another form.
        let mut entries = setup.reader(&entry.source).entries(config, &entry.source).into_iter();
        let bare =
            entries.find(|bare| (&bare.table, bare.position) == (&entry.table, entry.position));
        let bare = bare.as_ref().unwrap_or(entry);
        if setup.host.servers.shape == Shape::LineAndArguments && bare.form == Form::Program {
            words[0] = join_with_blanks(&words[..1]);
        }
        wrap::wrap(config, bare, &words)
    });
    let fault = fault.map(|fault| format!("{} {fault}", entry.title()));
    plan.changes
        .push(Change { fault, ..Change::new(entry.source.file, done).of_server(&entry.name) });
}

/// What stands before a guarded command.
pub struct Prefix {
    pub program: String,
    pub flags: Flags,
}

impl Prefix {
    pub fn words(&self) -> Vec<String> {
        [vec![self.program.clone()], self.flags.to_args(), vec!["--".into()]].concat()
    }

    fn is_before(&self, entry: &Entry) -> bool {
        entry.words.first() == Some(&self.program) && entry.flags() == Some(&self.flags)
    }
}

impl Display for Prefix {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(
            out,
            "{}",
            format!("{} {}", self.program, ShellKind::Posix.join(&self.flags.to_args())).trim_end()
        )
    }
}

/// The prefix that the entry is to have, or the reason to leave the entry as it is.
fn prefix(
    setup: &Setup<'_>,
    files: &Files,
    entry: &Entry,
    mention: &Mention<'_>,
    options: &Options,
) -> Result<Prefix, Box<Finding>> {
    let (paths, scope) = (&setup.context.paths, entry.source.scope());
    let warning = |predicate: &str, fix: String| {
        setup.about(files, entry, Status::Warning, predicate).with_fix(fix)
    };
    if let Some(obstacle) = rules::merge_obstacle(setup, files, entry) {
        return Err(obstacle.into());
    }
    let flags = match (entry.flags(), &options.given) {
        (Some(own), None) => own.clone(),
        (None, None) if entry.is_wrapped() => {
            let predicate = "has options that this version cannot read, and is left as it is";
            return Err(setup.about(files, entry, Status::Note, predicate).into());
        }
        _ => options.for_new(setup.host.name, scope),
    };
    let program = setup.context.program.name(mention, paths).ok_or_else(|| {
        let fix =
            format!("put {NAME} on the PATH that the entry runs with, and run install again.");
        warning("is left as it is, since a team's file must not hold your home path", fix)
    })?;
    let prefix = Prefix { program, flags: options::for_scope(flags, scope, paths) };
    let guarded = if prefix.is_before(entry) {
        entry.words.clone()
    } else {
        [&prefix.words(), entry.command()].concat()
    };
    match rules::command_obstacle(setup, files, &entry.name, entry.command(), &guarded) {
        Some(obstacle) => Err(obstacle.into()),
        None => Ok(prefix),
    }
}

fn mention<'e>(
    setup: &Setup<'_>,
    setups: &[Setup<'_>],
    files: &Files,
    entry: &'e Entry,
) -> Mention<'e> {
    let search_path = rules::search_path(setup, files, entry);
    let current = entry.is_wrapped().then(|| entry.words[0].as_str());
    let directory = entry.source.folder.as_ref().unwrap_or(&setup.context.paths.working_directory);
    let found = current.and_then(|word| {
        program::find(&setup.reader(&entry.source).expand(word), search_path.as_deref(), directory)
    });
    // Every host that reads the file has to understand the word for the home directory.
    let mut readers = setups
        .iter()
        .flat_map(|other| &other.servers)
        .filter(|source| source.file == entry.source.file);
    let home = entry.source.variables.home();
    let home =
        home.filter(|home| readers.all(|source| source.variables.home().as_ref() == Some(home)));
    Mention { scope: entry.source.scope(), current, found, search_path, home }
}

/// What is wrong with the entry as it stands.
fn fault(setup: &Setup<'_>, entry: &Entry, mention: &Mention<'_>) -> Option<String> {
    match (mention.current, &mention.found) {
        (None, _) => Some("starts slop-mcp unguarded".into()),
        (Some(current), None) => Some(format!("runs {current}, which is not there")),
        _ if holds_line_as_one_word(setup, entry) => {
            Some("gives the guard a whole line as one word".into())
        }
        _ => None,
    }
}

/// Version 0.1.0 moved a `command` that held a whole line into `args`, where nothing splits it.
fn holds_line_as_one_word(setup: &Setup<'_>, entry: &Entry) -> bool {
    let Some((first, rest)) = entry.command().split_first() else { return false };
    setup.host.servers.shape == Shape::LineAndArguments
        && entry.form == Form::Program
        && setup.reader(&entry.source).line(first, rest).is_some()
}
