mod dialects;
#[cfg(unix)]
mod resets;
mod settings;

use serde_json::json;

use crate::support::*;

fn bash(command: &str) -> String {
    json!({"tool_name": "Bash", "tool_input": {"command": command}}).to_string()
}

#[test]
fn each_hosts_payload_is_denied_or_allowed() {
    for (command, status, out) in [("uvx notes-mcp", 2, ""), ("ls", 0, "{}\n")] {
        for payload in [
            json!({"tool_name": "Bash", "tool_input": {"command": command}}),
            json!({"tool_name": "shell", "tool_input": {"command": ["bash", "-lc", command]}}),
            json!({"tool_name": "run_shell_command", "tool_input": {"command": command}}),
            json!({"hook_event_name": "beforeShellExecution", "command": command}),
        ] {
            let run = Home::new().run(&["hook"], payload.to_string());
            assert_eq!((run.status, run.out.as_str()), (status, out), "{payload}");
            assert_eq!(run.errors.contains("[direct-launch]"), status == 2);
        }
    }
}

#[test]
fn another_tools_command_is_not_the_shells() {
    for payload in [
        json!({"tool_name": "mcp__slop-mcp__manage_mcps", "tool_input": {"command": "notes-mcp"}}),
        json!({"hook_event_name": "beforeMCPExecution", "command": "notes-mcp"}),
    ] {
        assert_eq!(Home::new().run(&["hook"], payload.to_string()).status, 0);
    }
}

#[test]
fn its_own_trouble_never_blocks_the_shell() {
    let launch = bash("notes-mcp");
    for (arguments, payload) in [
        (&["hook"][..], "{\"tool_name\":"),
        (&["hook"], &bash(&"notes-mcp;".repeat(200_000))),
        (&["hook", "--nonsense"], &launch),
        (&["hook", "--exempt", "["], &launch),
        (&["hook", "--observe", "--audit-file", "."], &launch),
    ] {
        let run = Home::new().run(arguments, payload);
        assert!(run.status == 1 && run.errors.starts_with("slop-mcp-guard: "), "{arguments:?}");
    }
}

#[test]
fn a_denial_is_recorded_without_its_arguments_and_observing_only_records() {
    let (home, launch) = (Home::new(), bash("notes-mcp --token secret"));
    assert_eq!(home.run(&["hook", "--audit-file", "audit.jsonl"], &launch).status, 2);
    let observed = home.run(&["hook", "--observe", "--audit-file", "audit.jsonl"], &launch);
    assert!(observed.status == 0 && observed.errors.contains(r#""decision":"observed""#));
    let decisions: Vec<_> =
        home.records("shell").iter().map(|record| record["decision"].clone()).collect();
    assert_eq!(decisions, ["refused", "observed"]);
    assert!(!home.read("project/audit.jsonl").contains("secret"));
    assert_eq!(home.run(&["hook", "--exempt", "notes-*"], &launch).status, 0);
}
