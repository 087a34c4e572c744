//! Starts an entry's command as its host would, and makes a blind call to a tool that cannot exist.

use std::cmp::Reverse;
use std::env;
use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use itertools::Itertools;
use serde_json::{Value, json};

use crate::audit::record::PROBE_SERVER;
use crate::client::Client;
use crate::gate::REFUSAL_KEY;
use crate::install::hosts::{CommandForm, Scope};
use crate::install::read::{Access, Entry, Env, HostState, Paths};
use crate::os::paths::real;

const CALL_TIMEOUT: Duration = Duration::from_secs(60);
pub const MADE_UP_TOOL: &str = "made_up";
/// The shortest value that `without_secrets` hides. Hiding `1` or `true` would garble a message.
const MIN_SECRET_LENGTH: usize = 6;

/// Whether `doctor` may run the project's entries and files, as `--trust-project` allows.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trust {
    UserOnly,
    Project,
}

#[derive(PartialEq, Eq, Hash)]
pub struct Probe {
    words: Vec<String>,
    /// The variables that the entry sets.
    environment: Vec<(String, String)>,
    /// The folder in which the command starts. `None` means an empty temporary one, so that
    /// slop-mcp, npx and the guard read none of the project's files.
    folder: Option<PathBuf>,
    /// The variables that the command inherits from this process.
    inherited: Vec<(OsString, OsString)>,
}

/// The rule under which the blind call was refused, or `None` if it was let through. An error says
/// why the entry does not work.
pub type Outcome = Result<Option<String>, String>;

impl Probe {
    /// Works out how to start the entry. The error says why `doctor` must not start it.
    pub fn of(
        env: &Env,
        state: &HostState,
        entry: &Entry,
        trust: Trust,
    ) -> Result<Self, &'static str> {
        let (paths, expand) = (&env.paths, |text: &str| entry.file.variables.expand(text, env));
        let mut words: Vec<String> = entry.words.iter().map(|word| expand(word)).collect();
        if entry.form == CommandForm::Line && state.host.servers.form != CommandForm::Line {
            // The entry has a whole line as its command, such as `"npx slop-mcp --key K"`, but its
            // host does not split commands at spaces, and so finds no such program. To fail in the
            // same way, the probe runs a program literally named "npx …". The "…" replaces the
            // arguments, which may hold secrets that the error would show.
            words = vec![format!("{} …", words[0])];
        }
        let environment: Vec<_> =
            entry.environment.iter().map(|(name, value)| (name.clone(), expand(value))).collect();
        let directory = entry.node().text_at("cwd").map(|text| PathBuf::from(expand(text)));
        let texts = || words.iter().chain(environment.iter().map(|(_, value)| value));
        // A file that `install` never edits, such as the manifest of a host's extension, can use
        // variables that the guard does not know, like `${extensionPath}`.
        let has_unknown_variable =
            entry.file.access == Access::ReadOnly && texts().any(|text| text.contains("${"));
        if has_unknown_variable || texts().any(|text| entry.file.variables.needs_host(text)) {
            return Err("it holds a variable that only the host can fill in");
        }

        let other_project = state.other_project(entry);
        if trust == Trust::Project && other_project.is_none() {
            let folder = Some(paths.working_directory.join(directory.unwrap_or_default()));
            return Ok(Self { words, environment, folder, inherited: env.variables.clone() });
        }
        // Either `--trust-project` was not given, or the entry belongs to another project. So the
        // entry must not be started if it may run one of its project's files.
        let untrusted_folder = untrusted_folder(paths);
        let project = other_project.or(untrusted_folder);
        let base = other_project.unwrap_or(&paths.working_directory);
        // When a project enables a plugin, `install` copies the plugin's command into an entry (an
        // override) in the user's own file. The project chose that command, so it needs trust too.
        let is_projects_override =
            entry.project.is_some() && state.is_name_of_plugin_server(&entry.name);
        let is_from_project = entry.file.scope() == Scope::Project
            || is_projects_override
            || directory.as_ref().is_some_and(|directory| may_lead_into(project, directory))
            || texts()
                .flat_map(|text| pieces(text))
                .any(|piece| names_project_file(piece, project, base));
        if is_from_project {
            return Err(match other_project {
                Some(_) => "run doctor --trust-project in that project",
                None => "it runs what this project supplies; read it, then give --trust-project",
            });
        }
        Ok(Self {
            words,
            environment,
            folder: directory,
            inherited: environment_without(env, untrusted_folder),
        })
    }

    pub fn run(&self) -> Outcome {
        let reply = self.call().map_err(|error| self.without_secrets(error.to_string()))?;
        let refusals = [&reply["result"]["_meta"][REFUSAL_KEY], &reply["error"]["data"]];
        Ok(refusals.iter().find_map(|refusal| refusal["rule"].as_str()).map(String::from))
    }

    fn call(&self) -> Result<Value, Box<dyn Error>> {
        let empty = tempfile::tempdir()?;
        let folder = self.folder.as_deref().unwrap_or(empty.path());
        let own = self.environment.iter().map(|(name, value)| (name.into(), value.into()));
        let environment: Vec<_> = self.inherited.iter().cloned().chain(own).collect();
        let search_path = environment.iter().rfind(|(name, _)| name.eq_ignore_ascii_case("PATH"));
        // The program is looked up here, because on Windows `Command` would not find a `.cmd` file.
        let found = which::which_in(&self.words[0], search_path.map(|(_, value)| value), folder);
        let mut command = Command::new(found.unwrap_or_else(|_| self.words[0].clone().into()));
        command.args(&self.words[1..]).env_clear().envs(environment).current_dir(folder);
        let arguments =
            json!({"mcp_name": PROBE_SERVER, "tool_name": MADE_UP_TOOL, "parameters": {}});
        let mut client = Client::start(command)?;
        Ok(client.call("execute_tool", arguments, CALL_TIMEOUT)?)
    }

    /// Hides the values of the entry's flags and environment variables, and its URLs, in
    /// `message`, since a failing command may have printed them.
    fn without_secrets(&self, mut message: String) -> String {
        let words: Vec<&str> = self.words.iter().map(String::as_str).collect();
        // One word can hold a whole shell line, as after `sh -c`, so its parts are searched too.
        let parts: Vec<&str> = words.iter().flat_map(|word| word.split_whitespace()).collect();
        let flags = words.iter().filter(|word| word.starts_with('-'));
        let assigned = flags.chain(&parts).filter_map(|word| Some(word.split_once('=')?.1));
        // Most short flags are left out, since a program's name often follows one, as in `npx -y`.
        let may_precede_secret =
            |word: &str| (word.starts_with("--") && word != "--") || matches!(word, "-H" | "-k");
        let after_flags = (words.windows(2).chain(parts.windows(2)))
            .filter_map(|pair| may_precede_secret(pair[0]).then_some(pair[1]))
            // A full path, as in `--config /a/b`, stays visible, because it explains most failures.
            .filter(|value| !Path::new(value).is_absolute());
        let values = assigned.chain(after_flags).flat_map(str::split_whitespace);
        let addresses = parts.iter().copied().filter(|part| part.contains("://"));
        let variables = self.environment.iter().map(|(_, value)| value.as_str());
        let secrets = values.chain(variables).chain(addresses);
        // The longest goes first, since a URL is no longer found once a value inside it is hidden.
        for secret in secrets.sorted_by_key(|secret| Reverse(secret.len())) {
            let secret = secret.trim_matches(['"', '\'']);
            if secret.len() >= MIN_SECRET_LENGTH {
                message = message.replace(secret, "…");
            }
        }
        message
    }
}

/// The folder whose files must not run without trust. That is normally the project's root.
///
/// If the project's root is `~` or above it, as with a dotfiles repository, the user's own programs
/// would be untrusted too. Then this is the outermost folder that holds the working directory but
/// not `~`: `~/src` when working in `~/src/app`, and `None` when working in `~`.
fn untrusted_folder(paths: &Paths) -> Option<&Path> {
    let holds_home = |folder: &Path| paths.real_home.starts_with(real(folder));
    paths.project_folders().into_iter().find(|folder| !holds_home(folder))
}

/// The parts of `text` that could be paths: the whole, and each part of a shell line or a `PATH`.
fn pieces(text: &str) -> impl Iterator<Item = &str> {
    let is_separator = |c: char| " \t\"'=;".contains(c) || (c == ':' && cfg!(unix));
    [text].into_iter().chain(text.split(is_separator)).filter(|piece| !piece.is_empty())
}

/// Whether the piece is a full path into `project`, begins with `./`, or names a file in `base`. A
/// plain word such as `serve` is not taken for a file's name.
fn names_project_file(piece: &str, project: Option<&Path>, base: &Path) -> bool {
    let path = Path::new(piece);
    if path.is_absolute() {
        return may_lead_into(project, path);
    }
    piece.starts_with("./") || (piece.contains(['/', '\\', '.']) && base.join(path).exists())
}

/// Whether a path may lead into `project`. Any relative path may, since its base is not known.
fn may_lead_into(project: Option<&Path>, path: &Path) -> bool {
    path.is_relative()
        || project.is_some_and(|project| {
            path.starts_with(project) || real(path).starts_with(real(project))
        })
}

/// This process's variables, without anything that leads into `project`. From `PATH`, the relative
/// folders and the folders inside `project` are removed, such as the `node_modules/.bin` that npx
/// adds. Any other variable is dropped whole if it holds a full path into `project`.
fn environment_without(env: &Env, project: Option<&Path>) -> Vec<(OsString, OsString)> {
    let without_project = |(name, value): (OsString, OsString)| {
        if name.eq_ignore_ascii_case("PATH") {
            let folders = env::split_paths(&value).filter(|folder| !may_lead_into(project, folder));
            return Some((name, env::join_paths(folders).ok()?));
        }
        let is_in_project = |path: &Path| path.is_absolute() && may_lead_into(project, path);
        let names_project = pieces(&value.to_string_lossy()).map(Path::new).any(is_in_project);
        (!names_project).then_some((name, value))
    };
    env.variables.iter().cloned().filter_map(without_project).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_failing_command_may_print_its_arguments_without_showing_a_secret() {
        for (words, shown) in [
            (["run", "--header", "Authorization: Bearer made-up"], "run --header … … …"),
            (["run", "-u", "https://me:made-up@example.com/?token=abcdef"], "run -u …"),
            (["run", "-H", "Authorization: Bearer made-up"], "run -H … … …"),
            (["run", "--header=X-Key: Bearer made-up", "serve"], "run --header=… … … serve"),
            (["npx", "-y", "@standardbeagle/slop-mcp"], "npx -y @standardbeagle/slop-mcp"),
            (["sh", "-ec", "launcher -k made-up"], "sh -ec launcher -k …"),
            (["run", "--user", "slop-mcp:made-up"], "run --user …"),
            (["sh", "-c", "run --key made-up serve"], "sh -c run --key … serve"),
        ] {
            let words = words.map(String::from).to_vec();
            let message = words.join(" ");
            let probe = Probe { words, environment: vec![], folder: None, inherited: vec![] };
            assert_eq!(probe.without_secrets(message), shown);
        }
    }
}
