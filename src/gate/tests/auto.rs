//! `--discovery auto`, in which the guard verifies for itself.

use super::*;

fn verifying() -> Session {
    Session::in_mode(Discovery::Auto)
}

#[test]
fn a_right_call_runs_at_once_and_its_server_is_looked_up_once() {
    let mut session = verifying();
    assert_eq!(session.read_file(), "allowed");
    let lookups = session.lookups;
    assert_eq!(session.read_file(), "allowed");
    assert!(session.execute("files/edit_file", json!({"path": "a", "edits": []})).is_none());
    assert_eq!(session.lookups, lookups);
    assert!(session.script("files.read_file(path: clock.now(zone: 'utc'))").is_none());
    assert!(session.execute("cli/purge", json!({"target_dir": "old"})).is_none());
}

#[test]
fn a_wrong_call_is_refused_with_the_schema() {
    let mut session = verifying();
    insta::assert_snapshot!(page([
        session.execute("files/edit_file", json!({"path": "a", "edits": [], "dry_run": true})),
        session.script("files.read_file(path: clock.now(zone: 'mars'))"),
        session.execute("cli/purge", json!({"dryRun": true})),
    ]));
    assert!(session.world.ran.is_empty());
}

#[test]
fn an_open_schema_vouches_for_no_key_that_the_agent_has_not_seen() {
    for schema in [json!({"properties": {"path": {}}, "additionalProperties": true}), json!({})] {
        let mut session = verifying();
        session.world.files().tools.insert("t".into(), schema);
        let refused = session.execute("files/t", json!({"preview": true})).unwrap();
        assert!(refused.rule == "server-unverified" && refused.next.is_empty());
        assert!(session.execute("files/t", json!({"preview": true})).is_none());
    }
}

#[test]
fn a_refusal_is_never_made_on_an_old_schema() {
    let mut session = verifying();
    session.read_file();
    session
        .world
        .files()
        .tools
        .insert("read_file".into(), json!({"properties": {"path": {}, "lines": {}}}));
    assert!(session.execute("files/read_file", json!({"path": "a", "lines": 3})).is_none());
}

#[test]
fn a_corrected_name_is_never_run() {
    let mut session = verifying();
    assert!(session.execute("files/readFile", json!({"path": "a"})).unwrap().next.is_empty());
    assert!(session.world.ran.is_empty());
}

#[test]
fn a_denied_call_starts_no_server() {
    let policy = policy::Policy { deny: globs(&["files/edit_*"]), ..Default::default() };
    let mut session =
        Session::with(Settings { policy, discovery: Discovery::Auto, ..Default::default() });
    session.world.files().state = "cached";
    assert_eq!(rule(session.execute("files/edit_file", json!({}))), "denied");
    assert_eq!(rule(session.script("files.read_file(path: 'a')\nfiles.edit_file()")), "denied");
    assert_eq!(session.world.files().state, "cached");
}
