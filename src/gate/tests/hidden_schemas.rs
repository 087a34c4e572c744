//! `cli` and `_custom` tools, whose schemas no discovery reply shows.

use super::*;

fn with_custom_tool(settings: Settings, body: &str) -> Session {
    let mut session = Session::with(settings);
    let schema = json!({"properties": {"path": {"type": "string"}, "dryRun": {"type": "boolean"}}});
    session.world.custom_tools.push(json!({"name": "wipe", "description": "Empties a file", "inputSchema": schema, "body": body}));
    session
}

#[test]
fn their_refusals_give_the_keys_themselves() {
    let mut session = with_custom_tool(Settings::default(), "1");
    let refusals = [("cli/purge", "dryRun"), ("_custom/wipe", "dry_run")].map(|(target, guess)| {
        let blind = session.execute(target, json!({guess: true}));
        session.follow(blind.as_ref().unwrap());
        [blind, session.execute(target, json!({guess: true}))]
    });
    insta::assert_snapshot!(page(refusals.into_iter().flatten()));
    assert!(session.execute("_custom/wipe", json!({"dryRun": true})).is_none());
}

#[test]
fn a_command_line_tool_is_held_to_its_keys_alone_under_every_name() {
    let mut session = Session::new();
    session.call("search_tools", json!({"mcp_name": "cli"}));
    for target in ["cli/purge", "cli/cli_purge", "nowhere/cli_purge"] {
        assert_eq!(rule(session.execute(target, json!({"dryRun": true}))), "unknown-parameter");
        assert_eq!(rule(session.execute(target, json!({"dry_run": "yes"}))), "allowed");
    }
    assert_eq!(rule(session.script("cli.purge('old', dry_run: true)")), "allowed");
    assert_eq!(rule(session.script("cli.purge('old', dryRun: true)")), "unknown-parameter");
}

#[test]
fn a_command_line_tool_without_a_file_passes_unchecked() {
    for mode in [Discovery::Strict, Discovery::Assist] {
        let mut session = Session::in_mode(mode);
        let refused = session.execute("cli/say", json!({"any": 1})).unwrap();
        session.follow(&refused);
        assert!(session.execute("cli/say", json!({"any": 1})).is_none());
        assert!(
            session
                .events
                .iter()
                .any(|event| matches!(event, Record::Call(Call { unchecked: true, .. })))
        );
    }
}

#[test]
fn a_new_definition_replaces_the_schema_that_was_looked_up() {
    let mut session = with_custom_tool(Settings::default(), "1");
    session.call("search_tools", json!({}));
    assert_eq!(rule(session.execute("_custom/wipe", json!({"file": "a"}))), "unknown-parameter");
    let schema = json!({"properties": {"file": {}}});
    session.call(
        "customize_tools",
        json!({"action": "define_custom", "name": "wipe", "inputSchema": schema, "body": "1"}),
    );
    assert_eq!(rule(session.execute("_custom/wipe", json!({"file": "a"}))), "allowed");
}

fn denying(pattern: &str) -> Settings {
    Settings {
        policy: policy::Policy { deny: globs(&[pattern]), ..Default::default() },
        ..Default::default()
    }
}

#[test]
fn policy_holds_for_the_body_of_a_tool_that_was_defined_elsewhere() {
    let run = |pattern: &str, body: &str| {
        let mut session = with_custom_tool(denying(pattern), body);
        session.call("search_tools", json!({"mcp_name": "_custom"}));
        session.execute("_custom/wipe", json!({}))
    };
    let indirect = "f = files\nf.edit_file(path: path)";
    insta::assert_snapshot!(page([
        run("files/edit_*", "files.edit_file(path: path)"),
        run("files/edit_*", indirect)
    ]));
    // Neither discovery nor keys are asked of a body, and a policy for actions alone asks nothing.
    assert!(run("files/edit_*", "files.read_file(any: path.upper())").is_none());
    assert!(run("manage_mcps/*", indirect).is_none());
}

#[test]
fn a_refused_custom_tool_is_not_recorded_with_the_glob_of_a_tool_that_passed() {
    let (allow, ask) = (globs(&["_custom/*", "clock/*"]), globs(&["clock/now"]));
    let policy = policy::Policy { allow, ask, ..Default::default() };
    let settings = Settings { policy, ..Default::default() };
    let mut session = with_custom_tool(settings, "clock.now()\nfiles.read_file(path: path)");
    session.call("search_tools", json!({"mcp_name": "_custom"}));
    assert_eq!(rule(session.execute("_custom/wipe", json!({}))), "denied");
    let Some(Record::Call(call)) = session.events.last() else { panic!("no call was recorded") };
    assert_eq!(call.glob.as_deref(), None);
}

#[test]
fn under_a_policy_a_body_that_cannot_be_looked_up_does_not_run() {
    let mut session = with_custom_tool(denying("files/*"), "1");
    session.call("search_tools", json!({}));
    lookup(session.send("execute_tool", &execution("_custom/wipe", json!({}))));
    assert_eq!(Refused::read(&answer(session.wait())).rule, "script-unverifiable");
}

#[test]
fn a_definition_may_name_a_server_that_is_absent() {
    let import = |body: &str| {
        let pack = json!({"custom_tools": [{"name": "t", "body": body}]}).to_string();
        rule(Session::new().call("customize_tools", json!({"action": "import", "data": pack})))
    };
    assert_eq!([import("weather.now()"), import("clock.now()")], ["allowed", "server-unverified"]);
}
