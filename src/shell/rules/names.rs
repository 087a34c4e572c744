//! What a program's name says about it.

use crate::shell::launch::launchers::{EVERYDAY, EVERYDAY_PARTS, HELPER_WORDS, Runs, has};

const SOURCE_ENDINGS: &str = "js mjs cjs ts mts py rb php go";
const SHELL_ENDINGS: &str = "sh bash zsh";
/// Files that start whatever their project is.
const ENTRY_FILES: &str = "index server main cli stdio __main__";
const BUILD_FOLDERS: &str = "dist build lib bin src out";

/// The last part of a path, package or image, without version, extras or `.exe`.
pub fn program(name: &str) -> &str {
    let last = name.trim_end_matches('/').rsplit(['/', '\\']).next().unwrap_or(name);
    let last = ["npm:", "jsr:"].iter().find_map(|it| last.strip_prefix(it)).unwrap_or(last);
    let bare = last.split(['@', ':', '=', '>', '<', '[']).next().unwrap_or(last);
    [".exe", ".cmd", ".git"].iter().find_map(|it| bare.strip_suffix(it)).unwrap_or(bare)
}

pub fn is_script(name: &str) -> bool {
    is_shell_script(name) || ending(name).is_some_and(|it| has(SOURCE_ENDINGS, it))
}

/// Whether the name marks a tool for working on servers.
pub fn is_helper(name: &str) -> bool {
    let words = words(program(name));
    // `create-notes-mcp` is one, and `task-manager-mcp` is not.
    let telling = if words.last().is_some_and(|it| it == "mcp") { &words[..1] } else { &words };
    telling.iter().any(|word| has(HELPER_WORDS, word))
}

pub fn is_everyday(program: &str) -> bool {
    has(EVERYDAY, program) || EVERYDAY_PARTS.split(' ').any(|part| program.contains(part))
}

pub fn is_shell_script(name: &str) -> bool {
    ending(name).is_some_and(|it| has(SHELL_ENDINGS, it))
}

pub fn is_system_tool(name: &str) -> bool {
    name.rsplit_once('/').is_some_and(|(folder, _)| has("/bin /sbin /usr/bin /usr/sbin", folder))
}

pub fn is_server(kind: Runs, name: &str) -> bool {
    match kind {
        _ if is_script(name) => is_server_script(name),
        Runs::Script if name.starts_with("npm:") || name.starts_with("jsr:") => is_package(name),
        Runs::Script | Runs::ShellScript => name.contains("/.bin/") && is_package(name),
        Runs::Image => name.rsplit('/').nth(1) == Some("mcp") || is_package(name),
        Runs::Module => is_server_module(name),
        Runs::Package => is_package(name),
        // Cargo names a test program after its crate.
        Runs::Command => {
            is_package(program(name)) && program(name) != "mcp" && !name.contains("/deps/")
        }
        Runs::ShellCode | Runs::Nothing => false,
    }
}

fn is_package(name: &str) -> bool {
    let is_reference = name.contains("@modelcontextprotocol/server-");
    // `xcodebuildmcp` and `mcpserver` are; `mcp3008`, a chip, and `rmcp`, a library, are not.
    let says_mcp = |word: &String| {
        has("mcp mcpserver", word) || (word.ends_with("mcp") && word.len() > "fastmcp".len())
    };
    is_reference || (words(program(name)).iter().any(says_mcp) && !is_helper(name))
}

/// `weather_mcp` and `weather_mcp.server` serve; `weather_mcp.schema` need not.
fn is_server_module(name: &str) -> bool {
    let (package, last) = name.rsplit_once('.').unwrap_or(("", name));
    is_package(last) || (has(ENTRY_FILES, last) && is_package(package))
}

fn is_server_script(path: &str) -> bool {
    let file = program(path);
    let stem = file.rsplit_once('.').map_or(file, |(stem, _)| stem);
    let words = words(stem);
    let says = |word: &str| words.iter().any(|it| it == word);
    // Such scripts are named after a server because they build, ship or stop it.
    if is_shell_script(path)
        || path.rsplit('/').nth(1).is_some_and(|it| has("scripts tools test*", it))
    {
        let only_starts = words.iter().all(|it| has("mcp server start run launch stdio", it));
        return only_starts && says("mcp") && says("server");
    }
    if says("mcp") && says("server") {
        return !is_helper(stem);
    }
    let mut folders = path.rsplit(['/', '\\']).skip(1).skip_while(|it| has(BUILD_FOLDERS, it));
    let (Some(project), scope) = (folders.next(), folders.next().unwrap_or_default()) else {
        return false;
    };
    // A folder called just `mcp` is a part of something else, unless it is a scoped package.
    let is_whole = project != "mcp" || scope.starts_with('@') || stem == "server";
    has(ENTRY_FILES, stem)
        && (scope == "mcp-servers" || is_whole && is_package(&format!("{scope}/{project}")))
}

fn ending(name: &str) -> Option<&str> {
    program(name).rsplit_once('.').map(|(_, ending)| ending)
}

fn words(name: &str) -> Vec<String> {
    name.split(|c: char| !c.is_alphanumeric()).map(str::to_lowercase).collect()
}
