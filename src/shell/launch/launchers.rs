//! What the hook knows about programs. Lists are separated by blanks, and a final `*` matches
//! any ending.

/// A program that runs another.
pub struct Launcher {
    pub names: &'static str,
    /// The subcommands that make it one, in order. `|` separates synonyms.
    pub verbs: &'static str,
    pub runs: Runs,
    /// Flags without a value. Any other is taken to have one, which errs toward allowing.
    pub switches: &'static str,
    /// Flags with which it does not run its operand.
    pub inert: &'static str,
    /// Flags whose value is what it runs.
    pub naming: &'static [(&'static str, Runs)],
    /// Operands of its own before what it runs.
    pub skip: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Runs {
    Command,
    Package,
    Module,
    Script,
    Image,
    /// A script file, or without one the code on its input.
    ShellScript,
    ShellCode,
    /// Something of its own, unless a naming flag says otherwise.
    Nothing,
}

use Runs::{Command, Image, Module, Nothing, Package, Script, ShellCode, ShellScript};

const NPM: &str = "-y --yes --no --no-* -q --quiet -s --silent --bun --prefer-* --offline \
                   --ignore-* --legacy-peer-deps --verbose";
const UV: &str = "-q -qq --quiet -v -vv --verbose -n -U --upgrade --no-* --isolated --offline \
                  --refresh --reinstall --frozen --locked --active --all-* --native-tls --script";
const ENGINES: &str = "docker podman nerdctl finch";
const CONTAINER: &str = "-i -t -d -it -ti -id -di -itd -dit -T -P -q --rm --interactive --tty \
                         --detach --init --privileged --read-only --quiet";
const NODE: &str = "--no-* --experimental-* --trace-* --enable-* --inspect* --watch --expose-gc \
                    --use-* --bun --hot --silent -T --transpile-only --esm";

#[rustfmt::skip]
pub const LAUNCHERS: &[Launcher] = &[
    // Package runners
    row("npx bunx pnpx pnx", "", Package).switches(NPM).naming(&[("-c --call", ShellCode)]),
    row("npm", "exec|x", Package).switches(NPM).naming(&[("-c --call", ShellCode)]),
    row("pnpm yarn", "dlx|exec", Package).switches(NPM),
    row("bun", "x", Package).switches(NPM),
    row("uvx", "", Package).switches(UV),
    row("uv", "tool run", Package).switches(UV),
    row("pipx", "run", Package).switches(UV),
    row("dnx jbang pkgx", "", Package).switches("-y --yes --prerelease --quiet"),
    row("go", "run", Package).switches("-race -v -x -a -trimpath"),
    // Environments
    row("uv", "run", Command).switches(UV).naming(&[("-m --module", Module)]),
    row("poetry pdm pipenv hatch rye pixi conda mamba micromamba", "run", Command).switches("-q --no-* --live-stream"),
    row("bundle mise", "exec", Command),
    row("op doppler infisical dotenvx", "run", Command),
    row("dotnet", "tool run|exec", Package).switches("-y --yes"),
    // Interpreters
    row("python python2* python3* pypy* py", "", Script)
        .switches("-u -B -E -I -O -OO -P -q -s -S -3*").inert("-c -V").naming(&[("-m -um", Module)]),
    row("node nodejs tsx ts-node nodemon", "", Script).switches(NODE).inert("-c --check --test -e --eval -p --print -v --run"),
    row("bun", "run", Script).switches(NODE),
    row("bun", "", Script).switches(NODE).inert("-e --eval -p --print"),
    row("deno", "run|x", Script).switches("-A -E -N -R -S -W -q --quiet --allow-* --no-* --unstable* --watch"),
    row("ruby php", "", Script).inert("-c -e -l -r"),
    row("java", "", Nothing).switches("-*").naming(&[("-jar", Package)]),
    row("cargo", "run|r", Nothing).switches("-q --quiet -r --release --locked --offline --all-features")
        .inert("--example").naming(&[("--bin -p --package", Command)]),
    // Containers
    row(ENGINES, "run", Image).switches(CONTAINER).naming(&[("--entrypoint", Nothing)]),
    row(ENGINES, "container run", Image).switches(CONTAINER).naming(&[("--entrypoint", Nothing)]),
    row(ENGINES, "compose run", Image).switches(CONTAINER).naming(&[("--entrypoint", Nothing)]),
    row(ENGINES, "exec", Command).switches(CONTAINER).skip(1),
    // Prefixes
    row("env cross-env dotenv", "", Command).switches("- -i --ignore-environment -0 -v").naming(&[("-S --split-string", ShellCode)]),
    row("timeout gtimeout", "", Command).switches("--foreground --preserve-status -f -p -v --verbose").skip(1),
    row("sudo doas", "", Command).switches("-E -H -n -b -i -s -S -k --preserve-env").inert("-l -e"),
    row("command builtin", "", Command).switches("-p").inert("-v -V"),
    row("nohup setsid unbuffer caffeinate coproc", "", Command).switches("-*"),
    row("exec nice ionice stdbuf time gtime strace xargs watch", "", Command).switches("-l -p -v -f -r -t -0 -1* -5"),
    row("cmd", "/c|/C", Command),
    // Shells
    row("sh bash zsh dash ksh ash fish", "", ShellScript)
        .switches("-l -i -s -e -u -x -v -eu -ex -eux --login --no* --posix").inert("-n")
        .naming(&[("-c -lc -ic -lic -ilc -ec -xc -euc -exc -euxc", ShellCode)]),
    row("source .", "", ShellScript),
];

pub const SLOP_MCP: &str = "slop-mcp slop-mcp-linux* slop-mcp-darwin* slop-mcp-windows*";

/// Programs that are a server with these first arguments, and only then.
/// An empty form stands for no subcommand.
pub const SERVING_FORMS: &[(&str, &[&str])] = &[
    ("slop-mcp-guard", &[""]),
    (SLOP_MCP, &["", "serve", "run", "monitor"]),
    ("mcp fastmcp", &["run", "dev"]),
    ("docker", &["mcp gateway run"]),
    ("claude", &["mcp serve"]),
    ("codex dart cursor-agent", &["mcp-server", "mcp serve"]),
    ("gemini kiro-cli", &[]),
    ("serena", &["start-mcp-server"]),
    ("azmcp", &["server start"]),
    (
        "agnt basic-memory chunkhound dagger gk gopls lci mise ng nx semgrep snyk tman trivy",
        &["mcp"],
    ),
];

/// Subcommands with which other programs become a server.
pub const MCP_SUBCOMMANDS: &str = "\
    --mcp experimental:mcp mcp mcp-serve mcp-server mcp-stdio mcp:serve mcp:start serve-mcp \
    start-mcp-server";
/// Words after such a subcommand that leave no doubt.
pub const SERVING_WORDS: &str = "serve server start run stdio --stdio --transport*";

/// Subcommands of a server that look after it and do not serve.
pub const CHORES: &str = "\
    add auth* build check completion* config* disable doctor enable export generate* get help \
    import info init inspect install* lint list* login logout ls migrate new remove reset rm \
    setup show status stop test uninstall update upgrade validate version";
pub const CHORE_FLAGS: &str =
    "-h -help --help -V -version --version --check --dry-run --init --install --list* --setup";

/// Words in a name that mark a tool for working on servers.
pub const HELPER_WORDS: &str = "\
    add bench* build bump bundle check* clean* cli client compile configure conformance copy \
    create debugger deploy doctor download e2e eval* fix gen generat* get guard init inspect* \
    install* kill lint* manager migrate package postinstall prepare publish* register release \
    restart scaffold* scan* sdk setup smoke spec status stop sync test* uninstall update \
    validat* verify";

/// Programs for which `mcp` is a path, a pattern or a target, and JSON-RPC is data.
pub const EVERYDAY: &str = "\
    7z ack ag ajv apt-* ava awk bandit base64 bat biome black bun c8 cargo cat cd chmod chown \
    cloc cmake code cp cspell curl cursor cut cypress degit deno deptry diff docker-* dotnet du \
    echo emacs esbuild eza fd file find flake8 fx gh git git-* go gradle* grep gron head helm \
    isort jest jq jscpd json json.tool just knip kubectl launchctl lerna less ln ls lsd madge \
    make man mkdir mocha mv mvn* mypy nano ninja nox npm nvim nx nyc open pgrep pip* pkill \
    playwright pm2 pnpm prettier printf pushd pyflakes pyright radon rake realpath rg rimraf rm \
    rmdir rsync ruff scp sed serve service sort ssh ssh-* standard stat supervisorctl systemctl \
    tail tap tar task tee tokei touch tox tr trash tree tsc tsup turbo ty type typedoc unzip vi \
    vim vite vulture wc which wl-copy xdg-* xo xxd yapf yarn yq zip";

/// A program with one of these anywhere in its name is of that kind too.
pub const EVERYDAY_PARTS: &str =
    "check convert decode filter fmt format json lint parse pretty test";

pub fn has(list: &str, word: &str) -> bool {
    list.split_ascii_whitespace().any(|item| match item.strip_suffix('*') {
        Some(start) => word.starts_with(start),
        None => word == item,
    })
}

const fn row(names: &'static str, verbs: &'static str, runs: Runs) -> Launcher {
    Launcher { names, verbs, runs, switches: "", inert: "", naming: &[], skip: 0 }
}

impl Launcher {
    const fn switches(self, switches: &'static str) -> Self {
        Self { switches, ..self }
    }

    const fn inert(self, inert: &'static str) -> Self {
        Self { inert, ..self }
    }

    const fn naming(self, naming: &'static [(&'static str, Runs)]) -> Self {
        Self { naming, ..self }
    }

    const fn skip(self, skip: usize) -> Self {
        Self { skip, ..self }
    }
}
