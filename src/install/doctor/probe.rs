//! Starts an entry's command as its host would, and makes a blind call to a tool that cannot exist.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::json;

use crate::audit::record::PROBE_SERVER;
use crate::client::{Client, ClientError};
use crate::gate::REFUSAL_KEY;
use crate::install::hosts::{Form, Scope};
use crate::install::read::{Access, Entry, Env, HostState, real};

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
pub const MADE_UP_TOOL: &str = "made_up";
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

pub enum Outcome {
    /// The call was refused under this rule.
    Refused(String),
    Forwarded,
    Broken(String),
}

impl Probe {
    /// The error says why the entry is not started.
    pub fn of(
        env: &Env,
        state: &HostState,
        entry: &Entry,
        trust: Trust,
    ) -> Result<Self, &'static str> {
        let (paths, expand) = (&env.paths, |text: &str| entry.file.variables.expand(text, env));
        let mut words: Vec<String> = entry.words.iter().map(|word| expand(word)).collect();
        if entry.form == Form::Line && state.host.servers.form != Form::Line {
            // This host would take the whole line for a program's name.
            words = vec![format!("{} …", words[0])];
        }
        let environment: Vec<_> =
            entry.environment.iter().map(|(name, value)| (name.clone(), expand(value))).collect();
        let directory = entry.node().text_at("cwd").map(|text| PathBuf::from(expand(text)));
        let texts = || words.iter().chain(environment.iter().map(|(_, value)| value));
        let is_extension =
            entry.file.access == Access::ReadOnly && texts().any(|text| text.contains("${"));
        if is_extension || texts().any(|text| entry.file.variables.needs_host(text)) {
            return Err("it holds a variable that only the host can fill in");
        }

        let other_project =
            entry.project.as_deref().filter(|_| !state.is_here(entry)).map(Path::new);
        if trust == Trust::Project && other_project.is_none() {
            let folder = paths.working_directory.join(directory.unwrap_or_default());
            return Ok(Self { words, environment, place: Place::Folder(folder) });
        }
        // This is the outermost folder whose files may be someone else's. The home never is.
        let untrusted = paths
            .project_folders()
            .into_iter()
            .find(|folder| !paths.real_home.starts_with(real(folder)));
        let (project, base) =
            (other_project.or(untrusted), other_project.unwrap_or(&paths.working_directory));
        let is_from_project = entry.file.scope() == Scope::Project
            || (entry.project.is_some() && state.is_plugins_name(&entry.name))
            || directory.as_ref().is_some_and(|directory| leads_into(project, directory))
            || texts()
                .flat_map(|text| pieces(text))
                .any(|piece| names_project_file(piece, project, base));
        match other_project {
            Some(_) if is_from_project => Err("run doctor --trust-project in that project"),
            None if is_from_project => {
                Err("it runs what this project supplies; read it, then give --trust-project")
            }
            _ => {
                let away = Place::AwayFrom(untrusted.map(Into::into));
                Ok(Self { words, environment, place: directory.map_or(away, Place::Folder) })
            }
        }
    }

    pub fn is_away(&self) -> bool {
        matches!(self.place, Place::AwayFrom(_))
    }

    pub fn run(&self, env: &Env) -> Outcome {
        let reply = match tempfile::tempdir().map(|empty| self.call(env, empty.path())) {
            Err(error) => {
                return Outcome::Broken(format!("there is no folder to start it in: {error}"));
            }
            Ok(Ok(reply)) => reply,
            Ok(Err(error)) => return Outcome::Broken(self.without_secrets(error.to_string())),
        };
        let refusals = [&reply["result"]["_meta"][REFUSAL_KEY], &reply["error"]["data"]];
        let rule = refusals.iter().find_map(|refusal| refusal["rule"].as_str());
        rule.map_or(Outcome::Forwarded, |rule| Outcome::Refused(rule.into()))
    }

    fn call(&self, env: &Env, empty: &Path) -> Result<serde_json::Value, ClientError> {
        let (folder, mut environment): (&Path, Vec<(OsString, OsString)>) = match &self.place {
            Place::Folder(folder) => (folder, env.variables.clone()),
            Place::AwayFrom(project) => (empty, environment_without(env, project.as_deref())),
        };
        environment
            .extend(self.environment.iter().map(|(name, value)| (name.into(), value.into())));
        let search_path = environment.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        // Windows would not find a `.cmd` file by itself.
        let found = which::which_in(&self.words[0], search_path.map(|(_, value)| value), folder);
        let mut command = Command::new(found.unwrap_or_else(|_| self.words[0].clone().into()));
        command.args(&self.words[1..]).env_clear().envs(environment).current_dir(folder);
        let arguments =
            json!({"mcp_name": PROBE_SERVER, "tool_name": MADE_UP_TOOL, "parameters": {}});
        Client::start(command)?.call("execute_tool", arguments, CALL_TIMEOUT)
    }

    /// A command that fails may repeat what it was given. Programs' paths stay, to explain why.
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
fn environment_without(env: &Env, project: Option<&Path>) -> Vec<(OsString, OsString)> {
    let without_project = |(name, value): (OsString, OsString)| {
        if name.eq_ignore_ascii_case("PATH") {
            let folders = env::split_paths(&value).filter(|folder| !leads_into(project, folder));
            return Some((name, env::join_paths(folders).ok()?));
        }
        let path = Path::new(&value);
        (path.is_relative() || !leads_into(project, path)).then_some((name, value))
    };
    env.variables.iter().cloned().filter_map(without_project).collect()
}
