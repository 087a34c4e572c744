//! What only Windows can show. `scripts/test-windows` runs these under wine.

#![cfg(windows)]

use std::fs;

use serde_json::json;
use slop_mcp_guard::testing::{Connection, TimedReader};

use crate::support::*;

const USER_SETTINGS: &str = ".config/slop-mcp-guard/config.toml";

#[test]
fn a_bare_command_starts_without_pathext() {
    let home = Home::new();
    // npm installs a shell script beside each of its launchers.
    home.write("bin/launch", "#!/bin/sh\n");
    home.write("bin/launch.cmd", "@\"%~dp0slop-mcp.exe\" %*\r\n");
    fs::copy(slop_mcp(), home.path("bin/slop-mcp.exe")).unwrap();
    for program in ["slop-mcp", "launch"] {
        let mut command = home.command(GUARD, &["--", program, "serve"]);
        let mut guard = command.env("PATH", home.path("bin")).spawn().unwrap();
        let output = TimedReader::spawn(guard.stdout.take().unwrap());
        let mut connection = Connection::new(guard.stdin.take().unwrap(), output);
        let reply = connection.set_timeout(TIMEOUT).initialize("test", json!({})).unwrap();
        assert_eq!(reply["result"]["serverInfo"]["name"], "slop-mcp", "{program}: {reply}");
        connection.close_input();
        guard.wait().unwrap();
    }
}

#[test]
fn the_hook_reads_powershell_under_any_name_for_the_shell() {
    for (command, status) in [
        (r"C:\bin\slop-mcp.exe serve", 2),
        (r#"& "C:\bin\slop-mcp.exe" serve"#, 2),
        (r#""C:\bin\slop-mcp.exe" serve"#, 2),
        (r"Select-String mcp serve .\src", 0),
    ] {
        for tool in ["Bash", "run_shell_command"] {
            let payload = json!({"tool_name": tool, "tool_input": {"command": command}});
            assert_eq!(Home::new().run(&["hook"], payload.to_string()).status, status, "{payload}");
        }
    }
}

#[test]
fn the_null_device_in_any_case_replaces_the_settings_in_the_profile() {
    let home = Home::new();
    home.write(USER_SETTINGS, "deny = ['db/drop']");
    assert!(home.run(&["policy"], "").out.contains("db/drop"));
    for name in ["NUL", "nul"] {
        let run = home.run(&["policy", "--config", name], "");
        assert!(run.status == 0 && !run.out.contains("db/drop"), "{}", run.errors);
    }
}
