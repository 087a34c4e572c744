//! Records on stderr and in the audit file.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::path::PathBuf;

use serde_json::Value;

use super::*;

fn auditing(home: &Home, path: &str) -> Client {
    Client::start(home, &["--audit-file", path, "--", "cat"])
}

/// Each of these calls is answered only after its record is written, or given up.
fn make_refused_calls(client: &mut Client, count: usize) {
    for _ in 0..count {
        client.send(REFUSED);
        assert_eq!(client.message()["id"], 2);
    }
}

fn make_fifo(home: &Home) -> PathBuf {
    assert!(home.command("mkfifo", &["fifo"]).status().unwrap().success());
    home.path("project/fifo")
}

#[test]
fn stderr_that_nobody_reads_stalls_nothing_and_its_losses_are_counted() {
    let home = Home::new();
    let mut client = around(&home, "yes noise | head -n 2000000 >&2; echo {}; cat");
    client.message();
    make_refused_calls(&mut client, 2000);
    let lines = BufReader::new(client.guard.stderr.take().unwrap()).lines();
    let mut records = lines.filter_map(|line| serde_json::from_str::<Value>(&line.unwrap()).ok());
    let mut calls = 0;
    let dropped = loop {
        match records.next().unwrap() {
            record if record["event"] == "lines-dropped" => break record,
            record => calls += usize::from(record["event"] == "call"),
        }
    };
    assert!(dropped["count"].as_u64().unwrap() > 0);
    drop(client);
    calls += records.filter(|record| record["event"] == "call").count();
    assert_eq!(calls, 2000, "the child's noise must not crowd out records");
}

#[test]
fn a_burst_of_records_reaches_stderr_whole_and_in_order() {
    let calls: String =
        (0..3000).map(|id| BLIND.replace(r#""id":2"#, &format!(r#""id":{id}"#)) + "\n").collect();
    let errors = Home::new().run(&["--deny", "*/*", "--", "cat"], calls).errors;
    let records: Vec<Value> =
        errors.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    assert!(records.iter().filter_map(|record| record["id"].as_u64()).eq(0..3000));
    assert!(records.iter().map(|record| record["timestamp"].as_str()).is_sorted());
    assert_eq!(records.last().unwrap()["event"], "exit");
}

#[test]
fn records_hold_names_as_text_and_no_values() {
    for format in ["json", "text"] {
        let child = r"printf 'bad \377 byte\n' >&2; echo plain; cat";
        let run = Home::new().run(&["--log-format", format, "--", "sh", "-c", child], BLIND);
        assert!(run.errors.contains(r"b\n\u001b[2J") && !run.errors.contains("secret"));
        assert!(run.errors.contains("bad \u{fffd} byte\n") && run.errors.contains("plain\n"));
    }
}

#[test]
fn a_kill_loses_no_decision_and_guards_share_a_file() {
    let home = Home::new();
    let mut clients = [0, 1].map(|_| auditing(&home, "audit.jsonl"));
    for client in &mut clients {
        client.send([REFUSED; 200].join("\n"));
    }
    for client in &mut clients {
        for _ in 0..200 {
            client.line();
        }
        kill("KILL", client.guard.id());
    }
    assert_eq!(home.records("call").len(), 400);
    let starts = home.records("start");
    assert!(starts[0]["guard"] != starts[1]["guard"] && starts[0]["format"] == 1);
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_is_said_once_and_the_relay_goes_on() {
    let run = Home::new().run(&["--audit-file", "/dev/full", "--", "cat"], [REFUSED; 2].join("\n"));
    assert_eq!(run.errors.matches("cannot write the audit file").count(), 1);
    assert_eq!(run.out.lines().count(), 2);
}

#[test]
fn a_file_size_limit_ends_neither_the_relay_nor_a_denial() {
    let home = Home::new();
    let limited = |arguments: &[&str], input: &str| {
        let shell = ["-c", r#"ulimit -f 1; exec "$@""#, "sh", GUARD];
        finish(home.command("sh", &[&shell, arguments].concat()), input.as_bytes())
    };
    let run = limited(&["--audit-file", "audit.jsonl", "--", "cat"], &[REFUSED; 20].join("\n"));
    assert_eq!((run.status, run.out.lines().count()), (0, 20));
    assert_eq!(run.errors.matches("cannot write the audit file").count(), 1);

    let payload = r#"{"tool_name":"Bash","tool_input":{"command":"npx -y weather-mcp"}}"#;
    assert_eq!(limited(&["hook", "--audit-file", "audit.jsonl"], payload).status, 2);
}

#[test]
fn a_torn_line_swallows_no_record() {
    let home = Home::new();
    home.write("project/audit.jsonl", r#"{"timest"#);
    home.run(&["--audit-file", "audit.jsonl", "--", "cat"], "");
    let second_line = home.read("project/audit.jsonl").lines().nth(1).unwrap().to_owned();
    assert_eq!(serde_json::from_str::<Value>(&second_line).unwrap()["event"], "start");
}

#[test]
fn a_renamed_or_deleted_file_is_begun_again() {
    let home = Home::new();
    home.write("project/logs/audit.jsonl", "");
    let (mut client, path) =
        (auditing(&home, "logs/audit.jsonl"), home.path("project/logs/audit.jsonl"));
    let mut calls = 0;
    let mut call_until_there_is_a_file = || {
        eventually(|| {
            make_refused_calls(&mut client, 1);
            calls += 1;
            path.exists()
        });
        calls
    };
    call_until_there_is_a_file();
    fs::rename(&path, home.path("rotated")).unwrap();
    let calls = call_until_there_is_a_file();
    let both = home.read("rotated") + &home.read("project/logs/audit.jsonl");
    assert_eq!(both.matches(r#""event":"call""#).count(), calls);

    fs::remove_dir_all(home.path("project/logs")).unwrap();
    make_refused_calls(&mut client, 1);
    assert!(home.read("project/logs/audit.jsonl").contains(r#""event":"call""#));
}

#[test]
fn a_fifo_that_nobody_reads_stops_neither_calls_nor_signals() {
    let home = Home::new();
    make_fifo(&home);
    let mut client = auditing(&home, "fifo");
    make_refused_calls(&mut client, 2000);
    kill("TERM", client.guard.id());
    eventually(|| client.guard.try_wait().unwrap().is_some());
}

#[test]
fn a_reader_that_stalled_is_told_how_many_records_it_missed() {
    let home = Home::new();
    let fifo = make_fifo(&home);
    let mut client = auditing(&home, "fifo");
    make_refused_calls(&mut client, 2000);
    let lines = BufReader::new(File::open(fifo).unwrap()).lines();
    let mut records = lines.map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap());
    assert_eq!(records.next().unwrap()["event"], "start");
    let rest: Vec<Value> = std::thread::scope(|scope| {
        let reader = scope.spawn(|| records.collect());
        client.close();
        reader.join().unwrap()
    });
    let sum = |event: &str, weight: fn(&Value) -> u64| {
        rest.iter().filter(|record| record["event"] == event).map(weight).sum::<u64>()
    };
    let lost = sum("records-lost", |record| record["count"].as_u64().unwrap());
    assert!(lost > 0);
    assert_eq!(sum("call", |_| 1) + lost, 2000);
}
