//! Files that are broken, linked, or cannot be written.

use super::*;

#[test]
fn a_config_that_does_not_parse_is_named_and_left_alone() {
    let home = Home::new();
    home.write(CLAUDE, "{\n  \"a\": 1\n  \"b\": 2\n}");
    home.write(CODEX, "a = 1\nb = \n");
    home.write(GEMINI, bare());
    let before = [home.read(CLAUDE), home.read(CODEX)];
    let run = home.run(&["install"], "");
    assert_eq!((run.status, [home.read(CLAUDE), home.read(CODEX)]), (1, before));
    let out = with_slashes(&run.out);
    assert!(out.contains("~/.claude.json: does not parse at line 2, column 9"), "{out}");
    assert!(out.contains("~/.codex/config.toml: does not parse at line 2"));
    assert!(home.read(GEMINI).contains("\"--\""));
}

#[cfg(unix)]
#[test]
fn links_modes_and_awkward_paths_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::new();
    home.write("dotfiles/claude", bare());
    fs::set_permissions(home.path("dotfiles/claude"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("dotfiles/claude", home.path(CLAUDE)).unwrap();
    let guard = home.copy_guard("it's a \"$dir\"/slop-mcp-guard");
    assert_eq!(finish(home.command(&guard, &["install"]), b"").status, 0);

    assert!(home.path(CLAUDE).is_symlink());
    assert_eq!(fs::metadata(home.path(CLAUDE)).unwrap().permissions().mode() & 0o777, 0o640);
    let settings = home.json(SETTINGS);
    let hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let payload = br#"{"tool_name":"Bash","tool_input":{"command":"notes-mcp"}}"#;
    assert_eq!(finish(home.command("sh", &["-c", hook]), payload).status, 2);
}

#[cfg(unix)]
#[test]
fn a_hard_link_keeps_both_its_names() {
    let home = Home::new();
    home.write("dotfiles/claude", bare());
    fs::hard_link(home.path("dotfiles/claude"), home.path(CLAUDE)).unwrap();
    assert!(home.round_trip()[&home.path("dotfiles/claude")].contains("\"--\""));
}

#[cfg(unix)]
#[test]
fn a_write_that_fails_leaves_no_hooks_and_no_draft() {
    let home = Home::new();
    home.write(CLAUDE, json!({"mcpServers": bare()["mcpServers"], "history": "x".repeat(100_000)}));
    let before = home.files();
    let run = finish(home.command("sh", &["-c", "ulimit -f 16; exec \"$0\" install", GUARD]), b"");
    assert!(run.status == 1 && run.out.contains("cannot be written"), "{}", run.out);
    assert_eq!(home.files(), before);
}

#[test]
fn the_draft_of_a_run_that_was_killed_is_cleared() {
    let home = Home::new();
    let draft = "..claude.json.slop-mcp-guard-draft";
    home.write(CLAUDE, bare());
    home.write(draft, "{");
    home.succeed(&["install"]);
    assert!(!home.path(draft).exists());
}
