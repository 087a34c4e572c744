use proptest::prelude::*;
use tempfile::TempDir;

use super::*;
use crate::gate::policy::Policy;
use crate::slop::Target;

const USER: &str = "user.toml";
const OUTER: &str = ".slop-mcp-guard.toml";
const PROJECT: &str = "app/.slop-mcp-guard.toml";

/// A guard's sources, opened in the folder `app` of a repository.
struct Running {
    root: TempDir,
    sources: Sources,
}

impl Running {
    fn with(files: &[(&str, &str)]) -> Self {
        let root = tempfile::tempdir().unwrap();
        for folder in [".git", "app"] {
            fs::create_dir(root.path().join(folder)).unwrap();
        }
        for (name, content) in [(USER, "")].iter().chain(files) {
            fs::write(root.path().join(name), content).unwrap();
        }
        let flags = Flags { config: Some(root.path().join(USER)), ..Flags::default() };
        Self { sources: Sources::open(&flags, &root.path().join("app")).unwrap(), root }
    }

    /// Writes or deletes a file and reloads. Returns whether each change was applied.
    fn edit(&mut self, name: &str, content: Option<&str>) -> Vec<bool> {
        let path = self.root.path().join(name);
        match content {
            Some(content) => fs::write(path, content).unwrap(),
            None => drop(fs::remove_file(path)),
        }
        self.sources.reload().iter().map(|change| change.outcome.is_ok()).collect()
    }

    fn policy(&self) -> Policy {
        self.sources.merge_without_resolving_paths().gate_settings().policy
    }

    fn denies(&self, tool: &str) -> bool {
        self.policy().denial(&Target::new("db", tool)).is_some()
    }
}

#[test]
fn the_users_file_applies_whole_unless_it_has_a_mistake() {
    let mut guard = Running::with(&[(USER, "deny = ['db/a']")]);
    assert_eq!(guard.edit(USER, Some("deny = ['db/a']")), [false; 0], "nothing has changed");
    assert_eq!(guard.edit(USER, Some("deny = ['db/b']\ndiscovery = 'auto'")), [true]);
    assert_eq!(guard.edit(USER, Some("deny = ['db/")), [false]);
    assert_eq!(guard.edit(USER, Some("deny = ['db/")), [false; 0], "a mistake is told once");
    assert_eq!(guard.edit(USER, None), [false], "--config names it");
    assert!(!guard.denies("a") && guard.denies("b"));
    assert_eq!(guard.sources.merge_without_resolving_paths().discovery.value, Discovery::Auto);
}

#[test]
fn a_changed_allow_of_the_project_narrows_and_does_not_widen() {
    let mut guard = Running::with(&[(PROJECT, "allow = ['db/a', 'db/b']")]);
    guard.edit(PROJECT, Some("allow = ['db/b', 'db/c']"));
    assert_eq!(["a", "b", "c"].map(|tool| guard.denies(tool)), [true, false, true]);
}

#[test]
fn saving_the_same_rules_again_does_not_repeat_them() {
    let rules = "deny = ['db/a']\nask = ['db/b']\nallow = ['db/*']\n";
    let mut guard = Running::with(&[(PROJECT, rules)]);
    assert_eq!(guard.edit(PROJECT, Some(&format!("{rules}# a comment"))), [true]);
    let Policy { deny, ask, allow, .. } = guard.policy();
    assert_eq!([deny.len(), ask.len(), allow.len()], [1; 3]);
}

#[test]
fn a_file_further_up_with_a_mistake_is_recorded_once_and_can_still_add_a_rule() {
    let mut guard = Running::with(&[(OUTER, "newer = 1\ndeny = ['db/a']"), (PROJECT, "")]);
    assert_eq!(guard.edit(PROJECT, Some("")), [false], "the first look finds the mistake");
    assert_eq!(guard.edit(PROJECT, Some("")), [false; 0]);
    assert_eq!(guard.edit(OUTER, Some("newer = 1\ndeny = ['db/b']")), [false]);
    assert_eq!(["a", "b", "c"].map(|tool| guard.denies(tool)), [true, true, false]);
}

const TOOLS: [&str; 4] = ["a", "b", "c", "d"];

/// A valid file, with the tools that it denies and those that it asks about.
fn valid_file() -> impl Strategy<Value = (String, Vec<&'static str>, Vec<&'static str>)> {
    let tools = |count| proptest::sample::subsequence(&TOOLS, count);
    (tools(0..=1), tools(0..=1), tools(3..=4), any::<bool>()).prop_map(
        |(deny, ask, allow, loosens)| {
            let list =
                |tools: &[&str]| Vec::from_iter(tools.iter().map(|tool| format!("db/{tool}")));
            let loosening = if loosens { "exempt = ['*/*']\ndiscovery = 'auto'\n" } else { "" };
            let [deny_list, ask_list, allow_list] = [&deny, &ask, &allow].map(|tools| list(tools));
            let text = format!(
                "{loosening}deny = {deny_list:?}\nask = {ask_list:?}\nallow = {allow_list:?}"
            );
            let is_denied = |tool: &&str| deny.contains(tool) || !allow.contains(tool);
            (text, TOOLS.into_iter().filter(is_denied).collect(), ask)
        },
    )
}

#[derive(Clone, Debug)]
enum Edit {
    Replace,
    WriteHalf(prop::sample::Index),
    Delete,
}

proptest! {
    #![proptest_config(crate::testing::seeded(64))]

    #[test]
    fn no_edit_of_a_projects_file_lifts_a_rule_and_each_whole_version_holds(
        edits in prop::collection::vec((
            prop::sample::select(&[OUTER, PROJECT]),
            valid_file(),
            prop_oneof![Just(Edit::Replace), any::<prop::sample::Index>().prop_map(Edit::WriteHalf), Just(Edit::Delete)],
        ), 1..8),
    ) {
        let mut guard = Running::with(&[(PROJECT, "deny = ['db/first']")]);
        let (mut denied, mut asked) = (vec!["first"], Vec::new());
        for (name, (text, denies, asks), edit) in edits {
            match edit {
                Edit::Replace => {
                    prop_assert!(!guard.edit(name, Some(&text)).contains(&false));
                    denied.extend(denies);
                    asked.extend(asks);
                }
                Edit::WriteHalf(end) => drop(guard.edit(name, Some(&text[..end.index(text.len())]))),
                Edit::Delete => drop(guard.edit(name, None)),
            }
            let settings = guard.sources.merge_without_resolving_paths().gate_settings();
            let is_asked = |tool: &&str| settings.policy.ask_glob(&Target::new("db", tool)).is_some();
            prop_assert!(denied.iter().all(|tool| guard.denies(tool)) && asked.iter().all(is_asked));
            prop_assert!(settings.policy.exempt.is_empty() && settings.discovery == Discovery::Strict);
        }
    }
}
