//! `policy --tools`, on the real slop-mcp.

use std::fs;

use serde_json::{Value, json};

use super::policy::portable;
use super::{PROJECT, USER};
use crate::support::{Client, Home, Run, eventually, node_file, rule, slop_mcp};

fn tools(home: &Home, options: &[&str]) -> Run {
    home.run(&[&["policy", "--tools"], options, &["--", &slop_mcp(), "serve"]].concat(), "")
}

/// Registers a server that runs `code`, in which `serve()` starts an ordinary one.
fn serve(home: &Home, name: &str, code: &str) {
    let (script, recorder) = (format!("{name}.js"), json!(node_file("recorder.js")));
    home.write(&script, format!("const serve = () => require({recorder});\n{code}"));
    home.serve(name, home.path(&script).to_str().unwrap(), &home.path("calls"));
}

#[test]
fn every_kind_of_tool_gets_its_verdict_and_a_glob_that_matches_nothing_fails() {
    let home = Home::new();
    serve(&home, "db", "setTimeout(serve, 1000)");
    home.write("project/.slop-mcp/cli/say.kdl", "cli \"say\" {\n command \"echo\"\n}\n");
    let mut client = Client::connect(&home, &["--exempt", "*/*"]);
    for (name, body) in [("wipe", "db.one()\ndb.two()"), ("shout", "args.text.upper()")] {
        let definition = json!({"action": "define_custom", "name": name, "description": name,
            "inputSchema": {"type": "object"}, "body": body});
        assert_ne!(client.call("customize_tools", definition)["isError"], true);
    }
    client.close();

    home.write(USER, "audit-file = '~/audit'");
    home.write(PROJECT, "deny = ['db/two', 'manage_mcps/register']\nask = ['cli/say', 'db/one']");
    assert_eq!(tools(&home, &[]).status, 0);
    let options = ["--deny", "bd/*", "--ask", "manage_mcps/list", "--exempt", "auth_mcp/login"];
    let run = tools(&home, &options);
    assert_eq!(run.status, 1);
    insta::assert_snapshot!(portable(&home, &run.out));
    assert!(!home.path("calls").exists() && !home.path("audit").exists());
}

#[test]
fn a_server_that_is_down_is_named_and_its_globs_are_not_taken_for_typos() {
    let home = Home::new();
    serve(&home, "slow", "setTimeout(serve, 1000)");
    serve(&home, "down", "process.exit(1)");
    let survey = |options: &[&str]| {
        let run = tools(&home, &[&["--json"], options].concat());
        (run.status, serde_json::from_str::<Value>(&run.out).unwrap())
    };
    let (status, printed) = survey(&["--deny", "slow/one", "--deny", "do*/drop"]);
    assert_eq!(status, 0, "{printed}");
    assert_eq!(printed["tools"].as_array().unwrap().len(), 4);
    assert_eq!(Vec::from_iter(printed["unlisted_servers"].as_object().unwrap().keys()), ["down"]);
    assert_eq!(printed["unchecked_globs"][0]["glob"], "do*/drop");

    let (status, printed) = survey(&["--deny", "slow/drop"]);
    assert_eq!((status, &printed["unmatched_globs"][0]["glob"]), (1, &json!("slow/drop")));
}

#[test]
fn a_stuck_server_does_not_hold_up_those_behind_it() {
    let home = Home::new();
    // Whichever slop-mcp starts first is stuck until the other has been started.
    for (name, other) in [("a", "b"), ("b", "a")] {
        let code = format!(
            "const fs = require('fs'); fs.writeFileSync('{name}', '');\n\
             const wait = () => fs.existsSync('{other}') ? serve() : setTimeout(wait, 20); wait()"
        );
        serve(&home, name, &code);
    }
    let run = tools(&home, &[]);
    assert!(run.out.contains("a/one") && run.out.contains("b/one"), "{}", run.out);
}

#[test]
fn a_cached_server_is_asked_again() {
    let home = Home::new();
    let files =
        json!(node_file("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"));
    serve(
        &home,
        "db",
        &format!("process.argv[2] = '.'; import(require('url').pathToFileURL({files}))"),
    );
    let mut client = Client::connect(&home, &[]);
    let cache = home.path(".config/slop-mcp/cache/tools.json");
    eventually(|| fs::read_to_string(&cache).is_ok_and(|tools| tools.contains("write_file")));
    client.close();

    // The server changes while its entry, and so slop-mcp's cache of it, stays as it is.
    home.write("db.js", format!("require({})", json!(node_file("recorder.js"))));
    let run = tools(&home, &[]);
    assert!(run.out.contains("db/one") && !run.out.contains("db/write_file"), "{}", run.out);
}

#[test]
fn a_long_list_of_command_line_tools_is_read_to_its_end() {
    let home = Home::new();
    let tool = |number| format!("cli \"t{number}\" {{\n command \"echo\"\n}}\n");
    home.write("project/.slop-mcp/cli/many.kdl", (0..250).map(tool).collect::<String>());
    assert_eq!(tools(&home, &[]).out.matches("cli/cli_t").count(), 250);
}

#[cfg(unix)]
#[test]
fn no_server_is_left_running() {
    let home = Home::new();
    let stubborn = "require('fs').writeFileSync('pid', `${process.pid}`);\n\
                    process.on('SIGTERM', () => {}); setTimeout(() => {}, 120000); serve()";
    serve(&home, "db", stubborn);
    assert!(tools(&home, &[]).out.contains("db/one"));
    let pid = home.read("project/pid");
    // A process that has ended shows as `Z` until it is reaped.
    eventually(|| {
        let state = home.command("ps", &["-o", "stat=", "-p", &pid]).output().unwrap().stdout;
        matches!(state.trim_ascii(), [] | [b'Z', ..])
    });
}

#[test]
fn a_custom_tools_verdict_is_what_the_gate_does() {
    let home = Home::new();
    serve(&home, "db", "serve()");
    let bodies = [
        ("plain", "db.keys()", None),
        ("nested", "if true:\n  db.two()", Some("denied")),
        ("aliased", "d = db\nd.two()", Some("script-unverifiable")),
        ("asking", "db.one()", Some("not-approved")),
        ("harmless_template", r#"template_render_file("plain.txt", {})"#, None),
        (
            "active_template",
            r#"template_render_file("active.txt", {})"#,
            Some("script-unverifiable"),
        ),
    ];
    home.write("project/plain.txt", "hello");
    home.write("project/active.txt", r#"{{ slop "db.two()" }}"#);
    let mut client = Client::connect(&home, &["--observe"]);
    for (name, body, _) in bodies {
        let definition = json!({"action": "define_custom", "name": name, "description": name,
            "inputSchema": {"type": "object"}, "body": body});
        assert_ne!(client.call("customize_tools", definition)["isError"], true, "{name}");
    }
    client.close();

    home.write(PROJECT, "deny = ['db/two']\nask = ['db/one']\ndiscovery = 'auto'");
    let printed: Value = serde_json::from_str(&tools(&home, &["--json"]).out).unwrap();
    let mut client = Client::initialize(&home, &[], json!({}));
    for (name, _, refusal) in bodies {
        assert_eq!(rule(&client.execute("_custom", name, &json!({}))), refusal, "{name}");
        let mut verdicts = printed["tools"].as_array().unwrap().iter();
        let verdict = verdicts.find(|verdict| verdict["tool"] == name).unwrap();
        let expected = match refusal {
            None => ("allowed", None),
            Some("not-approved") => ("ask", None),
            Some(_) => ("denied", refusal),
        };
        assert_eq!(
            (verdict["verdict"].as_str().unwrap(), verdict["refused_as"].as_str()),
            expected
        );
    }
}

#[test]
fn a_tool_that_falls_back_to_a_denied_command_line_tool_is_denied() {
    let run = Home::new().run(&["policy", "--deny", "cli/*", "nope/cli_purge"], "");
    let reason = "runs as cli/cli_purge unless its server is registered; --deny cli/*";
    assert_eq!(run.out, format!("nope/cli_purge  denied  {reason}\n"));
}

#[test]
fn a_tool_that_falls_back_to_a_command_line_tool_under_ask_is_asked_about() {
    let run = Home::new().run(&["policy", "--ask", "cli/*", "nope/cli_purge"], "");
    let reason = "runs as cli/cli_purge unless its server is registered; --ask cli/*";
    assert_eq!(run.out, format!("nope/cli_purge  ask  {reason}\n"));
}
