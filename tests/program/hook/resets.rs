use std::fs;

use serde_json::{Value, json};

use crate::support::*;

/// The names of the marker files after a hook has run under a shell, and that under this process.
fn markers_after(payload: &Value) -> Vec<String> {
    let home = Home::new();
    let shell = home.command("sh", &["-c", "\"$0\" hook --host gemini; exit $?", GUARD]);
    let run = finish(shell, payload.to_string().as_bytes());
    assert_eq!((run.status, run.out.as_str()), (0, "{}\n"), "{}", run.errors);
    let entries = fs::read_dir(home.path(".cache/slop-mcp-guard/resets")).into_iter().flatten();
    entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect()
}

#[test]
fn only_an_event_that_loses_the_conversation_is_a_reset() {
    for (event, key, value, markers) in [
        ("SessionStart", "source", "clear", 1),
        ("SessionStart", "source", "compact", 1),
        ("PreCompress", "trigger", "manual", 1),
        ("PreCompact", "trigger", "auto", 1),
        ("SessionStart", "source", "startup", 0),
        ("PreCompress", "trigger", "auto", 0),
    ] {
        let payload = json!({"hook_event_name": event, key: value});
        assert_eq!(markers_after(&payload).len(), markers, "{payload}");
    }
}

#[test]
fn the_guard_under_the_same_host_forgets_at_a_reset() {
    let home = Home::new();
    home.serve_files();
    let mut client = Client::connect(&home, &[]);
    let list =
        |client: &mut Client| client.execute("files", "list_allowed_directories", &json!({}));
    let refused = list(&mut client);
    client.follow(&refused);
    assert_eq!(rule(&list(&mut client)), None);

    let cleared = json!({"hook_event_name": "SessionStart", "source": "clear"});
    assert_eq!(home.run(&["hook", "--host", "qwen"], cleared.to_string()).status, 0);
    assert!(rule(&list(&mut client)).is_some());
}
