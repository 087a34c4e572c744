//! Identifies a program, regardless of the launcher, version or path that a command uses for it.

use std::path::PathBuf;

use super::arguments::says_mcp;
use super::names;
use crate::shell::launch::{Kind, Launch, program_name};
use crate::shell::trace::Invocation;
use crate::shell::word_list::WordList;

/// Names that many unrelated programs have.
const GENERIC_NAMES: WordList =
    WordList("app cli core index main mcp mcp-server run serve server start tools");

#[derive(Debug, PartialEq, Eq)]
pub enum Identity {
    /// A package, module or binary. `scope` is the `acme` of the npm package `@acme/notes`.
    Program {
        scope: Option<String>,
        name: String,
    },
    Image(String),
    /// The full path of a program's file. A `package.json` task has no file, so it gets a made-up
    /// path from its folder and name: `/app/start` for `npm start` in `/app`.
    File(PathBuf),
    /// A made-up path for a target of `make` or `just`: `/app/start` for `make start` in `/app`.
    MakeTarget(PathBuf),
}

impl Identity {
    pub fn of(invocation: &Invocation<'_>) -> Self {
        let launch = &invocation.launch;
        match installed_package(launch.name) {
            _ if launch.kind == Kind::Image => Self::image(launch.name),
            _ if launch.kind == Kind::MakeTarget => {
                Self::MakeTarget(invocation.resolve(launch.name))
            }
            Some(package) => Self::program(package),
            None if depends_on_folder(launch) => Self::File(invocation.resolve(launch.name)),
            None => Self::program(launch.name),
        }
    }

    fn program(name: &str) -> Self {
        let specifier = name.trim_start_matches("npm:").trim_start_matches("jsr:");
        let scope = specifier.strip_prefix('@').and_then(|scoped| scoped.split('/').next());
        let name = program_name(name).to_lowercase().replace(['_', '.'], "-");
        Self::Program { scope: scope.map(str::to_lowercase), name }
    }

    fn image(name: &str) -> Self {
        let name = name.split('@').next().unwrap_or(name);
        // The tag is dropped. A colon before a slash starts a port instead: `localhost:5000/notes`.
        let name = name
            .rsplit_once(':')
            .filter(|(_, tag)| !tag.contains('/'))
            .map_or(name, |(untagged, _)| untagged);
        Self::Image(name.trim_start_matches("docker.io/").trim_start_matches("library/").into())
    }

    /// Whether both are the same program. A scoped package matches the command that it installs:
    /// `@acme/notes` matches `notes`. That does not hold for a generic name, as in `@acme/cli`.
    pub fn is_same(&self, other: &Self) -> bool {
        match (self, other) {
            (
                Self::Program { scope, name },
                Self::Program { scope: other_scope, name: other_name },
            ) if scope.is_none() != other_scope.is_none() => {
                name == other_name && !GENERIC_NAMES.contains(name)
            }
            _ => self == other,
        }
    }

    /// Whether both are spellings of one product's command, as `acme`, `acme-cli` and `@acme/cli`
    /// are.
    pub fn is_same_product(&self, other: &Self) -> bool {
        self.product().is_some_and(|product| other.product() == Some(product))
    }

    fn product(&self) -> Option<&str> {
        let Self::Program { scope, name } = self else { return None };
        match name.as_str() {
            "cli" => scope.as_deref(),
            _ if GENERIC_NAMES.contains(name) => None,
            _ => Some(name.trim_end_matches("-cli").trim_end_matches("-tools")),
        }
    }
}

/// Whether the program is identified by where it is, and not by its name alone. That is true of a
/// script, a task, and a generic name such as `server`.
pub fn depends_on_folder(&Launch { kind, name, arguments, .. }: &Launch<'_>) -> bool {
    match kind {
        // `pnpm acme` can run a `package.json` task or an installed program. With the subcommand
        // `mcp`, as in `pnpm acme mcp`, it is probably a program. So the folder matters only if the
        // name is generic.
        Kind::Task if arguments.first().is_some_and(|word| says_mcp(word)) => {
            GENERIC_NAMES.contains(name)
        }
        Kind::Script => !names::is_deno_package(name),
        Kind::Task | Kind::MakeTarget | Kind::ShellScript | Kind::ServerScript => true,
        Kind::Package => {
            name.starts_with(['.', '/']) || name.ends_with(".jar") || names::is_script(name)
        }
        Kind::Command | Kind::Module => {
            names::is_script(name) || GENERIC_NAMES.contains(program_name(name))
        }
        Kind::Image | Kind::Code(_) | Kind::ShellInput(_) => false,
    }
}

/// The npm package whose entry file is at `path`: `node_modules/@acme/notes/dist/index.js` gives
/// `@acme/notes`. For a binary in `node_modules/.bin`, this is the binary's own name.
fn installed_package(path: &str) -> Option<&str> {
    let inside = path.rsplit_once("node_modules/")?.1;
    if let Some(binary) = inside.strip_prefix(".bin/") {
        return Some(binary);
    }
    let (end, _) = inside.match_indices('/').nth(usize::from(inside.starts_with('@')))?;
    names::is_entry_file(path).then(|| &inside[..end])
}
