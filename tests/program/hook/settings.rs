//! The files that the hook reads: the guard's settings, and slop-mcp's config.

use serde_json::json;

use crate::support::*;

fn hook_in(home: &Home, folder: &str, command: &str) -> Run {
    let input = json!({"command": command});
    let payload = json!({"tool_name": "Bash", "cwd": home.path(folder), "tool_input": input});
    home.run(&["hook"], payload.to_string())
}

#[test]
fn settings_come_from_the_payloads_folder() {
    let home = Home::new();
    home.write("tides/.slop-mcp-guard.toml", "[shell]\nexempt = ['tides-*']");
    home.write("broken/.slop-mcp-guard.toml", "[shell");
    let statuses =
        ["tides", "project", "broken"].map(|folder| hook_in(&home, folder, "tides-mcp").status);
    assert_eq!(statuses, [0, 2, 1]);

    home.write(
        ".config/slop-mcp-guard/config.toml",
        "observe = true\naudit-file = '~/new/audit.jsonl'",
    );
    assert_eq!(hook_in(&home, "project", "tides-mcp").status, 0);
    assert!(home.read("new/audit.jsonl").contains(r#""decision":"observed""#));
}
