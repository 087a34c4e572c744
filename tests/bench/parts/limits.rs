//! The hook, the report, and how time and memory grow with the input.

use std::fs;
use std::io::Write;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::link::{Link, Transport, around_child, peak_mib};
use crate::{GUARD, median, ms};

fn guard(options: &[&str]) -> Link {
    let mut link =
        Link::start(&around_child(&[&[GUARD], options, &["--"]].concat()), Transport::Pipes);
    link.discover();
    link
}

fn run_hook(command: &str, status: i32) -> Duration {
    let payload = json!({"tool_name": "Bash", "tool_input": {"command": command}}).to_string();
    let mut hook = Command::new(GUARD);
    hook.arg("hook").stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
    let start = Instant::now();
    let mut hook = hook.spawn().unwrap();
    hook.stdin.take().unwrap().write_all(payload.as_bytes()).unwrap();
    assert_eq!(hook.wait().unwrap().code(), Some(status));
    start.elapsed()
}

pub fn hook() {
    for (command, status) in
        [("cargo test 2>&1 | tail -n 20 && git status", 0), ("uvx notes-mcp", 2)]
    {
        let time = median((0..500).map(|_| run_hook(command, status)).collect());
        println!("{:.2} ms for {command}", ms(time));
    }
}

pub fn memory() {
    let flat = |what: &str, count: usize, step: &dyn Fn(&mut Link, usize)| {
        let mut link = guard(&[]);
        let peaks = [0..count / 10, count / 10..count].map(|range| {
            range.for_each(|at| step(&mut link, at));
            link.peak_mib()
        });
        println!("{what}: {:.1} MiB after {}, {:.1} after {count}", peaks[0], count / 10, peaks[1]);
    };
    let discover = |link: &mut Link, at: usize, meta: Value| {
        let arguments =
            json!({"mcp_name": format!("server_{at}"), "tool_name": format!("tool_{at}")});
        let params = format!(r#"{{"name":"get_metadata","arguments":{arguments},"_meta":{meta}}}"#);
        link.request("tools/call", &params);
        assert!(link.reply_has("input_schema"));
    };
    flat("calls", 1_000_000, &|link, _| _ = link.echo(100));
    flat("names", 100_000, &|link, at| discover(link, at, json!({})));
    flat("conversations", 100_000, &|link, at| {
        discover(link, at, json!({"windowId": at.to_string()}))
    });
}

pub fn growth() {
    let row = |what: &str, size: usize, measure: &dyn Fn(&mut Link, usize) -> Duration| {
        let cells = [size, size * 10, size * 100].map(|size| {
            let mut link = guard(&[]);
            let time = median((0..9).map(|_| measure(&mut link, size)).collect());
            format!("{size:>9} {:>7.2} ms {:>5.1} MiB", ms(time), link.peak_mib())
        });
        println!("{what:<14}{}", cells.join(" |"));
    };
    let execute = |link: &mut Link, tool: &str, parameters: Value, is_refused: bool| {
        let arguments = json!({"mcp_name": "bench", "tool_name": tool, "parameters": parameters});
        let time = link.call("execute_tool", arguments);
        assert_eq!(link.reply_has("isError"), is_refused);
        time
    };
    row("frame bytes", 100_000, &|link, size| {
        execute(link, "echo", json!({"text": "x".repeat(size)}), false)
    });
    row("schema keys", 100, &|link, size| {
        link.call("get_metadata", json!({"mcp_name": "bench", "tool_name": "wide", "size": size}));
        let keys = (0..size).map(|at| (format!("key_{at}"), "")).chain([("guess".into(), "")]);
        execute(link, "wide", keys.collect(), true)
    });
    row("tools listed", 100, &|link, size| {
        link.call("get_metadata", json!({"mcp_name": "bench", "size": size}))
            + execute(link, "tool_x", json!({}), true)
    });
    row("script lines", 100, &|link, size| {
        let lines = (0..size).map(|at| format!("row_{at} = bench.echo(text: 'a')\n"));
        let time = link.call("run_slop", json!({"script": lines.collect::<String>()}));
        assert!(!link.reply_has("isError"));
        time
    });
    let cells = [100, 1000, 10_000].map(|size| {
        let command = "grep -n \"$1\" notes | sort >out\n".repeat(size) + "uvx notes-mcp";
        format!(
            "{size:>9} {:>7.2} ms {:>9}",
            ms(median((0..9).map(|_| run_hook(&command, 2)).collect())),
            ""
        )
    });
    println!("{:<14}{}", "shell lines", cells.join(" |"));
}

pub fn report() {
    let mut link = guard(&["--audit-file", "million.jsonl"]);
    for at in 0..500_000 {
        if at % 5 > 0 {
            link.echo(0);
        } else {
            let parameters = json!({"text": "", format!("guess_{}", at % 5000): 1});
            link.call(
                "execute_tool",
                json!({"mcp_name": "bench", "tool_name": "echo", "parameters": parameters}),
            );
        }
    }
    drop(link);
    let records = fs::read("million.jsonl").unwrap();
    let start = Instant::now();
    let mut report = Command::new(GUARD);
    report.args(["report", "--json"]).stdin(Stdio::piped()).stdout(Stdio::piped());
    let mut report = report.spawn().unwrap();
    report.stdin.as_mut().unwrap().write_all(&records).unwrap();
    // Its memory can be read only while it still waits for the end of its input.
    let peak = peak_mib(report.id());
    let summary: Value =
        serde_json::from_slice(&report.wait_with_output().unwrap().stdout).unwrap();
    assert_eq!(summary["calls"]["refused"], 100_000);
    println!(
        "{} records in {:.2} s and {peak:.1} MiB",
        summary["records"],
        start.elapsed().as_secs_f64()
    );
}
