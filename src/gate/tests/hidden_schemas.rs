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
            session.events.iter().any(|event| matches!(event, Event::Call { unchecked: true, .. }))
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
