//! Tells from its text whether shell code bypasses slop-mcp, by starting or calling an MCP server
//! directly. The code is never run.
//!
//! `trace` finds the commands in the code. `launch` strips launchers such as `npx` and `sudo` from
//! each, and `rules` judges the program that is left. A wrong denial costs more than a missed one,
//! so a command is allowed whenever its text leaves doubt.

mod denial;
mod launch;
mod powershell;
mod rules;
#[cfg(test)]
mod tests;
mod trace;
mod word_list;

pub use denial::{Denial, Rule};
use launch::Launch;
pub use launch::{Language, program_name};
pub use powershell::looks_like_powershell;
pub use rules::{Registry, Rules, is_slop_mcp};
pub use trace::Environment;
use trace::Source;

/// The first command in `code` that goes around slop-mcp.
pub fn find_denial(
    code: &str,
    language: Language,
    environment: &Environment,
    rules: &Rules,
) -> Option<Denial> {
    trace::find(Source::Code(code, language), environment, |invocation| rules.judge(invocation))
}

/// Whether the command `words`, from a host's config, runs a program that `is_wanted` accepts. The
/// program may be behind launchers or inside `sh -c`.
pub fn runs(words: &[String], is_wanted: &dyn Fn(&Launch<'_>) -> bool) -> bool {
    let pick = |invocation: &trace::Invocation<'_>| is_wanted(&invocation.launch).then_some(());
    trace::find(Source::Words(words), &Environment::default(), pick).is_some()
}

/// Whether the command makes slop-mcp take its calls over HTTP, where the guard cannot see them.
/// slop-mcp 0.15.0 takes a port only from `--port N`, `-p N` or `--port=N`. No environment variable
/// sets one, so it is enough to look at the arguments.
pub fn serves_on_a_port(words: &[String]) -> bool {
    let is_port = |word: &String| word == "--port" || word == "-p" || word.starts_with("--port=");
    runs(words, &|launch| is_slop_mcp(launch) && launch.arguments.iter().any(is_port))
}
