//! Round trips, throughput, memory and start-up, against two `cat`s and against another proxy.

use std::time::{Duration, Instant};
use std::{env, fs};

use crate::harness::link::{Link, Transport};
use crate::harness::table::{self, range};
use crate::harness::{GUARD, Scale, Schedule, milliseconds, process};

const MIB: usize = 1 << 20;
const KVLAR_POLICY: &str = "name: open\ndescription: open\nversion: \"1\"\nrules:\n\
                            - {id: open, description: open, match_on: {}, effect: {type: allow}}\n";

#[derive(PartialEq)]
enum Role {
    Direct,
    /// The others are stated as multiples of this one.
    Baseline,
    Proxy,
}

struct Contender<'a> {
    title: &'a str,
    role: Role,
    relay: Vec<&'a str>,
}

/// One contender's medians in one run.
struct Figures {
    round_trip: Duration,
    time_per_mib: Duration,
    peak_mib: f64,
    start: Duration,
}

pub fn run(scale: Scale) {
    let contender = |title, role, relay| Contender { title, role, relay };
    let cats = vec!["sh", "-c", r#"cat | "$0" "$1" | cat"#];
    let with_file = vec![GUARD, "--audit-file", "audit.jsonl", "--"];
    let mut contenders = vec![
        contender("No relay", Role::Direct, vec![]),
        contender(r"`cat \| server \| cat`", Role::Baseline, cats),
        contender("**The guard**", Role::Proxy, vec![GUARD, "--"]),
        contender("The guard with `--audit-file`", Role::Proxy, with_file),
    ];
    // `scripts/bench --peer` installs kvlar and sets this.
    let kvlar = env::var("KVLAR").ok();
    if let Some(kvlar) = &kvlar {
        fs::write("policy.yaml", KVLAR_POLICY).unwrap();
        let relay = vec![kvlar, "proxy", "--stdio", "--policy", "policy.yaml", "--"];
        contenders.push(contender("kvlar", Role::Proxy, relay));
    }

    let transports = [Transport::Pipes, Transport::Sockets].repeat(scale.pick(3, 1));
    let mut measure_runs = || -> Vec<Vec<Figures>> {
        transports.iter().map(|transport| measure(&mut contenders, *transport, scale)).collect()
    };
    let (pinned, free) = (process::on_one_core(&mut measure_runs), measure_runs());
    print("On one core", &contenders, &pinned);
    print("On all cores", &contenders, &free);
}

fn measure(contenders: &mut [Contender], transport: Transport, scale: Scale) -> Vec<Figures> {
    let schedule = |rounds, per_round| Schedule { rounds: scale.pick(rounds, 1), per_round };
    let starts = schedule(50, 1).medians(contenders, |contender| {
        let start = Instant::now();
        let mut link = Link::to_child(&contender.relay, transport);
        link.request("ping", "{}");
        assert!(link.reply_has("result"));
        start.elapsed()
    });
    let mut links = Vec::new();
    for contender in contenders {
        let mut link = Link::to_child(&contender.relay, transport);
        link.discover("echo");
        links.push(link);
    }
    let round_trips = schedule(100, 100).medians(&mut links, |link| link.echo(100));
    let large = schedule(30, scale.pick(10, 1)).medians(&mut links, |link| link.echo(MIB));
    let figures = links.iter().enumerate().map(|(index, link)| Figures {
        round_trip: round_trips[index],
        time_per_mib: large[index],
        peak_mib: link.peak_mib(),
        start: starts[index],
    });
    figures.collect()
}

/// A ratio is taken within a run, and a cell is its range over the runs.
fn print(title: &str, contenders: &[Contender], runs: &[Vec<Figures>]) {
    let columns = ["Round trip", "Throughput", "Peak memory", "Start to first reply"];
    table::header(&[&[title], &columns[..]].concat());
    let baseline = contenders.iter().position(|other| other.role == Role::Baseline).unwrap();
    for (index, contender) in contenders.iter().enumerate() {
        let cell = |decimals, figure: fn(&Figures, &Figures) -> f64| {
            range(runs.iter().map(|run| figure(&run[index], &run[baseline])), decimals)
        };
        let mut round_trip = cell(2, |own, cat| own.round_trip.div_duration_f64(cat.round_trip));
        let mut throughput =
            cell(2, |own, cat| cat.time_per_mib.div_duration_f64(own.time_per_mib));
        if contender.role == Role::Baseline {
            let microseconds = cell(0, |own, _| own.round_trip.as_secs_f64() * 1e6);
            let mib_per_second = cell(0, |own, _| 1.0 / own.time_per_mib.as_secs_f64());
            round_trip = format!("1× ({microseconds} µs)");
            throughput = format!("1× ({mib_per_second} MiB/s)");
        } else {
            round_trip.push('×');
            throughput.push('×');
        }
        let peak = match contender.role {
            Role::Proxy => cell(1, |own, _| own.peak_mib) + " MiB",
            Role::Direct | Role::Baseline => String::new(),
        };
        let start = cell(1, |own, _| milliseconds(own.start)) + " ms";
        table::row(contender.title, [round_trip, throughput, peak, start]);
    }
}
