//! The files that the hook reads: the guard's settings, and slop-mcp's config.

use serde_json::json;

use crate::support::*;

fn hook_in(home: &Home, folder: &str, command: &str) -> Run {
    let input = json!({"command": command});
    let payload = json!({"tool_name": "Bash", "cwd": home.path(folder), "tool_input": input});
    home.run(&["hook"], payload.to_string())
}

#[test]
fn what_slop_mcp_registers_is_denied_in_that_project_and_below_it() {
    let home = Home::new();
    let add = ["mcp", "add", "backend", "acme", "mcp"];
    let added = finish(home.command(slop_mcp(), &add), b"");
    assert_eq!(added.status, 0, "{}", added.errors);
    for folder in ["project", "project/src"] {
        let run = hook_in(&home, folder, "acme mcp");
        assert!(run.status == 2 && run.errors.contains(r#"{"mcp_name":"backend"}"#), "{folder}");
    }
    assert_eq!(hook_in(&home, "other", "acme mcp").status, 0);
}

#[test]
fn a_broken_config_of_slop_mcps_takes_only_its_own_servers_away() {
    let home = Home::new();
    home.write(".config/slop-mcp/config.kdl", "\u{feff}mcp \"a\" {\r\n command \"acme\"\r\n}\r\n");
    home.write("project/.slop-mcp.kdl", "mcp \"b\" { command \"other\"");
    let statuses = ["acme", "other"].map(|command| hook_in(&home, "project", command).status);
    assert_eq!(statuses, [2, 0]);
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

fn hook_with(options: &[&str]) -> Run {
    let payload = json!({"tool_name": "Bash", "tool_input": {"command": "tides-mcp"}});
    Home::new().run(&[&["hook"], options].concat(), payload.to_string())
}

#[test]
fn blanks_at_the_ends_of_an_exempt_flag_are_ignored() {
    assert_eq!([" tides-* ", " other "].map(|glob| hook_with(&["--exempt", glob]).status), [0, 2]);
}

#[cfg(unix)]
#[test]
fn no_record_goes_to_stdout_and_the_command_is_still_denied() {
    let run = hook_with(&["--audit-file", "/dev/stdout"]);
    assert_eq!((run.status, run.out.as_str()), (2, ""));
    assert!(run.errors.contains("own stdin or stdout"), "{}", run.errors);
}
