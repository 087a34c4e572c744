//! Starts an entry's command as its host would, and makes a blind call to a tool that cannot exist.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use super::entry::{Entry, Form};
use super::host::{Scope, Shape};
use super::paths::real;
use super::program;
use super::setup::Setup;
use super::source::Access;
use super::stand_ins;
use crate::client::{Client, ClientError};
use crate::gate::REFUSAL_KEY;

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
const MADE_UP_SERVER: &str = "slop-mcp-guard-doctor";
/// A shorter value is no secret, and hiding it would garble messages.
const MIN_SECRET_LENGTH: usize = 6;

/// Whether `doctor` may run what the project supplies.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    UserOnly,
    Project,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Probe {
    words: Vec<String>,
    environment: Vec<(String, String)>,
    place: Place,
}

#[derive(PartialEq, Eq, Hash)]
enum Place {
    Folder(PathBuf),
    /// In an empty folder, and with no variable that leads into this project. slop-mcp, npx and
    /// the guard all read files from where they start.
    AwayFrom(Option<PathBuf>),
}

/// Why an entry is not started.
pub enum Untried {
    NeedsTrust,
    OtherProject,
    NeedsHost,
}

pub enum Outcome {
    /// The call was refused under this rule.
    Refused(String),
    Forwarded,
    Broken(String),
}

impl Probe {
    pub fn of(setup: &Setup<'_>, entry: &Entry, trust: Trust) -> Result<Self, Untried> {
        let (reader, paths) = (setup.reader(&entry.source), &setup.context.paths);
        let mut words = reader.expand_all(&entry.words);
        if entry.form == Form::Line && setup.host.servers.shape != Shape::LineAndArguments {
            // This host would take the whole line for a program's name.
            words = vec![format!("{} …", words[0])];
        }
        let environment: Vec<(String, String)> = entry
            .environment
            .iter()
            .map(|(name, value)| (name.clone(), reader.expand(value)))
            .collect();
        let directory =
            entry.directory.as_ref().map(|directory| PathBuf::from(reader.expand(directory)));
        let texts = || words.iter().chain(environment.iter().map(|(_, value)| value));
        let is_extension =
            entry.source.access == Access::ReadOnly && texts().any(|text| text.contains("${"));
        if is_extension || texts().any(|text| entry.source.variables.needs_host(text)) {
            return Err(Untried::NeedsHost);
        }

        let is_here = entry.project.as_ref().is_none_or(|project| setup.is_this_project(project));
        if trust == Trust::Project && is_here {
            let folder = paths.working_directory.join(directory.unwrap_or_default());
            return Ok(Self { words, environment, place: Place::Folder(folder) });
        }
        let project = if is_here {
            paths.untrusted_folder()
        } else {
            entry.project.as_deref().map(Path::new)
        };
        let base = if is_here { &paths.working_directory } else { project.unwrap_or(&paths.home) };
        let is_from_project = entry.source.scope() == Scope::Project
            || (entry.project.is_some() && stand_ins::is_stand_in(setup, &entry.name))
            || directory.as_ref().is_some_and(|directory| leads_into(project, directory))
            || texts()
                .flat_map(|text| pieces(text))
                .any(|piece| names_project_file(piece, project, base));
        if is_from_project {
            return Err(if is_here { Untried::NeedsTrust } else { Untried::OtherProject });
        }
        let away = Place::AwayFrom(paths.untrusted_folder().map(Into::into));
        Ok(Self { words, environment, place: directory.map_or(away, Place::Folder) })
    }

    pub fn is_away(&self) -> bool {
        matches!(self.place, Place::AwayFrom(_))
    }

    pub fn run(&self) -> Outcome {
        let empty = match tempfile::tempdir() {
            Ok(empty) => empty,
            Err(error) => {
                return Outcome::Broken(format!("there is no folder to start it in: {error}"));
            }
        };
        let reply = match self.call(empty.path()) {
            Ok(reply) => reply,
            Err(error) => return Outcome::Broken(self.without_secrets(error.to_string())),
        };
        let refusals = [&reply["result"]["_meta"][REFUSAL_KEY], &reply["error"]["data"]];
        let rule = refusals.iter().find_map(|refusal| refusal["rule"].as_str());
        rule.map_or(Outcome::Forwarded, |rule| Outcome::Refused(rule.into()))
    }

    fn call(&self, empty: &Path) -> Result<serde_json::Value, ClientError> {
        let (folder, mut environment): (&Path, Vec<(OsString, OsString)>) = match &self.place {
            Place::Folder(folder) => (folder, env::vars_os().collect()),
            Place::AwayFrom(project) => (empty, environment_without(project.as_deref())),
        };
        environment
            .extend(self.environment.iter().map(|(name, value)| (name.into(), value.into())));
        let search_path = environment.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        // Windows would not find a `.cmd` file by itself.
        let found = program::find(
            &self.words[0],
            search_path.and_then(|(_, value)| value.to_str()),
            folder,
        );
        let mut command = Command::new(found.unwrap_or_else(|| self.words[0].clone().into()));
        command.args(&self.words[1..]).env_clear().envs(environment).current_dir(folder);
        let arguments =
            json!({"mcp_name": MADE_UP_SERVER, "tool_name": "made_up", "parameters": {}});
        Client::start(command)?.call("execute_tool", arguments, CALL_TIMEOUT)
    }

    /// A command that fails may repeat what it was given. Programs' paths stay, to explain the fault.
    fn without_secrets(&self, mut message: String) -> String {
        let pieces: Vec<&str> =
            self.words.iter().flat_map(|word| word.split_whitespace()).collect();
        let assigned = pieces.iter().filter_map(|piece| Some(piece.split_once('=')?.1));
        let after_flags =
            pieces.windows(2).filter(|pair| pair[0].starts_with("--") && pair[0] != "--");
        let after_flags =
            after_flags.map(|pair| pair[1]).filter(|value| !Path::new(value).is_absolute());
        let addresses = pieces.iter().copied().filter(|piece| piece.contains("://"));
        let variables = self.environment.iter().map(|(_, value)| value.as_str()).chain(addresses);
        for secret in assigned
            .chain(after_flags)
            .chain(variables)
            .map(|value| value.trim_matches(['"', '\'']))
        {
            if secret.len() >= MIN_SECRET_LENGTH {
                message = message.replace(secret, "…");
            }
        }
        message
    }
}

/// The parts of a word or a variable that could be paths, also inside a shell line or a `PATH`.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| " \t\"'=;".contains(c) || (c == ':' && cfg!(unix));
    [text].into_iter().chain(text.split(is_separator)).filter(|piece| !piece.is_empty())
}

/// Whether the piece is a path into `project`, or a relative one that means something in `base`.
fn names_project_file(piece: &str, project: Option<&Path>, base: &Path) -> bool {
    let path = Path::new(piece);
    if path.is_absolute() {
        return leads_into(project, path);
    }
    piece.starts_with("./") || (piece.contains(['/', '\\', '.']) && base.join(path).exists())
}

fn leads_into(project: Option<&Path>, path: &Path) -> bool {
    path.is_relative()
        || project.is_some_and(|project| {
            path.starts_with(project) || real(path).starts_with(real(project))
        })
}

/// This process's variables, less what leads into `project`. npx puts a project's programs on `PATH`.
fn environment_without(project: Option<&Path>) -> Vec<(OsString, OsString)> {
    let without_project = |(name, value): (OsString, OsString)| {
        if name.eq_ignore_ascii_case("PATH") {
            let folders = env::split_paths(&value).filter(|folder| !leads_into(project, folder));
            return Some((name, env::join_paths(folders).ok()?));
        }
        let path = Path::new(&value);
        (path.is_relative() || !leads_into(project, path)).then_some((name, value))
    };
    env::vars_os().filter_map(without_project).collect()
}
