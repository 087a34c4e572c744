//! Checks the settings that the guard would start with in each entry. This only reads files and
//! runs no command, so it is safe even for an entry of an untrusted project.

use super::probe::MADE_UP_TOOL;
use crate::audit::record::PROBE_SERVER;
use crate::gate::policy::Source;
use crate::install::read::{Entry, Env, HostState, Machine};
use crate::install::report::{Finding, Output, Status};
use crate::settings::{self, Flags, LockFile, Merged};
use crate::slop::Target;

const NO_AUDIT_FILE: &str =
    "No audit file is set, so `slop-mcp-guard report` will have nothing to read.";
const SET_AUDIT_FILE: &str = "begin ~/.config/slop-mcp-guard/config.toml with the line \
    audit-file = \"~/.local/state/slop-mcp-guard/audit.jsonl\"";

/// Returns a problem if the entry's settings would stop the guard from starting, or would let the
/// probe's blind call through.
pub fn problem(env: &Env, state: &HostState, entry: &Entry) -> Option<Finding> {
    let problem = |text: &str| Finding::at_entry(entry, Status::Problem, text);
    let merged = match load(env, state, entry)? {
        Ok(merged) => merged,
        Err(error) => {
            let finding = problem("does not start here").with_fix("mend that file.");
            return Some(finding.with_details(&error.to_string()));
        }
    };
    let policy = merged.gate_settings().policy;
    let (key, source) = match policy.exemption(&Target::new(PROBE_SERVER, MADE_UP_TOOL)) {
        _ if merged.observe.value => ("observe".into(), merged.observe.source.as_ref()),
        glob => (format!("exempt \"{}\"", glob?.pattern.as_str()), Some(&glob?.source)),
    };
    let place = match source {
        Some(Source::File(path)) => env.paths.show(path),
        _ => "its options".into(),
    };
    let finding = problem(&format!("lets blind calls through, because of {key}"));
    Some(finding.with_fix(format!("take {key} out of {place}.")))
}

/// Adds notes on settings that are valid, but may surprise the user.
pub fn add_findings_on_settings(env: &Env, machine: &Machine, output: &mut Output) {
    for state in machine.chosen() {
        for entry in state.entries().filter(|entry| !state.is_turned_off(entry)) {
            let Some(Ok(merged)) = load(env, state, entry) else { continue };
            let mut note = |text: &str| {
                output.add(Some(state.host), [Finding::at(&entry.into(), Status::Note, text)]);
            };
            if !merged.ask.is_empty() && !state.host.servers.can_ask {
                let host = state.host.title;
                note(&format!("refuses the calls that ask matches, since {host} cannot ask you"));
            }
            if !merged.approve.is_empty() {
                note("has --approve, so the calls that it matches run unasked");
            }
            // A running guard writes these warnings to stderr, which most hosts hide.
            for warning in &merged.warnings {
                let finding = Finding::new(Status::Note, "The guard starts with a warning.");
                output.add(None, [finding.with_details(warning)]);
            }
            if merged.audit_file.value.is_none() {
                let finding = Finding::new(Status::Note, NO_AUDIT_FILE).with_fix(SET_AUDIT_FILE);
                output.add(None, [finding]);
            }
        }
    }
}

/// The settings that a wrapped entry starts with. This is `None` if the entry is not wrapped, or
/// its options do not parse.
fn load(env: &Env, state: &HostState, entry: &Entry) -> Option<Result<Merged, settings::Error>> {
    let words =
        entry.flags()?.to_args().into_iter().map(|word| entry.file.variables.expand(&word, env));
    let directory = state.other_project(entry).unwrap_or(&env.paths.working_directory);
    let flags = Flags::parse(&words.collect::<Vec<_>>()).ok()?;
    // An unreadable lock file stops the guard from starting, as a broken settings file does.
    Some(LockFile::find(directory).read().and_then(|_| settings::load(&flags, directory)))
}
