//! Generated scripts, run by the real slop-mcp against a server that records each call.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::json;

use crate::support::*;

/// In a form, `§` takes a nested expression or statement, `SERVER` and `TOOL` a name.
fn filled(
    forms: &'static [&'static str],
    inner: impl Strategy<Value = String>,
) -> impl Strategy<Value = String> {
    let names = (select(&["rec", "my-rec"][..]), select(&["one", "two", "get-three", "keys"][..]));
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

fn recording() -> Home {
    let home = Home::new();
    for server in ["rec", "my-rec"] {
        home.serve(server, &node_file("recorder.js"), &home.path(server));
    }
    home
}

/// Runs each script, and gives `check` its request's id and the tools that really ran.
fn run_scripts(
    home: &Home,
    client: &mut Client,
    mut check: impl FnMut(&str, u64, Vec<[String; 2]>),
) {
    let (mut runner, scripts) = (TestRunner::deterministic(), script());
    for _ in 0..3000 {
        let script = scripts.new_tree(&mut runner).unwrap().current();
        ["rec", "my-rec"].iter().for_each(|server| home.write(server, ""));
        client.call("run_slop", json!({"script": script}));
        let ran = ["rec", "my-rec"].iter().flat_map(|server| {
            home.read(server)
                .lines()
                .map(|tool| [server, tool].map(String::from))
                .collect::<Vec<_>>()
        });
        check(&script, client.last_id, ran.collect());
    }
}

#[test]
fn no_tool_runs_that_the_guard_did_not_find_in_the_text() {
    let home = recording();
    let mut client = Client::connect(&home, &[]);
    client.call("get_metadata", json!({"verbose": true}));
    let mut runs = vec![];
    run_scripts(&home, &mut client, |script, id, ran| {
        runs.extend(ran.into_iter().map(|tool| (script.to_owned(), id, tool)));
    });
    let found = home.records("call");
    for (script, id, [server, tool]) in &runs {
        let is_it = |it: &serde_json::Value| {
            it["id"] == *id && it["server"] == *server && it["tool"] == *tool
        };
        assert!(found.iter().any(is_it), "{server}.{tool} ran unseen in:\n{script}");
    }
    assert!(runs.len() > 500, "only {} calls ran", runs.len());
}

#[test]
fn before_discovery_no_script_runs_any_tool() {
    let home = recording();
    run_scripts(&home, &mut Client::connect(&home, &[]), |script, _, ran| {
        // The one limit in docs/rules.md: this reads as a member of the script's own variable.
        let is_ambiguous = |[server, tool]: &[String; 2]| {
            (tool == "keys" || script.contains(&format!("{{{tool}:")))
                && script.contains(&format!("{server} = "))
        };
        assert!(ran.iter().all(is_ambiguous), "{ran:?} ran blind in:\n{script}");
    });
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
    ] {
        let result = client.call("run_slop", json!({"script": script}));
        assert!(result["isError"] != true, "{script}\n{result}");
    }
}
