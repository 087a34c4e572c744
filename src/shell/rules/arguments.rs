//! Tells from a program's arguments whether it is asked to run as a server, or to do another job.

use super::names;
use crate::shell::launch::split_flag;
use crate::shell::word_list::WordList;

const SERVING_VERBS: WordList = WordList("serve server start run");
const TRANSPORTS: WordList = WordList("stdio sse http streamable*");
/// Flags that almost never take a value.
const SWITCHES: WordList = WordList("-- --debug --no-* --quiet --verbose");
/// Flags, without their dashes, that ask for a job other than serving.
const MAINTENANCE_FLAGS: WordList = WordList(
    "? h help V version authenticate authorize check check-config clear-* configure diagnos* doctor \
     dry-run dump-* generate-* health-check healthcheck init install* list* login logout migrate \
     print-* reindex self-test setup* show-config status test test-* uninstall update upgrade \
     validate*",
);
/// A flag that ends in one of these words is usually a maintenance flag too: `--oauth-login`.
const SETUP_STEPS: WordList = WordList("init install login logout setup status uninstall wizard");

/// The words that are neither flags nor their values. The word after a flag is assumed to be its
/// value, unless the flag is in `SWITCHES` or has an `=`, or the word is a known subcommand, such
/// as `serve`, `mcp` or `login`. `true` and `false` are always values.
pub fn operands(arguments: &[String]) -> Vec<&str> {
    let mut operands = Vec::new();
    let mut follows_flag = false;
    for word in arguments {
        let is_flag = word.starts_with('-');
        let is_verb =
            || SERVING_VERBS.contains(word) || says_mcp(word) || names::is_maintenance(word);
        let is_value = matches!(word.as_str(), "true" | "false") || (follows_flag && !is_verb());
        if !is_flag && !is_value {
            operands.push(word.as_str());
        } else if word.ends_with("=mcp") {
            // `--mode=mcp` has the same effect as the subcommand `mcp`.
            operands.push("mcp");
        }
        follows_flag = is_flag && !SWITCHES.contains(word) && !word.contains('=');
    }
    operands
}

/// Whether `word` could be a subcommand, and not a path, a URL or an API key.
pub fn could_be_subcommand(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase())
        && word.chars().all(|letter| matches!(letter, 'a'..='z' | '0'..='9' | '-' | '_' | ':'))
}

/// Whether `word` reads like a subcommand that starts an MCP server. `mcp`, `mcp-server` and
/// `mcp:start` do, while `mcp:list` and `mcp.json` do not.
pub fn says_mcp(word: &str) -> bool {
    could_be_subcommand(word)
        && names::parts(word).any(|part| part == "mcp")
        && !names::mentions_maintenance(word)
}

/// Whether `word` asks a program to serve, as `serve`, `stdio` and `mcp` do.
pub fn says_serve(word: &str) -> bool {
    SERVING_VERBS.contains(word) || TRANSPORTS.contains(word) || says_mcp(word)
}

/// Whether `word` is a flag that tells a program to run as a server, such as `--stdio`, `--mcp` or
/// `--as-mcp-server`.
pub fn is_serving_flag(word: &str) -> bool {
    let Some(flag) = word.strip_prefix("--") else { return false };
    let mut parts = split_flag(flag).0.split('-');
    let is_filler = |part: &str| WordList("as enable mode run start").contains(part);
    let is_serving = |part: &str| WordList("mcp serve server stdio").contains(part);
    parts.clone().any(is_serving) && parts.all(|part| is_serving(part) || is_filler(part))
}

/// Whether `stdio` is asked for, as a word, a flag or a flag's value.
pub fn mentions_stdio(arguments: &[String]) -> bool {
    arguments.iter().any(|word| word.trim_start_matches('-') == "stdio" || word.ends_with("=stdio"))
}

/// Whether the operands ask for a job other than serving. `server list` does, and `serve /data`
/// does not.
pub fn has_non_serving_subcommand<'w>(operands: impl IntoIterator<Item = &'w str>) -> bool {
    operands.into_iter().find(|word| !says_serve(word)).is_some_and(could_be_subcommand)
}

/// Whether `word` is a flag that asks for a job other than serving, such as `--help` or `--login`.
pub fn is_maintenance_flag(word: &str) -> bool {
    let name = split_flag(word).0.trim_start_matches('-');
    // `--run-setup` asks for a set-up step. `--no-setup` and `--auto-login` do not: they are
    // options of a server that still starts.
    let ends_in_step = name.rsplit_once('-').is_some_and(|(start, last)| {
        SETUP_STEPS.contains(last)
            && !WordList("allow* auto* disable* enable* no no-* skip* use with*").contains(start)
    });
    word == "/?" || word.starts_with('-') && (MAINTENANCE_FLAGS.contains(name) || ends_in_step)
}

/// Whether any argument makes a program do something other than serve, as `--help` does. `-v`
/// counts only as the sole argument, where it is read as "version". With other arguments it is read
/// as "verbose".
pub fn has_maintenance_flag(arguments: &[String]) -> bool {
    arguments == ["-v"] || arguments.iter().any(|word| is_maintenance_flag(word))
}

/// Whether `text` holds an MCP request. An `initialize` request is recognized by its
/// `protocolVersion` key, because language servers have a method `initialize` too.
pub fn is_mcp_request(text: &str) -> bool {
    const SIGNS: [&str; 6] = [
        "tools/call",
        "tools/list",
        "resources/list",
        "resources/read",
        "prompts/",
        "protocolVersion",
    ];
    text.contains("method") && SIGNS.iter().any(|sign| text.contains(sign))
}
