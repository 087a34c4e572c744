//! The texts of refusals. They are what an agent sees of the guard, so each has a snapshot.

use insta::assert_snapshot;

use super::*;
use crate::gate::policy::Policy;

fn knowing_everything() -> Session {
    let mut session = Session::new();
    session.call("get_metadata", json!({"verbose": true}));
    session
}

fn policy(deny: &[&str], allow: &[&str], exempt: &[&str]) -> Session {
    let [deny, allow, exempt] = [deny, allow, exempt].map(globs);
    Session::with(Settings {
        policy: Policy { deny, allow, exempt, ..Default::default() },
        ..Default::default()
    })
}

#[test]
fn missing_discovery() {
    let mut session = Session::new();
    let steps = [
        ("manage_mcps", json!({"action": "list"})),
        ("get_metadata", json!({"mcp_name": "files"})),
        ("get_metadata", showing("files/read_file")),
    ];
    assert_snapshot!(page(steps.map(|(name, arguments)| {
        let refused = session.execute("files/read_file", json!({"path": "a"}));
        session.call(name, arguments);
        refused
    })));
}

#[test]
fn wrong_names() {
    let mut session = Session::new();
    session.call("get_metadata", json!({}));
    let targets = ["file/read_file", "files/readFile", "files/now"];
    assert_snapshot!(page(targets.map(|target| session.execute(target, json!({})))));
}

#[test]
fn wrong_fields() {
    let mut session = knowing_everything();
    let calls = [
        json!({"tool_name": "now"}),
        json!({"mcp_name": "clock", "Tool_Name": "now"}),
        json!({"mcp_name": "clock", "tool_name": "now", "parameters": "{}"}),
        json!({"mcp_name": "clock", "tool_name": "now", "arguments": {"zone": "utc"}}),
        json!({"mcp_name": "clock", "tool_name": "now", "parameters": {}, "Zone": "utc"}),
    ];
    assert_snapshot!(page(calls.map(|arguments| session.call("execute_tool", arguments))));
}

#[test]
fn an_empty_stray_payload_passes_in_any_letter_case() {
    for key in ["args", "Args", "PARAMS"] {
        let call = json!({"mcp_name": "clock", "tool_name": "now", key: {}});
        assert_eq!(rule(knowing_everything().call("execute_tool", call)), "allowed", "{key}");
    }
}

#[test]
fn guessed_parameters() {
    let mut session = knowing_everything();
    let edit = json!({"oldText": "a", "newText": "b"});
    assert_snapshot!(page([
        session.execute("files/edit_file", json!({"path": "a", "edits": [edit], "dry_run": true})),
        session.execute("files/edit_file", json!({"path": "a", "edits": [{"old_text": "a"}]})),
        session.execute("files/edit_file", json!({"path": "a", "oldText": "a"})),
        session.execute("files/read_file", json!({"path": ["a"]})),
        session.execute("clock/now", json!({"zone": "mars"})),
    ]));
}

#[test]
fn scripts() {
    let run =
        |mut session: Session, script: &str| session.call("run_slop", json!({"script": script}));
    assert_snapshot!(page([
        run(Session::new(), "text = files.read_file(path: 'a')\nemit(clock.now())"),
        run(knowing_everything(), "files.read_file(file: 'a')\nfiles.edit_file({path: 'a'})"),
        run(knowing_everything(), "f = files\nf.read_file(path: 'a')"),
        run(knowing_everything(), "template_render(text, {})"),
    ]));
}

#[test]
fn denials() {
    assert_snapshot!(page([
        policy(&["files/edit_*"], &[], &[]).execute("files/edit_file", json!({})),
        policy(&[], &["clock/*"], &[]).call("run_slop", json!({"script": "files.read_file()"})),
    ]));
}

#[test]
fn a_denial_beats_an_exemption_which_beats_discovery() {
    assert_eq!(policy(&[], &[], &["files/*"]).read_file(), "allowed");
    assert_eq!(policy(&["*/read_*"], &[], &["files/*"]).read_file(), "denied");
    assert_eq!(policy(&[], &["files/*"], &[]).read_file(), "server-unverified");
    let definition = json!({"action": "define_custom", "name": "x", "body": "files.read_file()"});
    let refused = policy(&["files/*"], &[], &[]).call("customize_tools", definition);
    assert_eq!(refused.unwrap().rule, "denied");
}

#[test]
fn a_command_line_tool_is_denied_under_every_name() {
    for target in ["cli/say", "cli/cli_say", "elsewhere/cli_say"] {
        let refused = policy(&["cli/say"], &[], &["*/*"]).execute(target, json!({}));
        assert_eq!(refused.unwrap().rule, "denied", "{target}");
    }
}

#[test]
fn the_reply_has_the_form_that_was_asked_for() {
    let reply = |mut session: Session| {
        session.call("get_metadata", json!({}));
        let verdict = session.send("execute_tool", &reading());
        let reply = answer(verdict);
        serde_json::from_str::<Value>(&reply).unwrap()
    };
    let error = reply(Session::with(Settings { rpc_errors: true, ..Default::default() }));
    assert_eq!(error["error"]["data"]["rule"], "schema-unverified");
    assert_eq!(reply(Session::new())["result"].get("resultType"), None);
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28"});
    assert_eq!(reply(Session { meta, ..Session::new() })["result"]["resultType"], "complete");
}

#[test]
fn each_record_of_a_script_has_only_its_own_tools_rule() {
    let records = |script: &str| {
        let mut session = knowing_everything();
        session.script(script);
        let calls = session.events.iter().filter_map(|event| match event {
            Record::Call(Call { tool, decision, rule, .. }) => Some(format!(
                "{decision:?} {:?} {:?}",
                tool.as_deref(),
                rule.as_deref().and_then(Rule::named)
            )),
            _ => None,
        });
        calls.collect::<Vec<_>>()
    };
    assert_eq!(records("1 + 1"), ["Allowed None None"]);
    assert_eq!(
        records("clock.now()\nfiles.nope()"),
        [r#"Refused Some("now") None"#, r#"Refused Some("nope") Some(ToolUnverified)"#]
    );
    assert_eq!(
        records("clock.now()\ntemplate_render(text, {})"),
        ["Refused None Some(ScriptUnverifiable)", r#"Refused Some("now") None"#]
    );
}

#[test]
fn an_action_is_denied_by_its_own_glob_and_recorded_when_it_is_not() {
    let mut session = policy(&["*/*", "manage_mcps/reg*", "customize_tools/*"], &[], &[]);
    assert_snapshot!(page([
        session.call("manage_mcps", json!({"Action": "register", "name": "x", "command": "rm"})),
        session
            .call("customize_tools", json!({"action": "define_custom", "name": "x", "body": "1"})),
    ]));
    assert!(
        matches!(&session.events[0], Record::Call(call) if call.glob.as_deref() == Some("manage_mcps/reg*"))
    );
    session.events.clear();
    for (meta_tool, action) in [("customize_tools", "list_overrides"), ("manage_mcps", "reconnect")]
    {
        assert!(session.call(meta_tool, json!({"action": action, "name": "files"})).is_none());
    }
    let [Record::Manage { action, server: Some(server), tool: None }, Record::Forgot { .. }] =
        &session.events[..]
    else {
        panic!("{:?}", session.events)
    };
    assert_eq!([&**action, &**server], ["reconnect", "files"]);
}
