//! Guesses whether a command starts a server, without the help of slop-mcp's config.
//!
//! "Maintenance" is any job other than serving, such as `--help`, `login` or `build`.

use super::arguments::{self, has_non_serving_subcommand, says_mcp, says_serve};
use super::names;
use crate::shell::launch::{Kind, Launch};
use crate::shell::trace::Invocation;
use crate::shell::word_list::WordList;

const SLOP_MCP: WordList = WordList("slop-mcp slop-mcp-linux* slop-mcp-darwin* slop-mcp-windows*");
/// Arguments that may start a server, but may also be a folder (`tree mcp`) or a search term.
const AMBIGUOUS_WORDS: WordList = WordList("mcp mcp-serve mcp-server mcp-stdio --mcp");
/// Programs that are known to start a server when given one of the `AMBIGUOUS_WORDS`.
const SERVE_ON_AMBIGUOUS_WORD: WordList = WordList(
    "agnt basic-memory chunkhound dagger dart gk gopls lci mise ng nx semgrep snyk tman trivy",
);
/// Agent hosts. Their `mcp` subcommand usually edits their config, as `claude mcp add` does.
const HOSTS: WordList = WordList("claude codex copilot cursor-agent gemini kiro-cli opencode qwen");

pub fn serves(invocation: &Invocation<'_>) -> bool {
    let launch = &invocation.launch;
    let (program, operands) =
        (&*launch.lower_case_program(), arguments::operands(launch.arguments));
    let has_request_on_stdin = invocation.input.is_some_and(arguments::is_mcp_request);
    if arguments::has_maintenance_flag(launch.arguments) {
        return false;
    }
    match (program, &operands[..]) {
        ("slop-mcp-guard", _) => !has_subcommand(launch),
        _ if SLOP_MCP.contains(program) => is_slop_mcp(launch) || runs_slop_script(launch),
        ("docker", _) => operands.starts_with(&["mcp", "gateway", "run"]),
        (_, ["mcp", "serve"] | ["mcp-server"]) if HOSTS.contains(program) => true,
        _ if HOSTS.contains(program) => false,
        _ if matches!(launch.kind, Kind::Task | Kind::MakeTarget) => {
            has_request_on_stdin && says_serve(launch.name)
        }
        _ if names::is_server(launch) => {
            let would_answer = has_request_on_stdin && !has_maintenance_word(&operands);
            let never_takes_subcommands =
                launch.kind == Kind::ServerScript || names::is_reference_server(launch.name);
            never_takes_subcommands || would_answer || !has_non_serving_subcommand(operands)
        }
        _ if names::is_everyday(launch.program()) || is_runtime_subcommand(launch) => false,
        _ if has_request_on_stdin => would_answer_request(launch, &operands),
        _ => is_told_to_serve(invocation, &operands),
    }
}

/// Whether `launch` starts slop-mcp with `serve`, or without a subcommand, which serves too.
pub fn is_slop_mcp(launch: &Launch<'_>) -> bool {
    let is_its_name =
        |name: &str| SLOP_MCP.contains(name.to_ascii_lowercase().trim_end_matches(".js"));
    let is_its_file =
        launch.kind == Kind::Script && launch.name.rsplit(['/', '\\']).take(2).any(is_its_name);
    (is_its_file || is_its_name(&launch.program().replace('_', "-")))
        && (!has_subcommand(launch) || launch.arguments[0] == "serve")
}

fn has_subcommand(launch: &Launch<'_>) -> bool {
    launch.arguments.first().is_some_and(|word| !word.starts_with('-'))
}

/// Whether slop-mcp is told to run a SLOP script. `slop-mcp run` always runs a script, and
/// `slop-mcp monitor` does only if it is given one.
fn runs_slop_script(launch: &Launch<'_>) -> bool {
    match launch.arguments.split_first() {
        Some((verb, rest)) if verb == "monitor" => {
            rest.iter().any(|word| word == "-e" || word.ends_with(".slop"))
                || !arguments::operands(rest).is_empty()
        }
        Some((verb, _)) => verb == "run",
        None => false,
    }
}

/// Whether the word that was parsed as a script's name is really a subcommand of the runtime, as in
/// `bun test` and `deno lint`.
fn is_runtime_subcommand(launch: &Launch<'_>) -> bool {
    launch.kind == Kind::Script
        && !launch.name.contains(['.', '/'])
        && !names::is_deno_package(launch.name)
}

/// Whether the arguments ask a program to serve MCP. This is for a program whose name does not show
/// that it is a server.
fn is_told_to_serve(invocation: &Invocation<'_>, operands: &[&str]) -> bool {
    let launch = &invocation.launch;
    let Some(first) = launch.arguments.first().map(String::as_str) else { return false };
    let is_maintenance_script =
        names::is_script(launch.name) && names::mentions_maintenance(launch.program());
    if is_maintenance_script || has_non_serving_subcommand(operands.iter().copied()) {
        return false;
    }
    if AMBIGUOUS_WORDS.contains(first) {
        let further = &operands[usize::from(first != "--mcp")..];
        let is_confirmed = further.first().is_some_and(|word| says_serve(word))
            || arguments::mentions_stdio(launch.arguments)
            || launch.arguments.iter().any(|word| word.starts_with("--transport"))
            || SERVE_ON_AMBIGUOUS_WORD.contains(launch.program());
        return is_confirmed
            || (further.is_empty()
                && is_named_as_in_a_config(launch)
                && !invocation.resolve(first).exists());
    }
    match first {
        "serve" | "server" | "start" => launch.arguments.iter().any(|word| word == "--mcp"),
        // In `docker run node:22 notes-mcp`, the argument is the command that the container runs.
        _ if launch.kind == Kind::Image && names::is_server_command(first) => true,
        _ => is_serving_subcommand(first) && !invocation.resolve(first).exists(),
    }
}

/// Whether `word` is a subcommand that starts a server, such as `mcp:start` or `start-mcp-server`.
fn is_serving_subcommand(word: &str) -> bool {
    let is_serving_word = |part: &str| WordList("serve start stdio experimental").contains(part);
    says_mcp(word)
        && (word.split(':').any(is_serving_word)
            || word.split('-').next().is_some_and(is_serving_word))
}

fn has_maintenance_word(operands: &[&str]) -> bool {
    operands.iter().any(|word| names::is_maintenance(word))
}

/// Whether the program looks like what a typical MCP config starts: a package, an image, a full
/// path or a command with a hyphen. Scripts and system programs do not.
fn is_named_as_in_a_config(&Launch { kind, name, .. }: &Launch<'_>) -> bool {
    match name.as_bytes() {
        [b'.', ..] => false,
        _ if names::is_script(name) || names::is_in_system_folder(name) => false,
        [b'/' | b'~', ..] => true,
        _ => {
            matches!(kind, Kind::Package | Kind::Image)
                || (kind == Kind::Command && name.contains('-'))
        }
    }
}

/// Whether a program that gets an MCP request on its input is likely to answer it as a server, and
/// not merely read it as data, as a formatter would.
fn would_answer_request(launch: &Launch<'_>, operands: &[&str]) -> bool {
    let Launch { kind, name, arguments, .. } = *launch;
    let is_likely_ordinary_command = (kind == Kind::Command && !name.contains(['/', '.']))
        || names::is_in_system_folder(name)
        || names::is_shell_script(name);
    let has_serving_argument = operands.iter().any(|word| says_serve(word))
        || arguments.iter().any(|word| arguments::is_serving_flag(word))
        || arguments::mentions_stdio(arguments);
    let is_maintenance =
        names::mentions_maintenance(launch.program()) || has_maintenance_word(operands);
    (!is_likely_ordinary_command || has_serving_argument || launch.program().contains("server"))
        && !is_maintenance
}
