//! How long a right call takes while servers are slow, busy or crashed, with and without the guard.

use std::path::PathBuf;
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::harness::link::{Link, Transport};
use crate::harness::{GUARD, Scale, milliseconds, slop_mcp, table};

/// One column of the table. Without `options`, slop-mcp runs alone.
#[derive(Clone, Copy)]
struct Contender {
    title: &'static str,
    options: Option<&'static str>,
    is_cache_readable: bool,
}

const fn guarded(title: &'static str, options: &'static str, is_cache_readable: bool) -> Contender {
    Contender { title, options: Some(options), is_cache_readable }
}

const CONTENDERS: [Contender; 7] = [
    Contender { title: "Bare", options: None, is_cache_readable: true },
    guarded("`strict`", "--discovery strict", true),
    guarded("`assist`", "--discovery assist", true),
    guarded("`auto`", "--discovery auto", true),
    guarded("`observe`", "--observe", true),
    guarded("`strict`, no cache", "--discovery strict", false),
    guarded("`auto`, no cache", "--discovery auto", false),
];

/// Returns the time of the right call, or `None` if the contender cannot be in that situation.
type Situation = fn(Contender, Scale) -> Option<Duration>;

const SITUATIONS: [(&str, Situation); 7] = [
    ("Another server is busy", another_is_busy),
    ("A cached server takes 23 s to start", slow_start),
    ("The server crashed 33 s ago", crashed),
    ("First run, eight servers that take 4 s each", first_run),
    ("Ten servers take 0.2 s to list: a call", |contender, scale| {
        slow_lists(contender, scale, false)
    }),
    ("The same: a script that calls three", |contender, scale| slow_lists(contender, scale, true)),
    ("A write, and 0.1 s later a read, while lists take 0.5 s", write_then_read),
];

pub fn run(scale: Scale) {
    // A smoke run takes one guard that has to look everything up.
    let contenders = scale.pick(&CONTENDERS[..], &CONTENDERS[3..4]);
    let titles: Vec<&str> = contenders.iter().map(|contender| contender.title).collect();
    table::header(&[&["Milliseconds"], &titles[..]].concat());
    for (title, situation) in SITUATIONS {
        // The contenders mostly sleep, so they run side by side, far enough apart not to share a core.
        let times: Vec<Option<Duration>> = thread::scope(|scope| {
            let start = |contender: &Contender| {
                let contender = *contender;
                let thread = scope.spawn(move || situation(contender, scale));
                thread::sleep(Duration::from_millis(scale.pick(3700, 0)));
                thread
            };
            let threads: Vec<_> = contenders.iter().map(start).collect();
            threads.into_iter().map(|thread| thread.join().unwrap()).collect()
        });
        let cell = |time: Duration| table::count(milliseconds(time).round() as usize);
        table::row(title, times.into_iter().map(|time| time.map_or("–".into(), cell)));
    }
}

fn another_is_busy(contender: Contender, _: Scale) -> Option<Duration> {
    let place = Place::new(contender, 2);
    let mut link = place.start_from_cache();
    place.write("s0.call", "");
    link.send(&unawaited_call("s0", "edit"));
    wait_until(|| place.steps().contains("s0 call"));
    let time = execute(&mut link, "s1", "edit");
    fs::remove_file(place.path("s0.call")).unwrap();
    Some(time)
}

fn slow_start(contender: Contender, scale: Scale) -> Option<Duration> {
    let place = Place::new(contender, 1);
    let mut link = place.start_from_cache();
    place.write("s0.start", scale.pick("23000", "0"));
    Some(execute(&mut link, "s0", "edit"))
}

fn crashed(contender: Contender, scale: Scale) -> Option<Duration> {
    let place = Place::new(contender, 1);
    let mut link = place.start_from_cache();
    link.call("execute_tool", &arguments("s0", "edit", json!({"crash": true})));
    place.write("s0.start", "500");
    thread::sleep(Duration::from_secs(scale.pick(33, 0)));
    Some(execute(&mut link, "s0", "edit"))
}

fn first_run(contender: Contender, scale: Scale) -> Option<Duration> {
    if contender.needs_discovery() {
        return None;
    }
    let place = Place::new(contender, 8);
    for server in &place.servers {
        place.write(&format!("{server}.start"), scale.pick("4000", "500"));
    }
    let mut link = place.start();
    wait_until(|| !place.steps().is_empty());
    let queued = place.servers.iter().find(|server| !place.steps().contains(*server)).unwrap();
    Some(execute(&mut link, queued, "edit"))
}

fn slow_lists(contender: Contender, scale: Scale, is_script: bool) -> Option<Duration> {
    let place = Place::new(contender, scale.pick(10, 3));
    let mut link = place.start_all();
    place.discover(&mut link);
    for server in &place.servers {
        place.write(&format!("{server}.list"), "200");
    }
    if !is_script {
        return Some(execute(&mut link, "s0", "edit"));
    }
    let time = link.call("run_slop", &json!({"script": "s0.edit()\ns1.edit()\ns2.edit()"}));
    assert!(place.steps().contains("s2 call"), "{}", link.result().text);
    Some(time)
}

fn write_then_read(contender: Contender, _: Scale) -> Option<Duration> {
    let place = Place::new(contender, 2);
    let mut link = place.start_all();
    place.discover(&mut link);
    place.write("s1.list", "500");
    let start = Instant::now();
    link.send(&unawaited_call("s0", "edit"));
    thread::sleep(Duration::from_millis(100));
    link.send(&unawaited_call("s0", "read"));
    wait_until(|| place.steps().matches("s0 call").count() == 2);
    let steps = place.steps();
    assert!(steps.find("call edit") < steps.find("call read"), "{}: {steps}", contender.title);
    Some(start.elapsed())
}

impl Contender {
    /// Whether a right call runs only once the conversation has seen its schema.
    fn needs_discovery(self) -> bool {
        self.options.is_some_and(|options| options.contains("strict") || options.contains("assist"))
    }
}

/// A home and working directory for one contender, with the servers `s0`, `s1` and so on.
struct Place {
    folder: TempDir,
    contender: Contender,
    servers: Vec<String>,
}

impl Place {
    fn new(contender: Contender, count: usize) -> Self {
        let servers: Vec<String> = (0..count).map(|number| format!("s{number}")).collect();
        let script = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/node/unsteady.js");
        let command =
            |name: &String| (name.clone(), vec!["node".into(), script.into(), name.clone()]);
        let config = slop_mcp::config(&servers.iter().map(command).collect::<Vec<_>>());
        let place = Self { folder: tempfile::tempdir().unwrap(), contender, servers };
        place.write(".slop-mcp.kdl", &config);
        place.write("steps", "");
        place
    }

    fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.path(name), text).unwrap();
    }

    fn steps(&self) -> String {
        fs::read_to_string(self.path("steps")).unwrap()
    }

    /// The folder in which slop-mcp keeps its cache. The guard looks for it under `.config`.
    fn config_folder(&self) -> PathBuf {
        self.path(if self.contender.is_cache_readable { ".config" } else { "elsewhere" })
    }

    fn start(&self) -> Link {
        let folder = self.folder.path().to_str().unwrap();
        let home = format!("HOME={folder}");
        let config = format!("XDG_CONFIG_HOME={}", self.config_folder().display());
        let mut words = vec!["env", "-C", folder, &home];
        if let Some(options) = self.contender.options {
            words.extend([GUARD].into_iter().chain(options.split(' ')).chain(["--"]));
        }
        let program = slop_mcp::program("slop-mcp");
        words.extend(["env", &config, &program, "serve"]);
        let mut link = Link::start(&words, Transport::Sockets);
        link.initialize();
        link
    }

    /// Starts slop-mcp for the first time, and waits until it has started and cached every server.
    fn start_all(&self) -> Link {
        let link = self.start();
        let cache = self.config_folder().join("slop-mcp/cache/tools.json");
        let cached = || fs::read_to_string(&cache).unwrap_or_default().matches("cached_at").count();
        wait_until(|| cached() == self.servers.len());
        link
    }

    /// Starts slop-mcp for the second time, when it starts a server only for a call.
    fn start_from_cache(&self) -> Link {
        drop(self.start_all());
        self.write("steps", "");
        let mut link = self.start();
        wait_until(|| {
            link.call("manage_mcps", &json!({"action": "status"}));
            link.result().text.matches(r#""cached""#).count() == self.servers.len()
        });
        self.discover(&mut link);
        link
    }

    fn discover(&self, link: &mut Link) {
        for tool in ["edit", "read"].into_iter().filter(|_| self.contender.needs_discovery()) {
            link.call("get_metadata", &json!({"tool_name": tool, "verbose": true}));
        }
    }
}

fn arguments(server: &str, tool: &str, parameters: Value) -> Value {
    json!({"mcp_name": server, "tool_name": tool, "parameters": parameters})
}

fn execute(link: &mut Link, server: &str, tool: &str) -> Duration {
    let time = link.call("execute_tool", &arguments(server, tool, json!({})));
    assert_eq!(link.result().text, "done");
    time
}

fn unawaited_call(server: &str, tool: &str) -> String {
    let params = json!({"name": "execute_tool", "arguments": arguments(server, tool, json!({}))});
    json!({"jsonrpc": "2.0", "id": tool, "method": "tools/call", "params": params}).to_string()
        + "\n"
}

fn wait_until(mut holds: impl FnMut() -> bool) {
    let start = Instant::now();
    while !holds() {
        assert!(start.elapsed() < Duration::from_secs(60), "waited in vain");
        thread::sleep(Duration::from_millis(2));
    }
}
