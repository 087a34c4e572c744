//! A call through the real slop-mcp, memory in a long session, and `report` on a long log.

use std::fs;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, Stdio};
use std::time::Instant;

use serde_json::{Value, json};

use crate::harness::link::Link;
use crate::harness::table::{self, count};
use crate::harness::{GUARD, Scale, Schedule, milliseconds, process, slop_mcp};

pub fn run(scale: Scale) {
    table::header(&["What", "Result"]);
    call_through_slop_mcp(scale);
    long_reply(scale.pick(256, 1));
    long_session("calls", scale.pick(1_000_000, 100), |link, _| {
        link.echo(100);
    });
    long_session("distinct servers and tools", scale.pick(100_000, 100), |link, number| {
        discover_new_tool(link, number, &json!({}));
    });
    long_session("conversations", scale.pick(100_000, 100), |link, number| {
        discover_new_tool(link, number, &json!({"windowId": number.to_string()}));
    });
    // Even the short list has to be longer than a pipe holds, or `report` would end unmeasured.
    report(scale.pick(500_000, 2500));
}

fn call_through_slop_mcp(scale: Scale) {
    slop_mcp::register(&[("files", vec![slop_mcp::program("mcp-server-filesystem"), ".".into()])]);
    let target = json!({"mcp_name": "files", "tool_name": "list_allowed_directories"});
    let mut links = [&[][..], &[GUARD, "--"]].map(|relay| {
        let mut link = slop_mcp::start(relay, &["files"]);
        link.call("get_metadata", &target);
        link
    });
    let schedule = Schedule { rounds: scale.pick(200, 1), per_round: 25 };
    let times = schedule.medians(&mut links, |link| {
        let time = link.call("execute_tool", &target);
        assert!(link.reply_has("Allowed directories"));
        time
    });
    let (bare, guarded) = (milliseconds(times[0]), milliseconds(times[1]));
    let result = format!("{bare:.2} ms bare, {guarded:.2} ms guarded");
    table::row("One call through the real slop-mcp and filesystem server", [result]);
}

fn long_reply(mib: usize) {
    let mut link = Link::guarded(&[]);
    link.echo(mib << 20);
    let title = format!("Peak memory after a {mib} MiB reply");
    table::row(&title, [format!("{:.1} MiB", link.peak_mib())]);
}

/// Memory is flat if the peak after a tenth of the steps is still the peak at the end.
fn long_session(what: &str, steps: usize, step: impl Fn(&mut Link, usize)) {
    let mut link = Link::guarded(&[]);
    let [early, late] = [0..steps / 10, steps / 10..steps].map(|numbers| {
        for number in numbers {
            step(&mut link, number);
        }
        link.peak_mib()
    });
    let title = format!("After {} {what}, and {}", count(steps / 10), count(steps));
    table::row(&title, [format!("{early:.1} and {late:.1} MiB")]);
}

fn discover_new_tool(link: &mut Link, number: usize, meta: &Value) {
    let arguments =
        json!({"mcp_name": format!("server_{number}"), "tool_name": format!("tool_{number}")});
    let params = format!(r#"{{"name":"get_metadata","arguments":{arguments},"_meta":{meta}}}"#);
    link.request("tools/call", &params);
    assert!(link.reply_has("input_schema"));
}

fn report(calls: usize) {
    // The log is written on one core only because that is quicker.
    let records = process::on_one_core(|| audit_log(calls));

    let start = Instant::now();
    let mut report = start_report(&["--json"]);
    report.stdin.as_mut().unwrap().write_all(&records).unwrap();
    // Its memory can be read only while it still waits for the end of its input.
    let peak = process::peak_mib(report.id());
    let summary: Value =
        serde_json::from_slice(&report.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(summary["calls"]["refused"], calls / 5);
    let title = format!("`report` on the log of {} calls, through a pipe", count(calls));
    table::row(&title, [format!("{:.1} s and {peak:.1} MiB", start.elapsed().as_secs_f64())]);

    for options in [&["--calls"][..], &["--calls", "--json"]] {
        let start = Instant::now();
        let mut report = start_report(options);
        report.stdin.take().unwrap().write_all(&records).unwrap();
        // It has sorted its rows by the first line, and cannot end before the pipe has taken the rest.
        let mut lines = BufReader::new(report.stdout.take().unwrap()).split(b'\n');
        lines.next().unwrap().unwrap();
        let peak = process::peak_mib(report.id());
        assert_eq!(1 + lines.count(), calls);
        assert!(report.wait().unwrap().success());
        let title = format!("`report {}` on the same log", options.join(" "));
        table::row(&title, [format!("{:.1} s and {peak:.1} MiB", start.elapsed().as_secs_f64())]);
    }
}

fn start_report(options: &[&str]) -> Child {
    let mut report = process::isolated(GUARD);
    report.arg("report").args(options).stdin(Stdio::piped()).stdout(Stdio::piped());
    report.spawn().unwrap()
}

/// The guard's own log of `calls` calls, of which every fifth has a guessed key.
fn audit_log(calls: usize) -> Vec<u8> {
    let mut link = Link::guarded(&["--audit-file", "audit.jsonl"]);
    for number in 0..calls {
        if number % 5 == 0 {
            link.execute("echo", &json!({"text": "", format!("guess_{}", number % 5000): 1}));
        } else {
            link.echo(0);
        }
    }
    drop(link);
    fs::read("audit.jsonl").unwrap()
}
