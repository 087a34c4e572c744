//! Tells from a program's name whether it is an MCP server, a utility for working with servers, or
//! an everyday program such as `grep`.

use crate::shell::launch::{Kind, Launch, program_name};
use crate::shell::word_list::WordList;

const SOURCE_ENDINGS: WordList = WordList("js mjs cjs ts mts py rb php go");
const SHELL_ENDINGS: WordList = WordList("sh bash zsh ps1");
/// Usual names for a project's entry file. They do not show which project the file belongs to.
const ENTRY_FILES: WordList = WordList("index server main cli bin stdio __main__");
const BUILD_FOLDERS: WordList = WordList("dist build lib bin src out");

/// Words for jobs other than running a server, such as building, installing or testing it.
const MAINTENANCE_WORDS: WordList = WordList(
    "add bench benchmark build bump bundle check checker clean cleanup compile configure \
     conformance copy create debugger deploy doctor download e2e eval evals fix gen generate \
     generator help init inspect inspector install installer kill lint linter list login logout \
     migrate postinstall prepare publish publisher register release remove restart scaffold scan \
     scanner setup smoke status stop sync test tester tests uninstall update upgrade validate \
     validator verify version",
);
/// After `mcp` or `mcp-server`, these words mark a utility for working with servers. `mcp-cli` is a
/// utility, but `cli-mcp` is a server.
const UTILITY_NOUNS: WordList = WordList("cli client config get guard manager sdk spec util*");

/// Common programs that are not MCP servers. Other programs may count as servers if they are given
/// the argument `mcp`, or if JSON-RPC is piped into them. These never do: `grep mcp` only searches
/// for the word.
const EVERYDAY: WordList = WordList(
    "7z ack ag ajv apt-* ava awk bandit base64 bat biome black c8 cargo cat chmod chown cloc \
     cmake code cp cspell curl cursor cut cypress degit deno deptry diff docker-* dotnet du echo \
     emacs esbuild exit eza false fd file find flake8 fx gh git git-* go gradle* grep gron head \
     helm isort java jest jq jscpd json.tool kill knip kubectl launchctl lerna less ln ls lsd \
     madge man mkdir mocha mv mvn* mypy nano ninja nox nvim nyc open pgrep pip* pkill playwright \
     pm2 prettier printf pyflakes pyright radon rake realpath rg rimraf rm rmdir rsync ruff scp \
     sed serve service sleep sort ssh ssh-* standard stat supervisorctl systemctl tail tap tar \
     task tee tokei touch tox tr trash tree true tsc tsup turbo ty type typedoc unzip vi vim vite \
     vulture wait wc which wl-copy xdg-* xo xxd yapf yq zip",
);
/// Everyday programs of Windows, in lower case: PowerShell's commands (`get-*`), their aliases, and
/// cmd.exe's commands.
const EVERYDAY_ON_WINDOWS: WordList = WordList(
    "add-* clear-* compress-* copy copy-* del dir expand-* findstr gc gci get-* measure-* move \
     move-* new-* out-* pop-* push-* remove-* rename-* resolve-* robocopy select-* set-* sls \
     stop-* test-* where where-* write-* xcopy",
);
/// A program with one of these anywhere in its name is an everyday program too.
const EVERYDAY_PARTS: [&str; 11] = [
    "check", "convert", "decode", "filter", "fmt", "format", "json", "lint", "parse", "pretty",
    "test",
];

/// The words that make up a name, in lower case.
pub fn parts(name: &str) -> impl Iterator<Item = String> {
    name.split(|letter: char| !letter.is_alphanumeric()).map(str::to_lowercase)
}

pub fn is_maintenance(word: &str) -> bool {
    MAINTENANCE_WORDS.contains(word)
}

pub fn mentions_maintenance(name: &str) -> bool {
    parts(name).any(|part| is_maintenance(&part))
}

pub fn is_everyday(program: &str) -> bool {
    let name = program.to_ascii_lowercase();
    is_cmdlet(program)
        || EVERYDAY.contains(&name)
        || EVERYDAY_ON_WINDOWS.contains(&name)
        || EVERYDAY_PARTS.iter().any(|part| name.contains(part))
}

/// Whether `name` looks like a PowerShell command: two words with a hyphen, that are either both
/// capitalized (`Split-Path`) or match `EVERYDAY_ON_WINDOWS` (`get-mcp`).
fn is_cmdlet(name: &str) -> bool {
    let Some((verb, noun)) = name.split_once('-') else { return false };
    let is_word = |word: &str| word.chars().all(char::is_alphanumeric);
    let is_capitalized =
        verb.starts_with(char::is_uppercase) && noun.starts_with(char::is_uppercase);
    is_word(verb)
        && is_word(noun)
        && (is_capitalized || EVERYDAY_ON_WINDOWS.contains(&name.to_lowercase()))
}

pub fn is_script(name: &str) -> bool {
    is_shell_script(name) || SOURCE_ENDINGS.contains(stem_and_ending(name).1)
}

pub fn is_shell_script(name: &str) -> bool {
    SHELL_ENDINGS.contains(stem_and_ending(name).1)
}

pub fn is_entry_file(name: &str) -> bool {
    ENTRY_FILES.contains(stem_and_ending(name).0)
}

pub fn is_in_system_folder(name: &str) -> bool {
    let folder = name.rsplit_once('/').unwrap_or_default().0;
    WordList("/bin /sbin /usr/bin /usr/sbin").contains(folder)
}

/// Whether `name` is a package that Deno fetches from npm or JSR, such as `npm:notes`.
pub fn is_deno_package(name: &str) -> bool {
    name.starts_with("npm:") || name.starts_with("jsr:")
}

/// Whether `name` is one of the protocol's own example servers.
pub fn is_reference_server(name: &str) -> bool {
    name.contains("@modelcontextprotocol/server-")
}

/// Whether the name alone shows that the program is an MCP server.
pub fn is_server(&Launch { kind, name, folder, .. }: &Launch<'_>) -> bool {
    match kind {
        Kind::ServerScript => true,
        Kind::Task | Kind::MakeTarget | Kind::Code(_) | Kind::ShellInput(_) => false,
        _ if is_script(name) => is_server_script(&format!("{}/{name}", folder.unwrap_or_default())),
        Kind::Script | Kind::ShellScript => {
            (is_deno_package(name) || name.contains("/.bin/")) && is_server_package(name)
        }
        Kind::Image => is_server_image(name),
        Kind::Module => is_server_module(name),
        Kind::Package => is_server_package(name),
        // Cargo names a test program after its crate, as in `target/debug/deps/notes_mcp-1a2b3c`,
        // so nothing in `deps` counts as a server.
        Kind::Command => is_server_command(name) && !name.contains("/deps/"),
    }
}

/// Whether a command is named like a server. Two kinds of name are excluded: plain `mcp`, which is
/// the Python SDK's command, and a PowerShell command such as `Get-Mcp`.
pub fn is_server_command(name: &str) -> bool {
    program_name(name) != "mcp" && !is_cmdlet(name) && is_server_package(program_name(name))
}

fn is_server_package(name: &str) -> bool {
    let parts: Vec<String> = parts(program_name(name)).collect();
    // A word that ends in `mcp`, such as `xcodebuildmcp`, counts as a mention of MCP. The chip
    // `mcp3008` and the libraries `rmcp` and `fastmcp` do not.
    let is_mcp_word = |part: &String| {
        part == "mcpserver" || (part.ends_with("mcp") && !WordList("rmcp fastmcp").contains(part))
    };
    let Some(mcp) = parts.iter().position(is_mcp_word) else { return is_reference_server(name) };
    // A maintenance word disqualifies the name in only three places: first, last, or right after
    // `mcp` or `mcp-server`. So `create-notes-mcp` is not a server, but `mcp-azure-deploy-api` is.
    let after_mcp = parts[mcp + 1..].iter().find(|part| *part != "server");
    let mut deciding_words = [parts.first(), after_mcp, parts.last()].into_iter().flatten();
    !deciding_words.any(|part| is_maintenance(part))
        && !after_mcp.is_some_and(|part| UTILITY_NOUNS.contains(part))
}

/// `mcp/notes`, `acme/notes-mcp` and `acme/notes-mcp/server` are servers.
fn is_server_image(name: &str) -> bool {
    let namespace = name.rsplit('/').nth(1).unwrap_or_default();
    WordList("mcp mcp-servers").contains(namespace)
        || is_server_package(if program_name(name) == "server" { namespace } else { name })
}

/// The Python modules `weather_mcp` and `weather_mcp.server` are servers, and `weather_mcp.schema`
/// is not.
fn is_server_module(name: &str) -> bool {
    let (package, last) = name.rsplit_once('.').unwrap_or(("", name));
    is_server_package(last) || (ENTRY_FILES.contains(last) && is_server_package(package))
}

/// Whether a script is named like a server (`mcp-server.js`), or is the entry file of a project
/// that is named like a server (`notes-mcp/dist/index.js`).
fn is_server_script(path: &str) -> bool {
    let stem = stem_and_ending(path).0;
    let says = |word: &str| parts(stem).any(|part| part == word);
    let mut folders = path.rsplit(['/', '\\']).skip(1).peekable();
    // Shell scripts, and files in folders such as `scripts/`, often only build, ship or stop a
    // server. They count as a server only with a name like `start-mcp-server`.
    if is_shell_script(path)
        || folders.peek().is_some_and(|folder| WordList("scripts tools test*").contains(folder))
    {
        let has_only_launch_words =
            parts(stem).all(|part| WordList("mcp server start run launch stdio").contains(&part));
        return has_only_launch_words && says("mcp") && says("server");
    }
    if says("mcp") && says("server") {
        return !mentions_maintenance(stem) && is_server_package(stem);
    }
    let mut folders = folders.skip_while(|folder| BUILD_FOLDERS.contains(folder));
    let (project, above) = (folders.next().unwrap_or_default(), folders.next().unwrap_or_default());
    // A folder called just `mcp` is usually part of a larger project. So its name marks a server
    // only in a scoped package (`@acme/mcp`), or if the file is named `server`.
    let is_own_project = project != "mcp" || above.starts_with('@') || stem == "server";
    let is_entry = ENTRY_FILES.contains(stem) || (says("mcp") && project.starts_with(stem));
    is_entry
        && (above == "mcp-servers"
            || (is_own_project && is_server_package(&format!("{above}/{project}"))))
}

fn stem_and_ending(name: &str) -> (&str, &str) {
    let file = program_name(name);
    file.rsplit_once('.').unwrap_or((file, ""))
}
