//! Generated scripts, run by the real slop-mcp against a server that records each call.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::support::*;

const SERVERS: [&str; 3] = ["rec", "my-rec", "llm"];

/// In a form, `§` takes a nested expression or statement, `SERVER` and `TOOL` a name.
fn filled(
    forms: &'static [&'static str],
    inner: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    let names = (select(&SERVERS[..]), select(&["one", "two", "get-three", "keys"][..]));
    (select(forms), inner, names).prop_map(|(form, inner, (server, tool))| {
        let inner = if form.contains("    §") { inner.replace('\n', "\n    ") } else { inner };
        form.replace("SERVER", server).replace("TOOL", tool).replace('§', &inner)
    })
}

fn script() -> impl Strategy<Value = String> {
    const CALLS: &[&str] = &[
        "SERVER.TOOL()",
        "SERVER?.TOOL(a: 1)",
        "(SERVER).TOOL()",
        "(SERVER . TOOL)(\n a: 1)",
        "1",
    ];
    const EXPRESSIONS: &[&str] = &[
        "(§)",
        "[§, 2]",
        "{k: §}",
        "str(§)",
        "SERVER.TOOL(a: §)",
        "map([1], x -> §)",
        "map([[1]], SERVER -> SERVER)[0] and §",
        "(§ if true else 0)",
        "'a#' + str(§)",
        "\"\\\"\" + str(§)",
    ];
    const SIMPLE: &[&str] = &[
        "§",
        "x = §",
        "emit(§)",
        "x = 1 y = §",
        "x = 'open\n§",
        "# §",
        "x = \"§\"",
        "x = 1§",
        "\"\"\"\n§\n\"\"\"",
        "SERVER = §",
        "SERVER = {TOOL: 1}",
        "x = 'a\\\n§'",
        "v = SERVER\nv.TOOL()",
        "t = SERVER.TOOL\nt()",
        "[SERVER][0].TOOL()",
        "{s: SERVER}.s.TOOL()",
        "SERVER = SERVER\nSERVER.TOOL()",
        "template_render('{{slop \"SERVER.TOOL()\"}}', {})",
        "template_render_file('plain.tmpl', {a: §})",
        "template_render_file('runs.tmpl', {})",
        "def d(p = §):\n    return p\nd()",
        "def use(s):\n    return s.TOOL()\nuse(SERVER)",
    ];
    const BLOCKS: &[&str] = &[
        "if true:\n    §",
        "if false:\n    §",
        "if false:\n    x = 0\nelse:\n    §",
        "for i in [1, 2]:\n    §",
        "for SERVER in [{a: 1}]:\n    §",
        "for SERVER in []:\n    §",
        "def f():\n    §\nf()",
        "def f():\n    §",
        "def g(SERVER):\n    §\ng({a: 1})",
        "try:\n    §\ncatch:\n    x = 0",
        "§\nSERVER.TOOL()",
    ];
    let call = filled(CALLS, Just(String::new()));
    let expression = call.prop_recursive(2, 4, 1, |inner| filled(EXPRESSIONS, inner));
    let statement =
        filled(SIMPLE, expression).prop_recursive(2, 4, 1, |inner| filled(BLOCKS, inner));
    prop::collection::vec(statement, 1..4).prop_map(|statements| statements.join("\n"))
}

/// A script by itself, parted into modules, or before a recipe, as `run_slop`'s arguments.
fn request() -> impl Strategy<Value = Value> {
    const MODULES: &[&str] = &[
        "===MAIN===\ndef m():\n    §\nm()",
        "===SOURCE: SERVER===\ndef m():\n    §\n===USE: SERVER===\n===MAIN===\nSERVER.m()",
        "===SOURCE: a/lib@1===\nid: 'a/SERVER@1'\n---\ndef m():\n    §\n\
         ===USE: a/SERVER@1===\n===MAIN===\nlib.m()\nSERVER.TOOL()",
        "===SOURCE: dep===\nid: 'd'\n---\ndef TOOL():\n    return 1\n\
         ===SOURCE: lib===\nid: 'l'\nuses: {SERVER: 'd'}\n---\ndef m():\n    §\n\
         ===USE: l===\n===MAIN===\nlib.m()\nSERVER.TOOL()",
    ];
    // The recipe calls `call_tool`, and then ends at the `changed` that it does not find.
    const BEFORE_RECIPE: &[&str] = &["call_tool = SERVER.TOOL", "§\ncall_tool = SERVER.TOOL"];
    prop_oneof![
        12 => script().prop_map(|script| json!({"script": script})),
        6 => filled(MODULES, script()).prop_map(|script| json!({"script": script})),
        1 => filled(BEFORE_RECIPE, script())
            .prop_map(|script| json!({"script": script, "recipe": "monitor_poll_delta"})),
    ]
}

fn recording() -> Home {
    let home = Home::new();
    for server in SERVERS {
        home.serve(server, &node_file("recorder.js"), &home.path(server));
    }
    home.write("project/plain.tmpl", "{{.a}} rec.one()");
    home.write("project/runs.tmpl", r#"{{slop "rec.one()"}}"#);
    home
}

/// A tool that really ran.
#[derive(Debug)]
struct ToolRun {
    server: &'static str,
    tool: String,
    script: String,
    request_id: u64,
}

fn run_generated_scripts(home: &Home, client: &mut Client, count: usize) -> Vec<ToolRun> {
    let (mut runner, requests, mut runs) = (TestRunner::deterministic(), request(), Vec::new());
    for _ in 0..count {
        let request = requests.new_tree(&mut runner).unwrap().current();
        runs.extend(run(home, client, request));
    }
    runs
}

fn run(home: &Home, client: &mut Client, request: Value) -> Vec<ToolRun> {
    for server in SERVERS {
        home.write(server, "");
    }
    let script = request["script"].as_str().unwrap().to_owned();
    client.call("run_slop", request);
    let mut runs = Vec::new();
    for server in SERVERS {
        for tool in home.read(server).lines() {
            let (script, request_id) = (script.clone(), client.last_id());
            runs.push(ToolRun { server, tool: tool.into(), script, request_id });
        }
    }
    runs
}

#[test]
fn no_tool_runs_that_the_guard_did_not_find_in_the_text() {
    let home = recording();
    let mut client = Client::connect(&home, &[]);
    client.call("get_metadata", json!({"verbose": true}));
    let runs = run_generated_scripts(&home, &mut client, 3000);
    let found = home.records("call");
    for ToolRun { server, tool, script, request_id } in &runs {
        let is_of_this_run = |call: &Value| {
            call["id"] == *request_id && call["server"] == *server && call["tool"] == *tool
        };
        assert!(found.iter().any(is_of_this_run), "{server}.{tool} ran unseen in:\n{script}");
    }
    assert!(runs.len() > 500, "only {} calls ran", runs.len());
    for form in ["===USE: rec===", "===USE: a/rec@1===", "===USE: l===", "llm.", "plain.tmpl"] {
        assert!(runs.iter().any(|run| run.script.contains(form)), "no script with {form} ran");
    }
}

#[test]
fn before_discovery_no_script_runs_any_tool() {
    let home = recording();
    let mut client = Client::connect(&home, &[]);
    for ToolRun { server, tool, script, .. } in run_generated_scripts(&home, &mut client, 3000) {
        // A limit in docs/scripts.md: this reads as a member of the script's own variable.
        let is_ambiguous = (tool == "keys" || script.contains(&format!("{{{tool}:")))
            && script.contains(&format!("{server} = "));
        assert!(is_ambiguous, "{server}.{tool} ran blind in:\n{script}");
    }
    // Only the lack of discovery held them back.
    client.call("get_metadata", json!({"verbose": true}));
    assert!(!run_generated_scripts(&home, &mut client, 100).is_empty());
}

#[test]
fn a_denied_tool_runs_by_no_side_door() {
    let source = "===SOURCE: rec===\ndef m():\n    return rec.one()\n===USE: rec===";
    let by_id = "===SOURCE: lib===\nid: 'a/rec@1'\n---\n===USE: a/rec@1===";
    let requests = [
        json!({"script": format!("{source}\n===MAIN===\nrec.m()")}),
        json!({"script": format!("{by_id}\n===MAIN===\nrec.one()")}),
        json!({"script": "llm.one()"}),
        json!({"script": "call_tool = rec.one", "recipe": "monitor_poll_delta"}),
        json!({"script": "template_render_file('runs.tmpl', {})"}),
    ];
    // Each of them runs the tool where the guard only observes.
    for (options, expected) in [(&["--observe"][..], 1), (&["--deny", "*/one"], 0)] {
        let home = recording();
        let mut client = Client::connect(&home, options);
        for request in &requests {
            let runs = run(&home, &mut client, request.clone());
            assert_eq!(runs.len(), expected, "{options:?}: {request}");
        }
    }
}

#[test]
fn scripts_that_call_no_tool_run() {
    let home = recording();
    let mut client = Client::connect(&home, &[]);
    for script in [
        "rec = ['a']\nrec.append('b')\nemit(len(rec))",
        "def shout(s):\n    return s.upper()\nemit(map(['a'], shout))",
        "if true:\n    rows = {a: 1}\nelse:\n    rows = {}\nemit(rows.keys())",
        "user = json_parse('{\"name\": \"a\"}')\nemit(user.name.split(''), map([1], str))",
        "emit(template_render('{{.a}}', {a: 'rec.one()'}))",
        "emit(template_render_file('plain.tmpl', {a: 1}))",
        "===SOURCE: lib===\nid: 'a/b@1'\n---\ndef m():\n    return 1\n===USE: a/b@1===\n===MAIN===\nlib.m()",
    ] {
        let result = client.call("run_slop", json!({"script": script}));
        assert!(result["isError"] != true, "{script}\n{result}");
    }
}
