//! Decides whether shell code bypasses slop-mcp by starting or calling an MCP server directly. The
//! code is only read, never run.
//!
//! `trace` finds the commands in the code. `launch` strips launchers such as `npx` and `sudo` from
//! each, and `rules` judges the program that is left. Denying a harmless command is worse than
//! missing a bypass, so an unclear command is allowed.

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

/// The denial of the first command in `code` that bypasses slop-mcp, if there is one.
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

/// Whether the command makes slop-mcp listen for calls over HTTP, where the guard cannot see them.
/// Checking the arguments is enough, since slop-mcp 0.15.0 reads no port from the environment.
pub fn serves_on_a_port(words: &[String]) -> bool {
    let is_port = |word: &String| word == "--port" || word == "-p" || word.starts_with("--port=");
    runs(words, &|launch| is_slop_mcp(launch) && launch.arguments.iter().any(is_port))
}
