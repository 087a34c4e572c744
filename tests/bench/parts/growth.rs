//! How the guard's time and peak memory grow with its input.

use std::time::{Duration, Instant};

use serde_json::{Value, json};
use slop_mcp_guard::testing::{Candidate, Guess, rank, slip};

use super::hook::{Expected, time_hook};
use crate::harness::link::Link;
use crate::harness::table::{self, count};
use crate::harness::{Scale, median, milliseconds};

/// The parameters of a large call: `open`, then items with commas between them, then `close`.
struct Shape {
    title: &'static str,
    open: &'static str,
    item: fn(usize) -> String,
    close: &'static str,
    /// The rule that refuses the call, if one does.
    rule: Option<&'static str>,
}

const SHAPES: [Shape; 7] = [
    Shape {
        title: "One string",
        open: r#"{"text":""#,
        item: |_| "some words".into(),
        close: r#""}"#,
        rule: None,
    },
    Shape {
        title: "One string of escapes",
        open: r#"{"text":""#,
        item: |_| r"\u00e9\n".into(),
        close: r#""}"#,
        rule: None,
    },
    Shape {
        title: "An array of digits",
        open: r#"{"numbers":["#,
        item: |_| "0".into(),
        close: "]}",
        rule: None,
    },
    Shape {
        title: "An array of small objects",
        open: r#"{"rows":["#,
        item: |_| r#"{"n":0}"#.into(),
        close: "]}",
        rule: None,
    },
    Shape {
        title: "The same, each with a guessed key",
        open: r#"{"rows":["#,
        item: |_| r#"{"m":0}"#.into(),
        close: "]}",
        rule: Some("unknown-parameter"),
    },
    Shape {
        title: "An object of short keys",
        open: r#"{"labels":{"#,
        item: |number| format!(r#""{number:x}":0"#),
        close: "}}",
        rule: None,
    },
    Shape {
        title: "Arrays nested 50 deep",
        open: r#"{"tree":["#,
        item: |_| "[".repeat(50) + &"]".repeat(50),
        close: "]}",
        rule: None,
    },
];

impl Shape {
    fn parameters(&self, bytes: usize) -> String {
        let mut text = format!("{}{}", self.open, (self.item)(0));
        let mut items = 1;
        while text.len() < bytes {
            text.push(',');
            text += &(self.item)(items);
            items += 1;
        }
        text + self.close
    }
}

pub fn run(scale: Scale) {
    large_calls(scale);
    many_items(scale);
}

fn large_calls(scale: Scale) {
    let sizes = scale.pick([600_000, 6_000_000, 60_000_000], [200, 2000, 20_000]);
    let [small, medium, large] = sizes.map(|bytes| format!("{} MB", bytes as f64 / 1e6));
    table::header(&["A call that holds", &small, &medium, &large, "Peak ÷ size, at the largest"]);
    // The largest calls take seconds, so they are made once.
    let repeats = scale.pick([9, 3, 1], [1, 1, 1]);
    for shape in SHAPES {
        let costs = [0, 1, 2].map(|column| {
            let parameters = shape.parameters(sizes[column]);
            Cost::of(repeats[column], |link| {
                link.discover("store");
                let time = link.execute("store", &parameters);
                expect_rule(link, shape.rule);
                time
            })
        });
        let ratio = costs[2].peak_mib * f64::from(1 << 20) / sizes[2] as f64;
        table::row(shape.title, costs.iter().map(Cost::cell).chain([format!("{ratio:.1}×")]));
    }
}

fn many_items(scale: Scale) {
    let (sizes, repeats) = scale.pick(([100, 1000, 10_000], 9), ([2, 4, 8], 1));
    let [small, medium, large] = sizes.map(count);
    table::header(&["How many", &small, &medium, &large]);
    let row = |title, measure: fn(&mut Link, usize) -> Duration| {
        table::row(title, sizes.map(|size| Cost::of(repeats, |link| measure(link, size)).cell()));
    };
    row("Keys in a schema and its call, one guessed", |link, size| {
        link.call("get_metadata", &json!({"mcp_name": "bench", "tool_name": "wide", "size": size}));
        let keys = (0..size).map(|number| format!("key_{number}")).chain(["guess".into()]);
        let time = link.execute("wide", &keys.map(|key| (key, "")).collect::<Value>());
        expect_rule(link, Some("unknown-parameter"));
        time
    });
    row("Tools in a list, then a wrong name", |link, size| {
        let listing = link.call("get_metadata", &json!({"mcp_name": "bench", "size": size}));
        let time = listing + link.execute("tool_x", &json!({}));
        assert!(link.result().text.contains("what you meant"), "{}", link.result().text);
        time
    });
    let ranking = sizes.map(|size| time_cell(median((0..repeats).map(|_| time_ranking(size)))));
    table::row("Tools that are ranked for a guessed name", ranking);
    row("Calls in a script", |link, size| {
        let lines = (0..size).map(|number| format!("row_{number} = bench.echo(text: 'a')\n"));
        let time = link.call("run_slop", &json!({"script": lines.collect::<String>()}));
        expect_rule(link, None);
        time
    });
    let shell_cells = sizes.map(|size| {
        let command = "grep -n \"$1\" notes | sort >out\n".repeat(size) + "uvx notes-mcp";
        let times = (0..repeats).map(|_| time_hook(&command, Expected::Denied("direct-launch")));
        time_cell(median(times))
    });
    table::row("Lines in a shell command", shell_cells);
}

/// Times the test for a slip and the ranking, for a guess whose tool is the last of `size`.
fn time_ranking(size: usize) -> Duration {
    let verbs = ["create", "list", "update", "delete"];
    let names = (1..size).map(|n| format!("{}_project_record_{n}", verbs[n % verbs.len()]));
    let names: Vec<String> = names.chain(["get_document_text".into()]).collect();
    let names: Vec<&str> = names.iter().map(String::as_str).collect();
    let summary = "Works on one record of a project, and returns the record as it is afterwards.";
    let tools: Vec<_> = names.iter().map(|name| Candidate { name, summary }).collect();
    let guess = Guess { server: "bench", name: "read_document", keys: &["file".into()] };
    let start = Instant::now();
    let meant = slip(guess.name, guess.server, &names);
    let order = rank(&guess, &tools, |_| (vec!["filename", "project_id"], 1));
    let time = start.elapsed();
    assert_eq!((meant, order[0]), (None, size - 1));
    time
}

fn expect_rule(link: &Link, rule: Option<&str>) {
    let result = link.result();
    match rule {
        Some(rule) => assert!(result.text.contains(&format!("[{rule}]")), "{}", result.text),
        None => assert!(!result.is_error, "{}", result.text),
    }
}

struct Cost {
    time: Duration,
    peak_mib: f64,
}

impl Cost {
    /// A new guard is started for each cost, because a process's peak never falls.
    fn of(repeats: usize, measure: impl Fn(&mut Link) -> Duration) -> Self {
        let mut link = Link::guarded(&[]);
        let time = median((0..repeats).map(|_| measure(&mut link)));
        Self { time, peak_mib: link.peak_mib() }
    }

    fn cell(&self) -> String {
        format!("{}, {:.0} MiB", time_cell(self.time), self.peak_mib)
    }
}

fn time_cell(time: Duration) -> String {
    match milliseconds(time) {
        short @ ..10.0 => format!("{short:.1} ms"),
        long => format!("{} ms", count(long.round() as usize)),
    }
}
