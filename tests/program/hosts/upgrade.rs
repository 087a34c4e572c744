//! What versions 0.1.0 and 0.2.0 wrote still works, is upgraded, and is undone.
#![cfg(unix)]

use super::*;

/// Files before and after each version's `install --assist --deny 'db/drop_*'`.
const FIRST: &str = include_str!("written-by-0.1.0.txt");
const SECOND: &str = include_str!("written-by-0.2.0.txt");
const RECEIPT: &str = ".local/share/slop-mcp-guard/receipt.json";

/// Writes the files of one stage, `before` or `after`.
fn write_stage(home: &Home, record: &str, stage: &str) {
    let folder = home.path("").display().to_string();
    for section in record.split("\n== ") {
        if let Some((name, text)) =
            section.strip_prefix(stage).and_then(|rest| rest.split_once('\n'))
        {
            let text = text.replace("HOME_DIR/", &folder);
            home.write(name.trim(), text.replace("GUARD", GUARD));
        }
    }
}

/// A home as that version left it, and the files that it had before.
fn installed_home(record: &str) -> (Home, BTreeMap<PathBuf, String>) {
    let home = Home::new();
    write_stage(&home, record, "before");
    let before = home.files();
    write_stage(&home, record, "after");
    (home, before)
}

#[test]
fn each_is_undone_to_the_byte() {
    for record in [FIRST, SECOND] {
        let (home, before) = installed_home(record);
        home.succeed(&["uninstall"]);
        assert_eq!(home.files(), before);
        assert!(!home.path(".copilot/hooks").exists());
    }
}

#[test]
fn the_second_is_upgraded_and_then_undone_to_the_byte() {
    let (home, before) = installed_home(SECOND);
    let unchanged = || [CLAUDE, CODEX, PROJECT, ".codex/hooks.json"].map(|name| home.read(name));
    let installed = unchanged();
    home.succeed(&["install"]);
    assert_eq!(unchanged(), installed);
    assert_eq!(home.json(SETTINGS).get("deniedMcpServers"), None);
    let compression = home.json(GEMINI)["hooks"]["PreCompress"][0].take();
    assert_eq!(
        [&compression["matcher"], &compression["hooks"][0]["name"]],
        ["manual", "slop-mcp-guard"]
    );
    home.succeed(&["install", "--announce"]);
    home.succeed(&["uninstall"]);
    assert_eq!(home.files(), before);
}

#[test]
fn the_seconds_receipt_keeps_empty_lists_whose_marks_a_formatter_has_dropped() {
    let (home, _) = installed_home(SECOND);
    assert!(home.read(RECEIPT).contains("once_empty"));
    home.write(GEMINI, home.json(GEMINI));
    home.succeed(&["uninstall"]);
    assert_eq!(home.json(GEMINI)["hooks"], json!({"BeforeTool": []}));
}

#[test]
fn the_first_is_upgraded_with_its_options_and_then_undone_to_the_byte() {
    let (home, before) = installed_home(FIRST);
    let reviewed = home.read(".codex/hooks.json");
    home.succeed(&["install"]);
    assert_eq!(home.read(".codex/hooks.json"), reviewed);
    assert!(home.read(CLAUDE).contains("db/drop_*"));
    let settings = home.read(SETTINGS);
    assert!(settings.matches(" hook").count() == 1 && settings.contains("\"Bash|PowerShell\""));
    assert_eq!(home.read(GEMINI).matches(" hook --host gemini || true").count(), 3);
    assert_eq!(home.json(".cursor/hooks.json")["version"], 1);
    let line = home.json(".cursor/mcp.json")["mcpServers"]["npx"]["command"].take();
    assert!(line.as_str().unwrap().contains(" --assist --deny db/drop_* -- npx -y "));
    home.succeed(&["uninstall"]);
    assert_eq!(home.files(), before);
}

#[test]
fn the_firsts_entries_and_hooks_still_work() {
    let (home, _) = installed_home(FIRST);
    let mut doctor =
        home.command(GUARD, &["doctor", "--host", "claude", "--host", "codex", "--trust-project"]);
    doctor.env(
        "PATH",
        format!("{}:{}", node_file("node_modules/.bin"), std::env::var("PATH").unwrap()),
    );
    // The entry without arguments is there for its empty list, and starts no server.
    home.write(CLAUDE, json!({"mcpServers": home.json(CLAUDE)["mcpServers"]}));
    let run = finish(doctor, b"");
    assert_eq!((run.status, run.out.matches("a blind call got").count()), (0, 3), "{}", run.out);

    let line = home.json(SETTINGS)["hooks"]["PreToolUse"][0]["hooks"][0]["command"].take();
    let payload = br#"{"tool_name":"Bash","tool_input":{"command":"notes-mcp"}}"#;
    assert_eq!(finish(home.command("sh", &["-c", line.as_str().unwrap()]), payload).status, 2);
}
