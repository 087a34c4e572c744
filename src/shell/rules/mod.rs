//! Whether a launch starts an MCP server.

pub mod names;

use std::path::{Path, PathBuf};
use std::str::FromStr;

use globset::{Glob, GlobMatcher};

use crate::shell::launch::Launch;
use crate::shell::launch::launchers::{
    CHORE_FLAGS, CHORES, MCP_SUBCOMMANDS, Runs, SERVING_FORMS, SERVING_WORDS, SLOP_MCP, has,
};

/// What is known besides the command's text.
#[derive(Default)]
pub struct Surroundings {
    pub directory: Option<PathBuf>,
    pub exempt: Vec<Exemption>,
}

/// A glob for a server that its developer may run.
#[derive(Clone)]
pub struct Exemption(GlobMatcher);

impl FromStr for Exemption {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let glob =
            Glob::new(text).map_err(|error| format!("not a valid glob: {}", error.kind()))?;
        Ok(Self(glob.compile_matcher()))
    }
}

impl Surroundings {
    /// `input` is what is known of the text that the program is fed.
    pub fn forbids(&self, launch: &Launch<'_>, input: &str) -> bool {
        self.serves(launch, is_mcp_request(input)) && !self.exempts(launch)
    }

    fn exempts(&self, &Launch { kind, name, .. }: &Launch<'_>) -> bool {
        let is_path = names::is_script(name)
            || name.starts_with('.')
            || (kind == Runs::Command && name.contains('/'));
        let path: Option<PathBuf> = self
            .directory
            .as_ref()
            .filter(|_| is_path)
            .map(|it| it.join(name).components().collect());
        let spellings = [Path::new(name), Path::new(names::program(name))];
        let mut spellings = spellings.into_iter().chain(path.as_deref());
        spellings.any(|name| self.exempt.iter().any(|glob| glob.0.is_match(name)))
    }

    fn serves(&self, launch: &Launch<'_>, fed_request: bool) -> bool {
        let (program, arguments) = (names::program(launch.name), launch.arguments);
        if arguments.iter().any(|word| has(CHORE_FLAGS, word)) {
            return false;
        }
        // `@playwright/mcp` is not the `mcp` command.
        let is_scoped_mcp = program == "mcp" && launch.name.starts_with('@');
        if let Some((_, forms)) = SERVING_FORMS.iter().find(|(it, _)| has(it, program))
            && !is_scoped_mcp
        {
            return forms.iter().any(|form| has_form(arguments, form));
        }
        if names::is_server(launch.kind, launch.name) {
            let rest = after_mcp_subcommand(arguments).unwrap_or(arguments);
            return !is_chore(rest);
        }
        if names::is_everyday(program) {
            return false;
        }
        match after_mcp_subcommand(arguments) {
            Some(rest) => {
                !is_chore(rest) && (fed_request || self.is_subcommand(launch, &arguments[0], rest))
            }
            None => fed_request && may_serve(launch),
        }
    }

    /// For a program that is not known, `mcp` may as well be a folder or a word to search for.
    fn is_subcommand(&self, launch: &Launch<'_>, word: &str, rest: &[String]) -> bool {
        if is_bare_script(launch) {
            return false;
        }
        let says_serve = rest.first().is_some_and(|it| has(SERVING_WORDS, it))
            || rest.iter().any(|it| it.ends_with("stdio"));
        let is_path = || self.directory.as_ref().is_some_and(|it| it.join(word).exists());
        // A host's config names a server by a package or a full path. The shell's own tools have
        // neither, nor a name of several words.
        let Launch { kind, name, .. } = *launch;
        let as_in_a_config = match name.as_bytes() {
            [b'.', ..] => false,
            _ if names::is_script(name) || names::is_system_tool(name) => false,
            [b'/' | b'~', ..] => true,
            _ => kind == Runs::Package || (kind == Runs::Command && name.contains('-')),
        };
        let has_no_operand = rest.first().is_none_or(|it| it.starts_with('-'));
        says_serve || (as_in_a_config && has_no_operand && !is_path())
    }
}

/// Whether this starts slop-mcp as a server.
pub fn is_slop_mcp(launch: &Launch<'_>) -> bool {
    let is_its_name = |name: &str| has(SLOP_MCP, name.trim_end_matches(".js"));
    let is_its_file =
        launch.kind == Runs::Script && launch.name.rsplit(['/', '\\']).take(2).any(is_its_name);
    (is_its_file || is_its_name(&names::program(launch.name).replace('_', "-")))
        && (has_form(launch.arguments, "serve") || has_form(launch.arguments, ""))
}

fn has_form(arguments: &[String], form: &str) -> bool {
    if form.is_empty() {
        return arguments.first().is_none_or(|it| it.starts_with('-'));
    }
    let split = arguments.split_at_checked(form.split(' ').count());
    split.is_some_and(|(start, rest)| start.join(" ") == form && !is_chore(rest))
}

fn after_mcp_subcommand(arguments: &[String]) -> Option<&[String]> {
    arguments.split_first().filter(|(first, _)| has(MCP_SUBCOMMANDS, first)).map(|(_, rest)| rest)
}

/// `cargo run -p name` leaves a `--` before the program's own arguments.
fn is_chore(arguments: &[String]) -> bool {
    let is_word = |word: &str| !word.contains(['.', '/']);
    arguments.iter().find(|it| *it != "--").is_some_and(|it| is_word(it) && has(CHORES, it))
}

/// `bun test` and `bun run lint` name a subcommand or a package's script.
fn is_bare_script(launch: &Launch<'_>) -> bool {
    launch.kind == Runs::Script && !launch.name.contains(['.', '/', ':'])
}

/// Whether a program that is fed an MCP request would answer it, and not merely process it.
fn may_serve(launch: &Launch<'_>) -> bool {
    let Launch { kind, name, arguments } = *launch;
    let is_general_tool = (kind == Runs::Command && !name.contains(['/', '.']))
        || names::is_system_tool(name)
        || names::is_shell_script(name)
        || is_bare_script(launch);
    let says_serve = |word: &String| has(SERVING_WORDS, word) || has(MCP_SUBCOMMANDS, word);
    let is_likely = !is_general_tool
        || names::program(name).contains("server")
        || arguments.iter().any(says_serve);
    is_likely && !names::is_helper(name) && !is_chore(arguments)
}

/// A language server's `initialize` has no `protocolVersion`.
fn is_mcp_request(text: &str) -> bool {
    const METHODS: [&str; 6] = [
        "tools/call",
        "tools/list",
        "resources/list",
        "resources/read",
        "prompts/",
        "protocolVersion",
    ];
    text.contains("method") && METHODS.iter().any(|method| text.contains(method))
}
