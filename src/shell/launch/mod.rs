//! Finds the program that a command line runs behind its launchers: `notes` in `sudo npx -y notes`.

mod launchers;

pub use launchers::{Kind, Language};
use launchers::{LAUNCHERS, Launcher};

use super::word_list::WordList;

/// PowerShell wrappers that npm installs on Windows. `program_name` drops the `.ps1` from these, so
/// that `npx.ps1` is `npx`. Any other `.ps1` file keeps its ending, and counts as a script.
const NPM_SHIMS: WordList =
    WordList("npx.ps1 npm.ps1 pnpm.ps1 pnpx.ps1 yarn.ps1 bun.ps1 bunx.ps1 tsx.ps1 slop-mcp.ps1");

/// A program with its arguments, after the launchers before it have been stripped.
#[derive(Clone, Copy, Debug)]
pub struct Launch<'w> {
    pub kind: Kind,
    /// The name as written, with any path or version: `@acme/notes@2`. For `Kind::Code`, `name` and
    /// `arguments` are the words that hold the code. In `sh -c 'npx notes'` that is one word, so
    /// the name is `npx notes`. In `cmd /c npx notes` the name is `npx` and the argument `notes`.
    pub name: &'w str,
    pub arguments: &'w [String],
    /// The folder that a launcher was told to run the program in, as by `uv --directory`.
    pub folder: Option<&'w str>,
}

/// The result of matching a command against one row of [`LAUNCHERS`].
enum Match<'w> {
    Runs(Launch<'w>),
    RunsNothing,
    /// The row does not apply. The row for `docker run` does not fit `docker ps`, for example.
    NoFit,
}

/// Strips all launchers from a command. Returns `None` if the command runs no named program, as
/// with `npx --help` or `node -e CODE`.
pub fn strip_launchers(words: &[String]) -> Option<Launch<'_>> {
    let mut launch = Launch::from_words(words, Kind::Command)?;
    loop {
        match launch.strip_launcher() {
            Match::Runs(inner) => {
                launch = Launch { folder: inner.folder.or(launch.folder), ..inner };
            }
            Match::RunsNothing => return None,
            Match::NoFit => return Some(launch),
        }
    }
}

/// The last part of a path, package or image, without its version, Python extras such as `[all]`,
/// or an ending such as `.exe`. `@acme/notes@2`, `notes[all]==1.0` and `C:\bin\notes.EXE` all give
/// `notes`.
pub fn program_name(name: &str) -> &str {
    let last = name.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or(name);
    let last = ["npm:", "jsr:"].iter().find_map(|prefix| last.strip_prefix(prefix)).unwrap_or(last);
    let bare = last.split(['@', ':', '=', '>', '<', '[']).next().unwrap_or(last);
    let Some((stem, ending)) = bare.rsplit_once('.') else { return bare };
    let is_dropped = WordList("exe cmd bat git").contains(&ending.to_ascii_lowercase())
        || NPM_SHIMS.contains(&bare.to_ascii_lowercase());
    if is_dropped { stem } else { bare }
}

/// Whether an argument is a launcher's name, and so begins a nested command, as `node` does in
/// `docker run IMAGE node app.js`. The launchers `.`, `call`, `mcp` and `watch` are excluded, since
/// such an argument is far more often a folder or a subcommand.
pub fn is_launcher_name(word: &str) -> bool {
    let program = program_name(word);
    LAUNCHERS.iter().any(|launcher| launcher.names.contains(program))
        && !WordList(". call mcp watch").contains(program)
}

impl<'w> Launch<'w> {
    pub fn program(&self) -> &'w str {
        program_name(self.name)
    }

    /// The program's name in lower case, since Windows and macOS ignore case when they look it up.
    pub fn lower_case_program(&self) -> String {
        self.program().to_ascii_lowercase()
    }

    /// The name and the arguments as one line, which is how Windows hands them to a shell.
    pub fn line(&self) -> String {
        self.arguments.iter().fold(self.name.into(), |line, word| line + " " + word)
    }

    fn from_words(words: &'w [String], kind: Kind) -> Option<Self> {
        words.split_first().map(|(name, arguments)| Self { kind, name, arguments, folder: None })
    }

    /// Strips the outermost launcher, if there is one.
    fn strip_launcher(&self) -> Match<'w> {
        let is_operator = |word: &String| WordList("& && | ||").contains(word);
        match self.kind {
            // A package that starts with `.` or `@` is not a launcher: the `.` in `go run .` is not
            // the shell's `.` command, and `@acme/mcp` is not the `mcp` command.
            Kind::Package if self.name.starts_with(['.', '@']) => Match::NoFit,
            Kind::Command | Kind::Package | Kind::Module => {
                let program = &self.lower_case_program();
                let rows = LAUNCHERS.iter().filter(|row| row.names.contains(program));
                let mut results = rows.map(|row| match_row(row, self.name, self.arguments));
                let fitting = results.find(|result| !matches!(result, Match::NoFit));
                fitting.unwrap_or(Match::NoFit)
            }
            // Without an operator such as `&&`, the words after `cmd /c` are one command. They are
            // not parsed again, since that would split a path with spaces.
            Kind::Code(Language::Cmd)
                if !self.arguments.is_empty() && !self.arguments.iter().any(is_operator) =>
            {
                Match::Runs(Self { kind: Kind::Command, ..*self })
            }
            // If a launcher follows the image, as in `docker run IMAGE node app.js`, the container
            // runs that command. Any other words are arguments for the image's entry point.
            Kind::Image => match Self::from_words(self.arguments, Kind::Command) {
                Some(inner) if is_launcher_name(inner.name) => Match::Runs(inner),
                _ => Match::NoFit,
            },
            _ => Match::NoFit,
        }
    }
}

/// Matches the words after a launcher's name against its row of the table.
fn match_row<'w>(launcher: &Launcher, own_name: &'w str, mut words: &'w [String]) -> Match<'w> {
    let mut subcommands = launcher.subcommands.split_ascii_whitespace().peekable();
    let (mut operand, mut own_operands) = (launcher.operand, launcher.own_operands);
    let mut folder: Option<&str> = None;
    let runs = |launch: Option<Launch<'w>>, folder: Option<&'w str>| {
        launch.map_or(Match::RunsNothing, |launch| Match::Runs(Launch { folder, ..launch }))
    };
    while let Some((word, rest)) = words.split_first() {
        if !word.starts_with('-') && !launcher.switches.contains(word) {
            match (subcommands.next(), operand) {
                (Some(wanted), _) if !is_one_of(wanted, word) => return Match::NoFit,
                (Some(_), _) => {}
                (None, Some(Kind::Command)) if is_assignment(word) => {}
                (None, _) if own_operands > 0 => own_operands -= 1,
                (None, Some(kind)) => return runs(Launch::from_words(words, kind), folder),
                (None, None) => return Match::NoFit,
            }
            words = rest;
            continue;
        }

        let (flag, attached) = split_flag(word);
        let (flag, joined) = &unbundle(launcher, flag);
        let attached = attached.or(*joined);
        if runs_nothing_with(launcher, flag) {
            return Match::RunsNothing;
        }
        if let (Some(kind), None) = (program_kind(launcher, flag), subcommands.peek()) {
            // A shell's code is its first operand, even after more flags, as in `bash -c -e CODE`.
            if operand == Some(Kind::ShellScript) {
                (operand, words) = (Some(kind), rest);
                continue;
            }
            let named = attached.map(|name| Launch { kind, name, arguments: rest, folder });
            let rest = &rest[usize::from(rest.first().is_some_and(|next| next == "--"))..];
            return runs(named.or(Launch::from_words(rest, kind)), folder);
        }
        let value = rest.first().filter(|next| {
            let is_subcommand = subcommands.peek().is_some_and(|wanted| is_one_of(wanted, next));
            attached.is_none()
                && wants_value(launcher, flag)
                && !next.starts_with('-')
                && !is_subcommand
        });
        if launcher.folder_flags.contains(flag) {
            folder = attached.or(value.map(String::as_str));
        }
        words = &rest[usize::from(value.is_some())..];
    }
    // The arguments ended without naming a program.
    let without_operand =
        |kind: Kind| Match::Runs(Launch { kind, name: own_name, arguments: &[], folder });
    match (subcommands.next(), launcher.operand) {
        (Some(_), _) | (None, None) => Match::NoFit,
        (None, Some(Kind::ShellScript)) => without_operand(Kind::ShellInput(Language::Posix)),
        (None, Some(Kind::Code(language))) => without_operand(Kind::ShellInput(language)),
        // Without a script, `fastmcp run` starts the server that its config file names.
        (None, Some(Kind::ServerScript)) => without_operand(Kind::ServerScript),
        (None, _) => Match::RunsNothing,
    }
}

pub fn split_flag(word: &str) -> (&str, Option<&str>) {
    word.split_once('=').map_or((word, None), |(flag, value)| (flag, Some(value)))
}

fn is_one_of(synonyms: &str, word: &str) -> bool {
    synonyms.split('|').any(|synonym| synonym == word)
}

fn runs_nothing_with(launcher: &Launcher, flag: &str) -> bool {
    let reads_script_from_input = flag == "-" && launcher.operand == Some(Kind::Script);
    reads_script_from_input
        || launcher.no_run_flags.contains(flag)
        || matches!(flag, "--help" | "--version")
}

/// Drops the switches from a bundle of short flags, which leaves the flag that takes a value. For
/// bash, `-xec` and `-ce` give `-c`. For docker, `-itp80:80` gives `-p80:80`.
///
/// The second result is a module's name that is joined to `-m`. Python's `-Bmnotes` gives
/// `("-m", Some("notes"))`.
fn unbundle<'w>(launcher: &Launcher, word: &'w str) -> (String, Option<&'w str>) {
    let names_program = |flag: &str| program_kind(launcher, flag).is_some();
    // A flag such as java's `-jar` has one dash, but is no bundle.
    let is_one_flag =
        word.starts_with("--") || launcher.switches.contains(word) || names_program(word);
    let Some(letters) = word.strip_prefix('-').filter(|_| !is_one_flag) else {
        return (word.into(), None);
    };
    let is_switch = |letter: char| launcher.switches.contains(&format!("-{letter}"));
    let without_switches = format!("-{}", letters.trim_matches(is_switch));
    let after_switches = letters.trim_start_matches(is_switch);
    if let Some(module) = after_switches.strip_prefix('m').filter(|name| !name.is_empty())
        && names_program("-m")
        && launcher.operand == Some(Kind::Script)
    {
        return ("-m".into(), Some(module));
    }
    let flag = match after_switches {
        // The whole bundle is switches, so its last one can stand for it.
        "" => ['-'].into_iter().chain(letters.chars().last()).collect(),
        _ if names_program(&without_switches) => without_switches,
        // A number after a switch is an optional value, as in `xargs -l2`, and not another flag.
        rest if rest.starts_with(|first: char| first.is_ascii_digit()) => word.into(),
        rest => format!("-{rest}"),
    };
    (flag, None)
}

/// The kind of program that the value of `flag` names, as `Kind::Module` for python's `-m`.
fn program_kind(launcher: &Launcher, flag: &str) -> Option<Kind> {
    let entry = launcher.program_flags.iter().find(|(flags, _)| WordList(flags).contains(flag));
    entry.map(|(_, kind)| *kind)
}

/// Guesses whether `flag` takes the next word as its value. A switch does not, and neither does a
/// short flag whose value is joined on, as in `-oL`, `-n5` or `-v/srv:/data`.
fn wants_value(launcher: &Launcher, flag: &str) -> bool {
    // A word such as `-tags`, which has only letters and ends in lower case, is more likely one
    // flag's name than a flag with its value.
    let looks_like_name =
        flag.chars().skip(1).all(char::is_alphabetic) && flag.ends_with(char::is_lowercase);
    let has_joined_value = flag.len() > 2 && !flag.starts_with("--") && !looks_like_name;
    flag != "--" && !has_joined_value && !launcher.switches.contains(flag)
}

fn is_assignment(word: &str) -> bool {
    word.split_once('=').is_some_and(|(name, _)| !name.is_empty() && !name.contains('/'))
}
