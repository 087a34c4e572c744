//! Follows shell code without running it: which programs start, in which folder, and what text
//! flows into them.

mod walk;

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use itertools::Itertools;

use super::launch::Language::{Cmd, Posix, PowerShell};
use super::launch::{self, Kind, Language, Launch};
use super::powershell;
use super::word_list::WordList;

/// Code that is nested deeper than this is not looked at.
const MAX_DEPTH: usize = 200;
/// The limit on work. Each byte of expanded text costs 1, and the constants below give the other
/// costs. Without a limit, short code such as a repeated `a=$a$a` could exhaust time and memory.
const BUDGET: usize = 64 << 20;
const SYNTAX_NODE_COST: usize = 64;
/// The cost of entering a shell function, or a piece of code such as the argument of `sh -c`.
const RUN_COST: usize = 8 << 10;
const PARSE_COST_PER_BYTE: usize = 8;
/// This placeholder stands for text that only running the code would show, such as `$(date)`.
const UNKNOWN: &str = "…";
/// The commands that change the working directory. They are compared in lower case, because
/// PowerShell and cmd.exe ignore case. PowerShell's alias `sl` is left out, because it is also the
/// command of the version control system Sapling.
const CHANGES_DIRECTORY: WordList =
    WordList("cd chdir pushd popd set-location push-location pop-location");

/// One start of a program.
#[derive(Clone, Copy)]
pub struct Invocation<'i> {
    pub launch: Launch<'i>,
    pub input: Input<'i>,
    /// The shell's working directory when it starts the program.
    pub directory: &'i Path,
    /// The one command that starts the program, as written, without the rest of its pipeline or
    /// list.
    pub text: &'i str,
}

/// The text that is piped or redirected into a command, as far as the code shows it. This is `None`
/// if the command has no such input.
pub type Input<'i> = Option<&'i str>;

#[derive(Clone, Default)]
pub struct Environment {
    pub directory: PathBuf,
    pub home: Option<PathBuf>,
}

/// What a shell is given to run.
pub enum Source<'s> {
    Code(&'s str, Language),
    /// A command that is already split into words, as in a config file.
    Words(&'s [String]),
}

/// Calls `pick` on the programs that `source` starts, in order, until it returns `Some`.
pub fn find<T>(
    source: Source<'_>,
    environment: &Environment,
    mut pick: impl FnMut(&Invocation<'_>) -> Option<T>,
) -> Option<T> {
    let mut found: Option<T> = None;
    let mut is_wanted = |invocation: &Invocation<'_>| {
        found = pick(invocation);
        found.is_some()
    };
    let home = environment.home.iter().map(|home| ("HOME".into(), home.to_string_lossy().into()));
    let mut shell = Shell {
        is_wanted: &mut is_wanted,
        state: State {
            directory: environment.directory.clone(),
            pushed_directories: Vec::new(),
            variables: home.collect(),
        },
        outer_states: Vec::new(),
        depth: 0,
        budget: BUDGET,
    };
    // A `Stop` is ignored, because `found` already shows whether there was a match.
    let _ = match source {
        Source::Code(code, language) => shell.run_code(code, language, None),
        Source::Words(words) => shell.run_words(words, &words.join(" "), None),
    };
    found
}

impl<'i> Invocation<'i> {
    /// A copy of this invocation that runs the command `words` instead. For example,
    /// `mcporter call --stdio 'node app.js'` is examined again as `node app.js`.
    pub fn with_command(&self, words: &'i [String]) -> Option<Self> {
        Some(Self { launch: launch::strip_launchers(words)?, ..*self })
    }

    /// Where the program would find the file `name`.
    pub fn resolve(&self, name: &str) -> PathBuf {
        resolve_path(&self.directory.join(self.launch.folder.unwrap_or(".")), name)
    }
}

/// Joins two paths without touching the disk. `..` removes the folder before it, as in a shell's
/// `cd`.
fn resolve_path(directory: &Path, name: &str) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in directory.join(name).components() {
        match component {
            Component::CurDir => {}
            // The parent of an unknown folder is unknown too, as after `cd -; cd ..`.
            Component::ParentDir if resolved.ends_with(UNKNOWN) => {}
            Component::ParentDir if resolved.pop() || resolved.has_root() => {}
            _ => resolved.push(component),
        }
    }
    resolved
}

/// Ends the search: the wanted program was found, the budget is spent, or the parser failed.
struct Stop;

type Outcome<T> = Result<T, Stop>;

/// The simulated shell. The methods that run code return what it would print, if known.
struct Shell<'s> {
    is_wanted: &'s mut dyn FnMut(&Invocation<'_>) -> bool,
    state: State,
    /// The states of the shells around the current subshell, the outermost first.
    outer_states: Vec<State>,
    depth: usize,
    budget: usize,
}

/// The parts of a shell that commands can change. A subshell gets its own `State`, so changes made
/// there do not reach the outer shell.
#[derive(Default)]
struct State {
    directory: PathBuf,
    /// The directories that `pushd` has left, and that `popd` returns to.
    pushed_directories: Vec<PathBuf>,
    /// The variables that were set in this shell. It also sees those of the shells around it.
    variables: HashMap<String, String>,
}

impl Shell<'_> {
    fn enter_subshell(&mut self) -> Outcome<()> {
        let State { directory, pushed_directories, .. } = &self.state;
        let copied_bytes = pushed_directories.iter().map(|path| path.as_os_str().len()).sum();
        let inner = State {
            directory: directory.clone(),
            pushed_directories: pushed_directories.clone(),
            variables: HashMap::new(),
        };
        self.outer_states.push(std::mem::replace(&mut self.state, inner));
        self.spend(copied_bytes)
    }

    fn leave_subshell(&mut self) {
        self.state = self.outer_states.pop().unwrap_or_default();
    }

    /// Runs code in a new shell, as `sh -c` does.
    fn run_code(&mut self, code: &str, language: Language, input: Input<'_>) -> Outcome<String> {
        self.enter_subshell()?;
        let output = self.eval(code, language, input);
        self.leave_subshell();
        output
    }

    /// Runs code in this shell, as `eval` does.
    fn eval(&mut self, code: &str, language: Language, input: Input<'_>) -> Outcome<String> {
        let code = match language {
            Posix => code,
            PowerShell => &powershell::to_posix(code),
            // A simple cmd.exe line becomes POSIX code in three steps. Backslashes in paths become
            // slashes, the escape character `^` becomes a backslash, and `;` becomes a comma,
            // because it does not end a command in cmd.exe.
            Cmd => &code.replace('\\', "/").replace('^', "\\").replace(';', ","),
        };
        self.spend(RUN_COST + code.len() * PARSE_COST_PER_BYTE)?;
        walk::run(self, code, input)
    }

    fn run_words(&mut self, words: &[String], text: &str, input: Input<'_>) -> Outcome<String> {
        let Some(launch) = launch::strip_launchers(words) else { return Ok(String::new()) };
        match (launch.kind, launch.name) {
            (Kind::Code(Posix), _) => self.run_code(launch.name, Posix, input),
            (Kind::Code(language), _) => self.run_code(&launch.line(), language, input),
            (Kind::ShellInput(language), _) => {
                self.run_code(input.unwrap_or_default(), language, None)
            }
            (Kind::Command, "eval") => self.eval(&launch.arguments.join(" "), Posix, input),
            (Kind::Command, name) if powershell::is_start_process(name) => {
                self.run_code(&powershell::started_command(launch.arguments), Posix, None)
            }
            (Kind::Command, name) if CHANGES_DIRECTORY.contains(&name.to_ascii_lowercase()) => {
                self.change_directory(&name.to_ascii_lowercase(), launch.arguments)?;
                Ok(String::new())
            }
            _ => {
                let invocation =
                    Invocation { launch, input, directory: &self.state.directory, text };
                if (self.is_wanted)(&invocation) { Err(Stop) } else { Ok(output(&invocation)) }
            }
        }
    }

    fn change_directory(&mut self, command: &str, arguments: &[String]) -> Outcome<()> {
        let mut words = arguments.iter().filter(|word| !word.starts_with('-'));
        // `/d` is a flag of cmd.exe if a folder follows, and otherwise a folder itself.
        let is_flag = |word: &&String| word.eq_ignore_ascii_case("/d");
        let folder = words.clone().find(|word| !is_flag(word)).or(words.next());
        let mut next = resolve_path(&self.state.directory, folder.map_or(UNKNOWN, String::as_str));
        match command {
            "pushd" | "push-location" => {
                self.state.pushed_directories.push(self.state.directory.clone())
            }
            "popd" | "pop-location" => next = self.state.pushed_directories.pop().unwrap_or(next),
            _ => {}
        }
        self.state.directory = next;
        self.spend(self.state.directory.as_os_str().len())
    }

    fn variable(&self, name: &str) -> Option<String> {
        let mut states = [&self.state].into_iter().chain(self.outer_states.iter().rev());
        match name {
            "PWD" => Some(self.state.directory.to_string_lossy().into()),
            _ => states.find_map(|state| state.variables.get(name)).cloned(),
        }
    }

    fn spend(&mut self, cost: usize) -> Outcome<()> {
        self.budget = self.budget.checked_sub(cost).ok_or(Stop)?;
        Ok(())
    }
}

/// What a program would print. Only programs that commonly produce or pass on an MCP request or a
/// path are modelled. Any other program is assumed to print nothing.
fn output(&Invocation { launch, input, directory, .. }: &Invocation<'_>) -> String {
    let operands = || launch.arguments.iter().skip_while(|word| word.starts_with('-')).cloned();
    match &*launch.lower_case_program() {
        "echo" | "which" | "write-output" => operands().join(" ") + "\n",
        "pwd" => directory.to_string_lossy().into(),
        // `%s` and the like are not filled in. The format and each value get a line of their own.
        "printf" => operands().map(|word| word.replace("\\n", "\n") + "\n").collect(),
        // `jq -n '{method: "tools/call"}'` prints much the same text as its filter, so the filter
        // stands in for the output. A `#` is put before it, so that `jq -n … | sh` sees only a
        // comment.
        "jq" if input.is_none() => {
            operands().map(|filter| format!("#{}\n", filter.replace('\n', " "))).collect()
        }
        program if WordList("cat tee jq tr head").contains(program) => {
            input.unwrap_or_default().into()
        }
        _ => String::new(),
    }
}
