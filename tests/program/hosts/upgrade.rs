//! What version 0.1.0 wrote still works, is upgraded, and is undone.
#![cfg(unix)]

use super::*;

/// Configs before and after its `install --assist --deny 'db/drop_*'`.
const RECORD: &str = include_str!("written-by-0.1.0.txt");

/// Writes the configs of one stage, `before` or `after`.
fn write_stage(home: &Home, stage: &str) {
    for section in RECORD.split("== ") {
        if let Some((name, text)) =
            section.strip_prefix(stage).and_then(|rest| rest.split_once('\n'))
        {
            home.write(name.trim(), text.replace("GUARD", GUARD));
        }
    }
}

/// A home as that version left it, and the files that it had before.
fn installed_home() -> (Home, BTreeMap<PathBuf, String>) {
    let home = Home::new();
    write_stage(&home, "before");
    let before = home.files();
    write_stage(&home, "after");
    (home, before)
}

#[test]
fn it_is_undone_to_the_byte() {
    let (home, before) = installed_home();
    home.succeed(&["uninstall"]);
    assert_eq!(home.files(), before);
}

#[test]
fn it_is_upgraded_with_its_options_and_then_undone_to_the_byte() {
    let (home, before) = installed_home();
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
fn its_entries_and_hooks_still_work() {
    let (home, _) = installed_home();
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
