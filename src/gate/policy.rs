//! Matches tools and meta-tools' actions against the user's globs.
//!
//! An action is written like a tool: `manage_mcps/register`. The methods of [`Policy`] return the
//! glob that matched, so that a refusal can tell the user which line to change.

use std::fmt;
use std::path::PathBuf;
use std::str::FromStr;
use std::sync::OnceLock;

use globset::{GlobBuilder, GlobMatcher};
use serde_with::{DeserializeFromStr, SerializeDisplay};

use crate::slop::Target;
use crate::slop::call::only_reads;

/// The meta-tools that a glob can name, each with its state-changing actions in slop-mcp 0.15.0.
pub const META_TOOLS: [(&str, &[&str]); 3] = [
    ("manage_mcps", &["register", "unregister", "reconnect"]),
    ("auth_mcp", &["login", "logout"]),
    (
        "customize_tools",
        &["set_override", "remove_override", "define_custom", "remove_custom", "import"],
    ),
];

/// Globs are limited in size, because globset panics if a glob's regular expression is too large or
/// nested too deeply.
const MAX_GLOB_BYTES: usize = 4096;
const MAX_GLOB_GROUPS: usize = 32;

#[derive(Clone, Debug, Default)]
pub struct Policy {
    pub deny: Vec<Glob>,
    /// The globs of all `allow` lists, one list after another. The flags and each settings file can
    /// have a list, and a tool has to match a glob in every list.
    pub allow: Vec<Glob>,
    pub ask: Vec<Glob>,
    pub approve: Vec<Glob>,
    pub exempt: Vec<Glob>,
    pub unchecked: Vec<Glob>,
}

/// One entry of a policy list: a pattern, and where the user wrote it.
#[derive(Clone, Debug)]
pub struct Glob {
    pub pattern: ToolPattern,
    pub source: Source,
    /// A number that all globs of one list share. `source` alone cannot tell lists apart: when a
    /// project's `allow` is edited, its old and its new list both stay in force until a restart.
    pub list: usize,
}

#[derive(Clone, Debug, PartialEq, Eq, SerializeDisplay)]
pub enum Source {
    Flag,
    File(PathBuf),
}

/// A glob such as `files/write_*`. It is matched against the whole of `SERVER/TOOL`, because either
/// name can hold a slash itself.
#[derive(Clone, Debug, DeserializeFromStr, SerializeDisplay)]
pub struct ToolPattern {
    glob: globset::Glob,
    /// The compiled glob. It is built on first use, since the shell hook loads the settings but
    /// never matches these globs.
    matcher: OnceLock<GlobMatcher>,
    /// The same pattern in lower case, if it has capitals.
    lowercase: Option<Box<ToolPattern>>,
}

#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    #[error("expected SERVER/TOOL, such as files/write_* or '*/delete_*'")]
    NotServerAndTool,
    #[error("a glob has at most {MAX_GLOB_BYTES} bytes and {MAX_GLOB_GROUPS} groups in braces")]
    TooLarge,
    #[error("not a valid glob: {}", .0.kind())]
    Syntax(#[from] globset::Error),
}

/// Why a tool may not run.
#[derive(Clone, Copy, Debug)]
pub enum Denial<'p> {
    /// This glob of `deny` matches the tool.
    Matches(&'p Glob),
    /// No glob of this `allow` list matches the tool. The list is never empty.
    NotAllowedBy(&'p [Glob]),
}

impl Policy {
    /// Every list, with its key in the settings.
    pub fn lists(&self) -> Vec<(&'static str, &[Glob])> {
        let Self { deny, allow, ask, approve, exempt, unchecked } = self;
        vec![
            ("deny", deny),
            ("allow", allow),
            ("ask", ask),
            ("approve", approve),
            ("exempt", exempt),
            ("unchecked", unchecked),
        ]
    }

    pub fn denial(&self, target: &Target) -> Option<Denial<'_>> {
        if let Some(glob) = first_match_in_any_case(&self.deny, target) {
            return Some(Denial::Matches(glob));
        }
        let mut lists = self.allow.chunk_by(|one, next| one.list == next.list);
        lists.find(|list| first_match(list, target).is_none()).map(Denial::NotAllowedBy)
    }

    /// The `ask` glob that matches `target`. Callers check `denial` first, since a denial overrules
    /// `ask`.
    pub fn ask_glob(&self, target: &Target) -> Option<&Glob> {
        first_match_in_any_case(&self.ask, target)
    }

    /// The `--approve` glob that matches a tool or an action. That flag answers `ask` with yes in
    /// advance, for jobs that have no user to answer.
    pub fn approval(&self, target: &Target) -> Option<&Glob> {
        let covers = |glob: &&Glob| {
            let is_tool = !is_meta_tool(&target.server);
            (is_tool || glob.pattern.matches_action(target)) && glob.pattern.matches(target)
        };
        self.approve.iter().find(covers)
    }

    /// The glob that lets `target` run without discovery.
    pub fn exemption(&self, target: &Target) -> Option<&Glob> {
        first_match(&self.exempt, target)
    }

    /// The glob that turns the parameter check off for `target`.
    pub fn unchecked_by(&self, target: &Target) -> Option<&Glob> {
        first_match(&self.unchecked, target)
    }

    /// Why a meta-tool's action may not run. Only `deny` applies to actions, and `allow` does not.
    pub fn action_denial(&self, action: &Target) -> Option<Denial<'_>> {
        self.deny.iter().find(|glob| glob.pattern.matches_action(action)).map(Denial::Matches)
    }

    pub fn action_ask_glob(&self, action: &Target) -> Option<&Glob> {
        self.ask.iter().find(|glob| glob.pattern.matches_action(action))
    }

    /// Whether policy could deny any tool, or ask about one. Globs that match only actions do not
    /// count.
    pub fn restricts_tools(&self) -> bool {
        !self.allow.is_empty()
            || self.deny.iter().chain(&self.ask).any(|glob| !glob.pattern.names_only_actions())
    }
}

fn first_match<'p>(globs: &'p [Glob], target: &Target) -> Option<&'p Glob> {
    globs.iter().find(|glob| glob.pattern.matches(target))
}

fn first_match_in_any_case<'p>(globs: &'p [Glob], target: &Target) -> Option<&'p Glob> {
    globs.iter().find(|glob| glob.pattern.matches_in_any_case(target))
}

pub fn is_meta_tool(name: &str) -> bool {
    META_TOOLS.iter().any(|(meta_tool, _)| *meta_tool == name)
}

pub fn check_glob_size(text: &str) -> Result<(), PatternError> {
    if text.len() > MAX_GLOB_BYTES || text.matches('{').count() > MAX_GLOB_GROUPS {
        return Err(PatternError::TooLarge);
    }
    Ok(())
}

impl Source {
    /// Names a glob and its source for a message, as in `--deny db/*`. `key` is the setting's name.
    /// If `pattern` is `None`, the text says that no glob matched, as in `no --allow matches it`.
    pub fn describe(&self, key: &str, pattern: Option<&ToolPattern>) -> String {
        match (self, pattern) {
            (Self::Flag, Some(pattern)) => format!("--{key} {pattern}"),
            (Self::Flag, None) => format!("no --{key} matches it"),
            (Self::File(_), Some(pattern)) => format!("{key} \"{pattern}\" in {self}"),
            (Self::File(_), None) => format!("no {key} in {self} matches it"),
        }
    }
}

impl Glob {
    pub fn from_flag(pattern: ToolPattern) -> Self {
        Self { pattern, source: Source::Flag, list: 0 }
    }
}

impl ToolPattern {
    pub fn as_str(&self) -> &str {
        self.glob.glob()
    }

    pub fn matches(&self, target: &Target) -> bool {
        let matcher = self.matcher.get_or_init(|| self.glob.compile_matcher());
        let matches =
            |Target { server, tool }: &Target| matcher.is_match(format!("{server}/{tool}"));
        target.aliases().iter().any(matches)
    }

    /// Matches case-insensitively, so that a wrong capital in `deny` or `ask` does not leave a tool
    /// unprotected. The lists that permit something, such as `allow`, use `matches` instead.
    pub fn matches_in_any_case(&self, target: &Target) -> bool {
        let Target { server, tool } = target;
        let has_capitals =
            self.lowercase.is_some() || server.chars().chain(tool.chars()).any(char::is_uppercase);
        let lowercase_target = || Target::new(&server.to_lowercase(), &tool.to_lowercase());
        self.matches(target) || (has_capitals && self.in_lowercase().matches(&lowercase_target()))
    }

    fn in_lowercase(&self) -> &Self {
        self.lowercase.as_deref().unwrap_or(self)
    }

    /// Whether the pattern covers an action. The pattern has to spell out the meta-tool's name, so
    /// that `*/*` does not block `reconnect`. A read-only action, such as `list`, never matches,
    /// because the agent needs it for discovery.
    pub fn matches_action(&self, action: &Target) -> bool {
        is_meta_tool(&action.server)
            && self.in_lowercase().as_str().contains(&action.server)
            && !only_reads(&action.tool)
            && self.matches_in_any_case(action)
    }

    /// Whether the pattern can match only actions, like `manage_mcps/*` or
    /// `{manage_mcps,auth_mcp}/*`.
    fn names_only_actions(&self) -> bool {
        let servers = self.in_lowercase().as_str().split('/').next().unwrap_or_default();
        match servers.strip_prefix('{').and_then(|group| group.strip_suffix('}')) {
            Some(alternatives) => alternatives.split(',').all(is_meta_tool),
            None => is_meta_tool(servers),
        }
    }
}

impl FromStr for ToolPattern {
    type Err = PatternError;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        // Trimming comes after this check, which would otherwise reject `"db/ "` for ending in a
        // slash. Such a glob matches nothing, but version 0.2.0 accepted it, so it must still load.
        if !text.contains('/') || text.starts_with('/') || text.ends_with('/') {
            return Err(PatternError::NotServerAndTool);
        }
        let text = text.trim();
        check_glob_size(text)?;
        let glob = GlobBuilder::new(text).backslash_escape(true).build()?;
        let lowercase = Some(text.to_lowercase()).filter(|lowercase| lowercase != text);
        // Lowering the case can make a pattern invalid, as `[Z-a]` becomes `[z-a]`. Such a pattern
        // gets no lower-case form, and is matched only as it was written.
        let lowercase = lowercase.and_then(|text| text.parse().ok()).map(Box::new);
        Ok(Self { glob, matcher: OnceLock::new(), lowercase })
    }
}

impl PartialEq for ToolPattern {
    fn eq(&self, other: &Self) -> bool {
        self.glob == other.glob
    }
}

impl Eq for ToolPattern {}

impl fmt::Display for ToolPattern {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_str().fmt(out)
    }
}

impl fmt::Display for Source {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Flag => out.write_str("flag"),
            Self::File(path) => path.display().fmt(out),
        }
    }
}

impl<'p> Denial<'p> {
    pub fn glob(self) -> Option<&'p Glob> {
        if let Self::Matches(glob) = self { Some(glob) } else { None }
    }
}

impl fmt::Display for Denial<'_> {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Matches(glob) => glob.source.describe("deny", Some(&glob.pattern)).fmt(out),
            Self::NotAllowedBy(list) => list[0].source.describe("allow", None).fmt(out),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn globs(patterns: &[&str]) -> Vec<Glob> {
        patterns.iter().map(|text| Glob::from_flag(text.parse().unwrap())).collect()
    }

    fn target(name: &str) -> Target {
        let (server, tool) = name.split_once('/').unwrap();
        Target::new(server, tool)
    }

    #[test]
    fn only_a_glob_that_spells_out_the_meta_tool_matches_an_action_that_changes_something() {
        for (pattern, action, matches) in [
            ("manage_mcps/*", "manage_mcps/register", true),
            ("manage_mcps/*", "manage_mcps/of_a_later_version", true),
            ("{manage_mcps,auth_mcp}/log*", "auth_mcp/login", true),
            ("manage_mcps/register", "manage_mcps/unregister", false),
            ("Manage_MCPs/Register", "manage_mcps/register", true),
            ("*/*", "manage_mcps/reconnect", false),
            ("manage_*/register", "manage_mcps/register", false),
            ("manage_mcps/list", "manage_mcps/list", false),
            ("manage_mcps/*", "manage_mcps/health_check", false),
            ("auth_mcp/*", "auth_mcp/status", false),
            ("customize_tools/*", "customize_tools/list_custom", false),
            ("customize_tools/*", "customize_tools/export", false),
            ("files/*", "files/register", false),
        ] {
            let (deny, ask, allow) = (globs(&[pattern]), globs(&[pattern]), globs(&["a/b"]));
            let policy = Policy { deny, ask, allow, ..Policy::default() };
            assert_eq!(policy.action_denial(&target(action)).is_some(), matches, "{action}");
            assert_eq!(policy.action_ask_glob(&target(action)).is_some(), matches, "{action}");
        }
    }

    #[test]
    fn only_the_lists_that_restrict_ignore_letter_case_and_all_ignore_blanks_at_the_ends() {
        for (pattern, name, is_exact) in [
            ("Files/Write_*", "files/write_file", false),
            ("github/deleterepo", "GitHub/deleteRepo", false),
            ("BÜRO/[A-C]*", "büro/create", false),
            ("CLI/Say", "cli/cli_say", false),
            (" files/write_*\t\u{a0}", "files/write_file", true),
            ("files/[!a-z]*", "files/Write", true),
            ("files/[Z-a]*", "files/_write", true),
        ] {
            let (list, tool) = (|| globs(&[pattern]), target(name));
            let policy = Policy { deny: list(), ask: list(), exempt: list(), ..Policy::default() };
            assert!(policy.denial(&tool).is_some() && policy.ask_glob(&tool).is_some(), "{name}");
            assert_eq!(policy.exemption(&tool).is_some(), is_exact, "{name}");
            let allowing = Policy { allow: list(), ..Policy::default() };
            assert_eq!(allowing.denial(&tool).is_none(), is_exact, "{name}");
        }
    }

    /// Version 0.2.0 accepted globs like `"db/ "`, so settings that have them must still load.
    #[test]
    fn a_blank_in_place_of_a_name_is_no_error_and_matches_nothing() {
        assert!(
            globs(&["db/ ", " /drop"]).iter().all(|it| !it.pattern.matches(&target("db/drop")))
        );
    }

    #[test]
    fn a_question_names_its_glob_under_any_name_of_the_tool() {
        let policy = Policy { ask: globs(&["db/drop_*", "cli/say"]), ..Policy::default() };
        let asked = |name| policy.ask_glob(&target(name)).map(|glob| glob.pattern.as_str());
        assert_eq!(asked("db/drop_table"), Some("db/drop_*"));
        assert_eq!(asked("cli/cli_say"), Some("cli/say"));
        assert_eq!(asked("db/query"), None);
    }

    #[test]
    fn globs_for_actions_and_exemptions_restrict_no_tool() {
        let actions = || globs(&["manage_mcps/*", "{auth_mcp,customize_tools}/*"]);
        let policy = || Policy {
            deny: actions(),
            ask: actions(),
            exempt: globs(&["*/*"]),
            ..Policy::default()
        };
        assert!(!policy().restricts_tools());
        assert!(Policy { deny: globs(&["{manage_mcps,db}/*"]), ..policy() }.restricts_tools());
        assert!(Policy { ask: globs(&["*/drop"]), ..policy() }.restricts_tools());
        assert!(Policy { allow: actions(), ..policy() }.restricts_tools());
    }

    #[test]
    fn the_largest_globs_compile_and_larger_ones_are_errors() {
        let nested = |depth| format!("a/{}b{}", "{x,*".repeat(depth), "}".repeat(depth));
        let long = |length: usize| format!("a/{}", "?".repeat(length - 2));
        for text in [nested(MAX_GLOB_GROUPS), long(MAX_GLOB_BYTES)] {
            assert!(!text.parse::<ToolPattern>().unwrap().matches(&target("b/c")));
        }
        for text in [nested(MAX_GLOB_GROUPS + 1), long(MAX_GLOB_BYTES + 1)] {
            assert!(matches!(text.parse::<ToolPattern>(), Err(PatternError::TooLarge)));
        }
    }
}
