use std::fs;

use serde_json::{Value, json};

use super::{PROJECT, USER};
use crate::support::{GUARD, Home, finish};

/// What `policy` prints, with the paths as they would be on Unix.
pub fn portable(home: &Home, output: &str) -> String {
    output.replace(home.path("").to_str().unwrap(), "~/").replace('\\', "/")
}

fn policy(home: &Home, options: &[&str]) -> String {
    let run = home.run(&[&["policy"], options].concat(), "");
    assert_eq!(run.status, 0, "{}", run.errors);
    portable(home, &run.out)
}

/// The value of a single setting, as seen from `directory`.
fn setting(home: &Home, directory: &str, options: &[&str], key: &str) -> Value {
    fs::create_dir_all(home.path(directory)).unwrap();
    let mut command = home.command(GUARD, &[&["policy", "--json"], options].concat());
    command.current_dir(home.path(directory));
    let printed: Value = serde_json::from_str(&finish(command, b"").out).unwrap();
    let settings = printed["settings"].as_array().unwrap();
    settings.iter().find(|setting| setting["key"] == key).unwrap()["value"].clone()
}

fn team() -> Home {
    let home = Home::new();
    home.write(
        USER,
        "discovery = 'assist'\nannounce = true\nrpc-errors = true\nlog-format = 'text'\n\
         ask = ['db/*', 'auth_mcp/*']\nallow = ['db/*', 'files/*']\nshell.exempt = ['weather-*']",
    );
    home.write(
        PROJECT,
        "discovery = 'auto'\nannounce = false\nmax-frame-bytes = 1_000\n\
         deny = ['db/drop_*', 'manage_mcps/*']\nexempt = ['files/read']\n[shell]\nexempt = ['mine']",
    );
    home
}

#[test]
fn every_setting_is_shown_with_its_source() {
    let options = ["--deny", "files/write", "--log-format=json", "--audit-file", "audit"];
    insta::assert_snapshot!(policy(&team(), &options));
}

#[test]
fn a_verdict_names_the_glob_and_its_source() {
    let home = team();
    let tools = [
        "db/drop_table",
        "db/query",
        "files/read",
        "files/write",
        "web/fetch/page",
        "manage_mcps/register",
        "manage_mcps/list",
        "auth_mcp/login",
        "customize_tools/import",
    ];
    let verdicts = tools.map(|tool| policy(&home, &["--announce", tool, "--deny", "files/write"]));
    insta::assert_snapshot!(verdicts.concat());

    let printed = home.run(&["policy", "--json", "db/drop_table"], "").out;
    let rule = json!({"key": "deny", "glob": "db/drop_*", "source": home.path(PROJECT)});
    assert_eq!(
        serde_json::from_str::<Value>(&printed).unwrap(),
        json!({"server": "db", "tool": "drop_table", "verdict": "denied", "rules": [rule],
            "refused_as": "denied"})
    );
}

#[test]
fn the_nearest_file_counts_and_the_search_ends_at_the_git_root() {
    let home = Home::new();
    let discovery = |directory| setting(&home, directory, &[], "discovery");
    home.write(PROJECT, "discovery = 'auto'");
    assert_eq!(discovery("project"), "auto");
    assert_eq!(discovery("project/a/b"), "strict", "outside a repository");
    home.write("project/.git/HEAD", "");
    assert_eq!(discovery("project/a/b"), "auto");
    home.write("project/a/.slop-mcp-guard.toml", "assist = true");
    assert_eq!(discovery("project/a/b"), "assist");
    home.write("project/a/b/.git", "gitdir: elsewhere");
    assert_eq!(discovery("project/a/b"), "strict", "in a submodule");
}

#[test]
fn a_file_further_up_adds_its_restrictions_and_nothing_else() {
    for nearer in [PROJECT, "project/.git"] {
        let home = Home::new();
        home.write(".git/HEAD", "");
        home.write(nearer, "");
        let rules = "deny = ['db/drop']\nask = ['db/edit']\nallow = ['db/*']\n";
        home.write(".slop-mcp-guard.toml", rules);
        assert_eq!(home.run(&["policy"], "").errors, "");
        home.write(".slop-mcp-guard.toml", format!("{rules}exempt = ['*/*']\ndiscovery = 'auto'"));
        let verdicts =
            ["db/drop", "db/edit", "db/read", "web/get"].map(|tool| policy(&home, &[tool]));
        assert_eq!(
            verdicts.concat().replace("~/.slop-mcp-guard.toml", "FILE"),
            "db/drop  denied  deny \"db/drop\" in FILE\n\
             db/edit  ask  ask \"db/edit\" in FILE\n\
             db/read  allowed  allow \"db/*\" in FILE\n\
             web/get  denied  no allow in FILE matches it\n"
        );
        assert_eq!(setting(&home, "project", &[], "discovery"), "strict");
        assert!(home.run(&["policy"], "").errors.contains("only `deny`, `ask` and `allow` apply"));
    }
}

#[test]
fn a_flag_beats_the_files_and_config_replaces_only_the_users() {
    let home = team();
    assert_eq!(setting(&home, "project", &["--discovery", "strict"], "discovery"), "strict");
    home.write("other.toml", "observe = true");
    let options = ["--config", "~/other.toml"];
    assert_eq!(setting(&home, "project", &options, "observe"), true);
    assert_eq!(setting(&home, "project", &options, "rpc-errors"), false);
    assert_eq!(setting(&home, "project", &options, "discovery"), "auto");
    let run = home.run(&["policy", "--config", "~/other.toml", "db/drop_table"], "");
    assert!(run.errors.contains("not enforced"), "{}", run.errors);
}

#[test]
fn a_wrong_use_says_what_is_wrong() {
    let home = Home::new();
    for (options, expected) in [
        (&["write_file"][..], "Expected SERVER/TOOL"),
        (&["files/*"], "is a glob"),
        (&["a/b", "--tools"], "either"),
        (&["--", "slop-mcp"], "needs --tools"),
        (&["--dney", "a/b"], "--dney"),
        (&["--deny"], "No value"),
        (&["--tools", "--", "no-such-program"], "cannot start no-such-program"),
    ] {
        let run = home.run(&[&["policy"], options].concat(), "");
        assert!(run.status == 1 && run.errors.contains(expected), "{}", run.errors);
    }
}

#[test]
fn without_slop_mcp_on_the_path_tools_says_how_to_name_it() {
    let home = Home::new();
    let mut command = home.command(GUARD, &["policy", "--tools"]);
    command.env("PATH", home.path("project"));
    let run = finish(command, b"");
    assert!(run.status == 1 && run.errors.contains("your command after --"), "{}", run.errors);
}

#[test]
fn json_output_cannot_control_the_terminal() {
    let out = Home::new().run(&["policy", "--json", "--deny", "db/a\u{202e}b"], "").out;
    assert!(out.contains(r"db/a\u202eb"), "{out:?}");
}
