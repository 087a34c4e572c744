//! How the child starts and ends.

use super::*;

#[test]
fn the_childs_status_is_the_guards_after_an_error_for_each_open_request() {
    for (ending, status) in [("exit 3", 3), ("kill -KILL $$", 137)] {
        let home = Home::new();
        let mut client = around(&home, &format!("read line; {ending}"));
        client.send(PING);
        assert_eq!(client.message()["error"]["code"], -32603);
        assert_eq!(client.close(), Some(status));
    }
}

#[test]
fn a_missing_command_is_named() {
    let run = Home::new().run(&["--", "no-such-command"], "");
    assert!(run.status == 127 && run.errors.contains("no-such-command"));
}

#[test]
fn a_bad_option_stops_start_up_and_says_why() {
    for (options, cause) in [
        (["--deny", "files"], "SERVER/TOOL"),
        (["--allow", "a/[b"], "not a valid glob"),
        (["--audit-file", "."], "cannot open the audit file ."),
        (["slop-mcp", "serve"], "goes after --"),
    ] {
        let run = Home::new().run(&options, "");
        assert!(run.status == 1 && run.errors.contains(cause), "{}", run.errors);
    }
}

#[test]
fn a_signal_that_was_ignored_at_start_stays_ignored() {
    let home = Home::new();
    let child = "kill -HUP $PPID $$; sleep 0.3; echo {}";
    let shell = ["-c", r#"trap "" HUP; exec "$@""#, "sh", GUARD];
    let arguments = ["--audit-file", "audit.jsonl", "--", "sh", "-c", child];
    let run = finish(home.command("sh", &[&shell[..], &arguments].concat()), b"");
    assert_eq!((run.status, &*run.out), (0, "{}\n"));
}

#[cfg(target_os = "linux")]
#[test]
fn the_childs_status_is_known_even_if_the_host_blocks_sigchld() {
    let arguments = ["--block-signal=CHLD", GUARD, "--", "sh", "-c", "sleep 0.1; exit 3"];
    let home = Home::new();
    let run = finish(home.command("env", &arguments), b"");
    assert_eq!(run.status, 3, "{}", run.errors);
}
