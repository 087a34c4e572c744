//! Sees through launchers to the program that a command line runs in the end.

pub mod launchers;

use crate::shell::rules::names;
use launchers::{LAUNCHERS, Launcher, Runs, has};

#[derive(Clone, Copy, Debug)]
pub struct Launch<'w> {
    pub kind: Runs,
    /// As written. Empty for a shell that runs its input.
    pub name: &'w str,
    pub arguments: &'w [String],
}

/// `None` where nothing is run, or nothing that has a name.
pub fn resolve(words: &[String]) -> Option<Launch<'_>> {
    let mut launch = Launch::first_of(words, Runs::Command)?;
    loop {
        let inner = match launch.kind {
            Runs::Nothing => return None,
            // `go run .` is not the shell's dot.
            Runs::Package if launch.name == "." => None,
            Runs::Command | Runs::Package | Runs::Module => {
                let program = names::program(launch.name);
                let mut rows = LAUNCHERS.iter().filter(|row| has(row.names, program));
                rows.find_map(|row| operand(row, launch.arguments))
            }
            Runs::Image => command_in_container(launch.arguments),
            Runs::Script | Runs::ShellScript | Runs::ShellCode => None,
        };
        let Some(inner) = inner else { return Some(launch) };
        launch = inner;
    }
}

/// Whether a command line from a host's config ends up running what `is_it` picks.
pub fn runs(words: &[String], is_it: &dyn Fn(&Launch<'_>) -> bool) -> bool {
    resolve(words).is_some_and(|launch| match launch.kind {
        Runs::ShellCode => {
            let words = shlex::split(&launch.name.replace(';', " && ")).unwrap_or_default();
            words.split(|word| word == "&&").any(|words| runs(words, is_it))
        }
        _ => is_it(&launch),
    })
}

impl<'w> Launch<'w> {
    const NOTHING: Self = Self { kind: Runs::Nothing, name: "", arguments: &[] };

    fn first_of(words: &'w [String], kind: Runs) -> Option<Self> {
        words.split_first().map(|(name, arguments)| Self { kind, name, arguments })
    }
}

/// What `launcher` runs with these arguments; `None` if its verbs are not among them.
fn operand<'w>(launcher: &Launcher, mut words: &'w [String]) -> Option<Launch<'w>> {
    let mut verbs = launcher.verbs.split_ascii_whitespace().peekable();
    let is = |verb: &str, word: &str| verb.split('|').any(|it| it == word);
    let mut skip = launcher.skip;
    while let Some((word, rest)) = words.split_first() {
        if word.starts_with('-') {
            let (flag, attached) =
                word.split_once('=').map_or((word.as_str(), None), |(a, b)| (a, Some(b)));
            let is_input = word == "-" && launcher.runs == Runs::Script;
            if is_input || has(launcher.inert, flag) || has("--help --version", flag) {
                return Some(Launch::NOTHING);
            }
            let naming = launcher.naming.iter().find(|(flags, _)| has(flags, flag));
            if let (Some(&(_, kind)), None) = (naming, verbs.peek()) {
                let named = attached.map(|name| Launch { kind, name, arguments: rest });
                let rest = &rest[usize::from(rest.first().is_some_and(|it| it == "--"))..];
                return Some(named.or(Launch::first_of(rest, kind)).unwrap_or(Launch::NOTHING));
            }
            let is_value = |next: &String| {
                !next.starts_with('-') && verbs.peek().is_none_or(|it| !is(it, next))
            };
            let takes_value = attached.is_none()
                && !is_complete(word, launcher)
                && rest.first().is_some_and(is_value);
            words = &rest[usize::from(takes_value)..];
            continue;
        }
        match verbs.next() {
            Some(verb) if !is(verb, word) => return None,
            Some(_) => {}
            None if is_assignment(word) && launcher.runs == Runs::Command => {}
            None if skip > 0 => skip -= 1,
            None => return Launch::first_of(words, launcher.runs),
        }
        words = rest;
    }
    let kind = if launcher.runs == Runs::ShellScript { Runs::ShellScript } else { Runs::Nothing };
    verbs.next().is_none().then_some(Launch { kind, ..Launch::NOTHING })
}

/// A switch, or a short flag with its value joined on, as in `-oL`.
fn is_complete(flag: &str, launcher: &Launcher) -> bool {
    let is_joined = flag.len() > 2
        && !flag.starts_with("--")
        && !flag.ends_with(|c: char| c.is_ascii_lowercase())
        && launcher.runs != Runs::Image;
    flag == "--" || is_joined || has(launcher.switches, flag)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.is_empty() && !name.contains('/'))
}

/// The words after an image are its entry point's arguments, unless they name a program.
fn command_in_container(words: &[String]) -> Option<Launch<'_>> {
    let launch = Launch::first_of(words, Runs::Command)?;
    let program = names::program(launch.name);
    let is_program = LAUNCHERS.iter().any(|row| has(row.names, program))
        || (names::is_everyday(launch.name)
            && !launch.name.contains(['/', '.'])
            && program != "serve")
        || names::is_server(launch.kind, launch.name);
    (is_program && !launch.name.starts_with(['-', '.'])).then_some(launch)
}
