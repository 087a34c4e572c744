//! The table of launchers: programs that run another program, as `npx` and `sudo` do. Each row says
//! how to find the other program in the launcher's arguments.

use crate::shell::word_list::WordList;

/// What kind of thing a launcher runs: a `Package` in `npx notes`, an `Image` in
/// `docker run notes`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Command,
    Package,
    Module,
    /// A source file for an interpreter, as in `node app.js`.
    Script,
    /// A script that is given to an MCP framework's runner, as in `fastmcp run app.py`. The hook
    /// treats it as a server even if its name does not look like one.
    ServerScript,
    /// A named command in `package.json` or `deno.json`, such as `start` in `npm start`.
    Task,
    /// A target in a `Makefile` or `justfile`. It is kept apart from `Task`, because `make start`
    /// and `npm start` can do different things.
    MakeTarget,
    Image,
    ShellScript,
    /// Code for another shell, such as `npx notes` in `bash -c 'npx notes'` or `cmd /c npx notes`.
    Code(Language),
    /// A shell that reads its code from stdin, as in `echo … | bash`.
    ShellInput(Language),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Language {
    Posix,
    PowerShell,
    /// The command line of cmd.exe.
    Cmd,
}

pub struct Launcher {
    pub names: WordList,
    /// The subcommands that must follow the name, in order, with `|` between alternatives.
    /// `container|compose run` fits both `docker container run` and `docker compose run`.
    pub subcommands: &'static str,
    /// The kind of program that the operand names. An operand is a word that is not a flag, a
    /// flag's value or a subcommand. This is `None` if only a flag can name the program, as in
    /// `java -jar`.
    pub operand: Option<Kind>,
    /// How many operands come before the program, like the `5` in `timeout 5 notes`.
    pub own_operands: usize,
    /// Flags that take no value. Any other flag takes the next word as its value, unless a value is
    /// joined to it. So if `-y` were not listed, `notes` in `npx -y notes` would be taken for a
    /// value, and not for the program.
    pub switches: WordList,
    /// Flags that stop the launcher from running its operand, as in `node --check`.
    pub no_run_flags: WordList,
    /// Flags whose value is the program to run, like `-m` in `python -m notes`.
    pub program_flags: &'static [(&'static str, Kind)],
    /// Flags whose value is the folder to run in.
    pub folder_flags: WordList,
}

use Kind::{
    Code, Command, Image, MakeTarget, Module, Package, Script, ServerScript, ShellScript, Task,
};
use Language::{Cmd, Posix, PowerShell};

const ENGINES: &str = "docker podman nerdctl finch";
const NPM_FOLDER_FLAGS: &str = "--prefix -C --dir --cwd -w --workspace -F --filter";

// The switches of each family of launchers.
const NPM: &str = "-y --yes --no --no-* -q --quiet -s --silent --bun --prefer-* --offline \
                   --ignore-* --legacy-peer-deps --verbose";
const UV: &str = "-q --quiet -v --verbose -n -U --upgrade --no-* --isolated --offline \
                  --refresh --reinstall --frozen --locked --active --all-* --native-tls --script";
const CONTAINER: &str = "-i -t -d -T -P -q --rm --interactive --tty --detach --init \
                         --privileged --read-only --quiet";
const NODE: &str = "--no-* --experimental-* --trace-* --enable-* --inspect* --watch --expose-gc \
                    --use-* --bun --hot --silent -T --transpile-only --esm";
const CARGO: &str = "-q --quiet -r --release --locked --offline --all-features";
const DENO: &str = "-A -E -N -R -S -W -q --quiet --allow-* --no-* --unstable* --watch";

/// A command is read by the first row that fits it. A row from `flags_only_row` fits only if the
/// command has one of that row's program flags.
#[rustfmt::skip]
pub const LAUNCHERS: &[Launcher] = &[
    // Package runners
    row("npx bunx pnpx pnx", "", Package).switches(NPM).program(&[("-c --call", Code(Posix))]),
    row("npm", "exec|x", Package).switches(NPM).program(&[("-c --call", Code(Posix))]),
    row("pnpm yarn", "dlx|exec", Package).switches(NPM),
    row("bun", "x", Package).switches(NPM),
    row("uvx", "", Package).switches(UV).folder("--directory"),
    row("uv", "tool run", Package).switches(UV),
    row("pipx", "run", Package).switches(UV),
    row("dnx jbang pkgx", "", Package).switches("-y --yes --prerelease --quiet"),
    row("go", "run", Package).switches("-race -v -x -a -trimpath").folder("-C"),
    row("dotnet", "tool run|exec", Package).switches("-y --yes"),
    // Task runners
    row("npm pnpm yarn", "run|run-script", Task).switches(NPM).folder(NPM_FOLDER_FLAGS),
    row("pnpm yarn", "node|tsx|ts-node", Script).switches(NODE).folder(NPM_FOLDER_FLAGS),
    row("npm pnpm yarn", "", Task).switches(NPM).folder(NPM_FOLDER_FLAGS),
    row("make just", "", MakeTarget).switches("-s -q --silent --quiet --no-*").no_run("-n --dry-run").folder("-C --directory"),
    row("deno", "task", Task).switches("-q --quiet").folder("--cwd"),
    // Environments
    row("uv", "run", Command).switches(UV).program(&[("-m --module", Module)]).folder("--directory"),
    row("poetry pdm pipenv hatch rye pixi conda mamba micromamba", "run", Command).switches("-q --no-* --live-stream").folder("-C --directory --cwd"),
    row("bundle mise", "exec", Command),
    row("op doppler infisical dotenvx", "run", Command),
    // Interpreters
    row("python python2* python3* pypy* py", "", Script)
        .switches("-u -B -E -I -O -P -q -s -S -3*").no_run("-c -V").program(&[("-m", Module)]),
    row("tsx", "watch", Script).switches(NODE),
    row("node nodejs tsx ts-node nodemon", "", Script).switches(NODE).no_run("-c --check --test -e --eval -p --print -v")
        .program(&[("--run", Task)]),
    row("bun", "run", Script).switches(NODE).folder("--cwd"),
    row("bun", "", Script).switches(NODE).no_run("-e --eval -p --print").folder("--cwd"),
    row("deno", "run|x", Script).switches(DENO),
    row("deno", "", Script).switches(DENO),
    row("ruby", "", Script).switches("-a -d -l -n -p -s -w -W").no_run("-c -e"),
    row("php", "", Script).no_run("-l -r"),
    row("mcp fastmcp", "run|dev", ServerScript).switches("--no-* --skip-* --reload").no_run("-h"),
    flags_only_row("java", "", &[("-jar", Package)]).switches("-*"),
    flags_only_row("cargo", "run|r", &[("--bin", Command)]).switches(CARGO).no_run("--example"),
    flags_only_row("cargo", "run|r", &[("-p --package", Command)]).switches(CARGO),
    // Containers
    row(ENGINES, "run", Image).switches(CONTAINER).no_run("--entrypoint"),
    row(ENGINES, "container|compose run", Image).switches(CONTAINER).no_run("--entrypoint"),
    row("docker-compose podman-compose", "run", Image).switches(CONTAINER).no_run("--entrypoint"),
    row(ENGINES, "exec", Command).switches(CONTAINER).own_operands(1),
    row(ENGINES, "container|compose exec", Command).switches(CONTAINER).own_operands(1),
    // Commands that wrap another command
    row("env cross-env dotenv", "", Command)
        .switches("- -i --ignore-environment -0 -v").program(&[("-S --split-string", Code(Posix))]).folder("-C --chdir"),
    row("timeout gtimeout", "", Command).switches("--foreground --preserve-status -f -p -v --verbose").own_operands(1),
    row("sudo doas", "", Command).switches("-E -H -n -b -i -s -S -k --preserve-env").no_run("-l -e"),
    row("command builtin", "", Command).switches("-p").no_run("-v -V"),
    row("nohup setsid unbuffer caffeinate coproc call", "", Command).switches("-*"),
    row("time gtime", "", Command).switches("-a -l -p -q -v"),
    row("exec nice ionice stdbuf strace xargs watch", "", Command).switches("-l -p -v -f -r -t -0 -1* -5"),
    row("wsl", "", Command).switches("-e --exec").no_run("-l"),
    // Shells
    row("sh bash zsh dash ksh ash fish", "", ShellScript)
        .switches("-l -i -s -e -u -x -v --login --no* --posix").no_run("-n")
        .program(&[("-c", Code(Posix))]),
    row("source .", "", ShellScript),
    // In Git Bash `/c` is written `//c`, since that shell would convert `/c` to a path.
    row("cmd", "/c|/C|/k|/K|//c|//C", Code(Cmd)).switches("/a /A /d /D /q /Q /s /S /u /U /e:* /E:* /v:* /V:*"),
    // `iex` is short for `Invoke-Expression`, but is also Elixir's shell. The `no_run` flags keep
    // an Elixir command such as `iex -S mix` from being read as PowerShell.
    row("invoke-expression iex", "", Code(PowerShell)).switches("-C* -c*").no_run("-S -r --*"),
    row("powershell pwsh", "", Code(PowerShell)).switches("-No* -no*")
        .program(&[("-Command -command -c -C", Code(PowerShell)), ("-File -file -f -F", ShellScript)]),
];

const fn row(names: &'static str, subcommands: &'static str, operand: Kind) -> Launcher {
    Launcher { operand: Some(operand), ..flags_only_row(names, subcommands, &[]) }
}

const fn flags_only_row(
    names: &'static str,
    subcommands: &'static str,
    program_flags: &'static [(&'static str, Kind)],
) -> Launcher {
    const NONE: WordList = WordList("");
    Launcher {
        names: WordList(names),
        subcommands,
        operand: None,
        own_operands: 0,
        switches: NONE,
        no_run_flags: NONE,
        program_flags,
        folder_flags: NONE,
    }
}

impl Launcher {
    const fn switches(self, flags: &'static str) -> Self {
        Self { switches: WordList(flags), ..self }
    }

    const fn no_run(self, flags: &'static str) -> Self {
        Self { no_run_flags: WordList(flags), ..self }
    }

    const fn program(self, program_flags: &'static [(&'static str, Kind)]) -> Self {
        Self { program_flags, ..self }
    }

    const fn folder(self, flags: &'static str) -> Self {
        Self { folder_flags: WordList(flags), ..self }
    }

    const fn own_operands(self, own_operands: usize) -> Self {
        Self { own_operands, ..self }
    }
}
