use std::fs;

use serde_json::json;

use super::{PROJECT, USER};
use crate::support::{Client, Home, Run, rule, text};

/// Runs the guard around a command that prints a JSON line and ends.
fn start(home: &Home, options: &[&str]) -> Run {
    home.run(&[options, &["--", "node", "-p", "'{}'"]].concat(), "")
}

#[track_caller]
fn assert_stops(run: Run, words: &[&str]) {
    assert_eq!((run.status, run.out.as_str()), (1, ""), "{}", run.errors);
    assert!(words.iter().all(|word| run.errors.contains(word)), "{}", run.errors);
}

#[test]
fn the_rules_of_every_source_hold_and_a_refusal_names_its_file() {
    let home = Home::new();
    home.serve_files();
    home.write(USER, "deny = ['files/write_*']\nallow = ['files/*_file', 'files/list_*']");
    home.write(
        PROJECT,
        "\u{feff}deny = ['files/edit_*']\r\nallow = ['*/*']\r\nexempt = ['*/*']\r\n",
    );
    let mut client = Client::connect(&home, &["--deny", "files/move_*"]);
    for (tool, source) in [
        ("write_file", "config.toml"),
        ("edit_file", ".slop-mcp-guard.toml"),
        ("move_file", "--deny"),
        ("create_directory", "config.toml"),
    ] {
        let result = client.execute("files", tool, &json!({}));
        assert_eq!(rule(&result), Some("denied"), "{result}");
        assert!(text(&result).contains(source), "{result}");
    }
    let listed = client.execute("files", "list_directory", &json!({"path": home.path("project")}));
    assert!(text(&listed).contains(".slop-mcp-guard.toml"), "{listed}");
}

#[test]
fn a_mistake_in_a_file_stops_the_guard_before_the_command_starts() {
    let home = Home::new();
    assert_eq!(start(&home, &[]).out, "{}\n");
    home.write(PROJECT, "\n\ndeney = ['files/*']");
    assert_stops(start(&home, &[]), &[".slop-mcp-guard.toml:3:1", "did you mean `deny`?"]);
    home.write(PROJECT, "observe = true");
    assert_stops(start(&home, &[]), &["a project's file cannot set `observe`"]);
    // The user may adopt the project's file as their own.
    assert_eq!(start(&home, &["--config", ".slop-mcp-guard.toml"]).status, 0);
}

#[test]
fn a_file_that_is_there_but_cannot_be_used_stops_the_guard() {
    let home = Home::new();
    assert_stops(start(&home, &["--config", "~/missing.toml"]), &["cannot read", "missing.toml"]);
    fs::create_dir(home.path(PROJECT)).unwrap();
    assert_stops(start(&home, &[]), &[".slop-mcp-guard.toml", "not a regular file"]);
    fs::remove_dir(home.path(PROJECT)).unwrap();
    home.write(PROJECT, "#".repeat(1 << 20));
    assert_eq!(start(&home, &[]).status, 0);
    home.write(PROJECT, "#".repeat((1 << 20) + 1));
    assert_stops(start(&home, &[]), &["larger than 1 MiB"]);
}

#[cfg(unix)]
#[test]
fn a_fifo_or_a_broken_link_is_not_taken_for_no_file() {
    let home = Home::new();
    assert!(home.command("mkfifo", &[".slop-mcp-guard.toml"]).status().unwrap().success());
    assert_stops(start(&home, &[]), &["not a regular file"]);
    fs::remove_file(home.path(PROJECT)).unwrap();
    std::os::unix::fs::symlink("../policy.toml", home.path(PROJECT)).unwrap();
    assert_stops(start(&home, &[]), &["a link that leads nowhere"]);
    home.write("policy.toml", "");
    assert_eq!(start(&home, &[]).status, 0);
}

#[cfg(unix)]
#[test]
fn a_home_that_cannot_be_searched_is_a_warning() {
    let home = Home::new();
    home.write(".config", "a file, so nothing is below it");
    let run = start(&home, &[]);
    assert!(run.status == 0 && !run.errors.contains("config.toml"), "{}", run.errors);
    // Unlike a lack of permission, a loop of links stops root too.
    fs::remove_file(home.path(".config")).unwrap();
    std::os::unix::fs::symlink(".config", home.path(".config")).unwrap();
    let run = start(&home, &[]);
    assert!(run.status == 0 && run.errors.contains("cannot look for"), "{}", run.errors);
}

#[test]
fn an_empty_allow_is_a_warning() {
    let home = Home::new();
    home.write(PROJECT, "allow = []");
    let run = start(&home, &[]);
    assert!(run.status == 0 && run.errors.contains("restricts nothing"), "{}", run.errors);
}

#[test]
fn the_audit_file_is_where_its_source_means_and_its_folder_is_made() {
    for (in_file, options, expected) in [
        ("~/state/a/audit", &[][..], "state/a/audit"),
        ("logs/audit", &[], ".config/slop-mcp-guard/logs/audit"),
        ("unused", &["--audit-file=~/state/audit"], "state/audit"),
        ("unused", &["--audit-file", "~logs/audit"], "project/~logs/audit"),
    ] {
        let home = Home::new();
        home.write(USER, format!("audit-file = '{in_file}'"));
        assert_eq!(start(&home, options).status, 0);
        assert!(home.read(expected).contains(r#""event":"start""#));
    }
}

#[cfg(unix)]
#[test]
fn the_audit_file_is_never_the_guards_stdin_or_stdout() {
    let home = Home::new();
    std::os::unix::fs::symlink("/dev/stdout", home.path("project/link")).unwrap();
    for path in ["/dev/stdout", "/dev/stdin", "/dev/fd/1", "link"] {
        assert_stops(start(&home, &["--audit-file", path]), &[path, "carry the protocol"]);
    }
    assert_stops(
        home.run(&["install", "--audit-file", "/dev/stdout"], ""),
        &["nothing was changed"],
    );
    assert_eq!(start(&home, &["--audit-file", "/dev/null"]).status, 0);
}

#[cfg(unix)]
#[test]
fn the_audit_file_may_be_a_stderr_that_is_a_socket() {
    use std::io::read_to_string;
    use std::os::fd::OwnedFd;
    use std::os::unix::net::UnixStream;
    use std::process::Stdio;

    let (ours, guards) = UnixStream::pair().unwrap();
    let options = ["--audit-file", "/dev/stderr", "--log-format", "text", "--", "node", "-e", ""];
    let home = Home::new();
    let mut command = home.command(crate::support::GUARD, &options);
    let status = command.stdin(Stdio::null()).stderr(OwnedFd::from(guards)).status().unwrap();
    drop(command);
    let errors = read_to_string(ours).unwrap();
    assert!(status.success() && errors.matches(r#""event":"start""#).count() == 1, "{errors}");
}

#[test]
fn a_mistake_further_up_is_a_warning_and_the_files_valid_rules_hold() {
    for (outer, mistake, verdict) in [
        ("deny = ['db/drop']\nnewer-key = 1", "unknown key `newer-key`", "denied"),
        ("deny = ['db/drop']\nobserve = true", "cannot set `observe`", "denied"),
        ("\u{feff}ask = ['drop', 'db/drop', 1]", "expected SERVER/TOOL", "ask"),
        ("allow = ['db/read']\ndiscovery = 'newer'", "expected", "denied"),
        ("deny = ['db/drop']\n<<<<<<< HEAD", ".slop-mcp-guard.toml:2:", "allowed"),
    ] {
        for nearer in [PROJECT, "project/.git"] {
            let home = Home::new();
            home.write(".git/HEAD", "");
            home.write(".slop-mcp-guard.toml", outer);
            home.write(nearer, "");
            let Run { status, errors, .. } = start(&home, &[]);
            assert_eq!(status, 0, "{errors}");
            assert!(errors.contains(mistake) && errors.contains("may not hold"), "{errors}");
            let printed = home.run(&["policy", "db/drop"], "").out;
            assert_eq!(printed.split_whitespace().nth(1), Some(verdict), "{outer}");
        }
    }
}

#[test]
fn doctor_shows_a_mistake_further_up() {
    let home = Home::new();
    home.write(".git/HEAD", "");
    home.write(".slop-mcp-guard.toml", "deney = ['db/drop']");
    home.write(PROJECT, "");
    let entry = json!({"command": crate::support::GUARD, "args": ["--", "slop-mcp", "serve"]});
    home.write("project/.mcp.json", json!({"mcpServers": {"slop": entry}}));
    let printed = home.run(&["doctor"], "").out;
    assert!(printed.contains("unknown key `deney`"), "{printed}");
}
