use serde_json::{Value, json};

use super::bash;
use crate::support::*;

#[test]
fn each_host_is_denied_in_its_own_dialect_alone() {
    for (host, decision, reason, keys) in [
        ("gemini", "decision", "reason", 2),
        ("copilot", "permissionDecision", "permissionDecisionReason", 3),
        ("cursor", "permission", "agent_message", 3),
    ] {
        let run = Home::new().run(&["hook", "--host", host], bash("uvx notes-mcp"));
        let said: Value = serde_json::from_str(&run.out).unwrap();
        let said = if host == "copilot" { &said["hookSpecificOutput"] } else { &said };
        assert_eq!((run.status, run.errors.as_str()), (0, ""));
        assert_eq!((&said[decision], said.as_object().unwrap().len()), (&json!("deny"), keys));
        assert!(said[reason].as_str().unwrap().contains("get_metadata"), "{said}");
        assert_eq!(Home::new().run(&["hook", "--host", host], bash("ls")).out, "{}\n");
    }
    for host in ["claude", "codex", "qwen", "opencode", "vscode"] {
        let run = Home::new().run(&["hook", "--host", host], bash("uvx notes-mcp"));
        assert_eq!((run.status, run.out.as_str()), (2, ""), "{host}");
    }
}

#[test]
fn trouble_ends_with_the_status_that_lets_the_hosts_command_run() {
    for (host, status) in [("copilot", 0), ("gemini", 1), ("no-such-host", 1)] {
        let host = format!("--host={host}");
        for arguments in
            [&["hook", &host][..], &["hook", "--nonsense", &host], &["hook", &host, "--", "x"]]
        {
            let run = Home::new().run(arguments, "{");
            assert_eq!((run.status, run.out.as_str()), (status, ""), "{arguments:?}");
            assert!(run.errors.starts_with("slop-mcp-guard: "));
        }
    }
}

#[cfg(unix)]
#[test]
fn an_argument_that_is_not_utf8_does_not_block_the_shell() {
    use std::os::unix::ffi::OsStrExt;

    let mut hook = std::process::Command::new(env!("CARGO_BIN_EXE_slop-mcp-guard"));
    hook.args(["hook", "--host", "copilot", "--config"]).arg(std::ffi::OsStr::from_bytes(b"\xe9"));
    let output = hook.output().unwrap();
    assert_eq!(output.status.code(), Some(0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("Not valid UTF-8"));
}

#[test]
fn every_name_for_the_shell_is_known() {
    let input = json!({"command": "uvx notes-mcp"});
    let mut payloads = vec![json!({"toolName": "bash", "toolArgs": input})];
    for tool in ["PowerShell", "monitor", "run_in_terminal"] {
        payloads.push(json!({"tool_name": tool, "tool_input": input}));
    }
    for payload in payloads {
        assert_eq!(Home::new().run(&["hook"], payload.to_string()).status, 2, "{payload}");
    }
}

#[test]
fn an_exempt_path_is_resolved_where_the_command_runs() {
    let (home, command) = (Home::new(), "node mcp-server.js");
    let (root, tides) = (home.path(""), home.path("tides"));
    for payload in [
        json!({"hook_event_name": "beforeShellExecution", "cwd": "", "workspace_roots": [tides], "command": command}),
        json!({"tool_name": "run_shell_command", "cwd": root, "tool_input": {"command": command, "dir_path": "tides"}}),
    ] {
        let status = |glob| home.run(&["hook", "--exempt", glob], payload.to_string()).status;
        assert_eq!((status("**/tides/**"), status("**/project/**")), (0, 2), "{payload}");
    }
}
