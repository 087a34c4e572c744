//! The rule `tool-changed`.

use super::*;
use crate::support::{eventually, rule, text};

const CHANGED: Option<&str> = Some("tool-changed");

/// Follows the advice of a first refusal, as an agent does, and returns the last result.
fn run(client: &mut Client, server: &str, tool: &str) -> Value {
    let first = client.execute(server, tool, &json!({}));
    if rule(&first).is_none() {
        return first;
    }
    client.follow(&first);
    client.execute(server, tool, &json!({}))
}

#[test]
fn a_changed_or_new_tool_is_refused_in_every_mode_and_the_others_run() {
    for options in [&[][..], &["--assist"], &AUTO, &["--exempt", "*/*"]] {
        let home = locked(&["db"]);
        add_server(&home, "mine");
        // This puts `mine` in slop-mcp's cache. Otherwise slop-mcp would start it as it boots, and
        // could then restart `db` in the middle of the test.
        assert_eq!(home.run(&["policy", "--tools", "--", &slop_mcp(), "serve"], "").status, 0);
        set_tools(&home, "db", &upgraded_tools());
        let mut client = start(&home, options);
        for tool in ["query", "count", "truncate"] {
            assert_eq!(
                rule(&client.execute("db", tool, &json!({}))),
                CHANGED,
                "{options:?} {tool}"
            );
        }
        assert_eq!(text(&run(&mut client, "db", "edit")), "ran", "{options:?}");
        assert_eq!(text(&run(&mut client, "mine", "query")), "ran", "{options:?}");
        assert_ne!(rule(&client.execute("db", "vacuum", &json!({}))), CHANGED, "{options:?}");
    }
}

#[test]
fn a_refusal_says_what_differs_and_quotes_none_of_it() {
    let home = upgraded();
    let mut client = start(&home, &AUTO);
    let script = json!({"script": "db.edit(wrong: 1)\ndb.count()\ndb.truncate()"});
    let results = [
        client.execute("db", "query", &json!({})),
        client.call("run_slop", script),
        client.execute("db", "qeury", &json!({})),
    ];
    assert!(results.iter().all(|result| !text(result).contains("any statement")));
    assert!(
        results[..2]
            .iter()
            .all(|result| result["_meta"]["slop-mcp-guard/refusal"]["next"] == json!([]))
    );
    insta::assert_snapshot!(format!("{}\n\n{}", text(&results[0]), text(&results[1])));
}

#[test]
fn a_wrong_name_is_offered_no_changed_or_new_tool() {
    let home = upgraded();
    let mut client = start(&home, &AUTO);
    for wrong in ["Query", "run_statement"] {
        let result = client.execute("db", wrong, &json!({}));
        let named = ["edit", "query", "count", "truncate"].map(|tool| text(&result).contains(tool));
        assert_eq!(named, [true, false, false, false], "{}", text(&result));
    }
}

#[test]
fn a_custom_tool_cannot_call_a_changed_one() {
    let home = locked(&["db"]);
    let mut client = start(&home, &AUTO);
    for (name, body) in [("read", "db.query()"), ("change", "db.edit()")] {
        let definition = json!({"action": "define_custom", "name": name, "description": name,
            "inputSchema": {"type": "object"}, "body": body});
        assert_ne!(client.call("customize_tools", definition)["isError"], true);
    }
    client.close();
    set_tools(&home, "db", &upgraded_tools());
    let mut client = start(&home, &AUTO);
    assert_eq!(rule(&run(&mut client, "_custom", "read")), CHANGED);
    assert_ne!(run(&mut client, "_custom", "change")["isError"], true);
}

#[test]
fn an_old_cache_and_the_users_override_raise_no_alarm_and_hide_no_change() {
    let home = upgraded();
    let cache = ".config/slop-mcp/cache/tools.json";
    let old_cache = home.read(cache);
    assert_eq!(lock(&home, &[]).status, 0);
    override_query(&home);
    for options in [&[][..], &AUTO] {
        home.write(cache, &old_cache);
        let mut client = start(&home, options);
        client.call("get_metadata", json!({"verbose": true}));
        assert_eq!(text(&run(&mut client, "db", "query")), "ran", "{options:?}");
    }
    set_tools(&home, "db", &reviewed_tools());
    let mut client = start(&home, &[]);
    let shown = client.call("get_metadata", json!({"mcp_name": "db", "tool_name": "query"}));
    assert!(text(&shown).contains("Our words."));
    assert_eq!(rule(&client.execute("db", "query", &json!({}))), CHANGED);
}

#[test]
fn under_observe_a_changed_tool_runs_and_is_recorded() {
    for options in [&["--observe"][..], &["--observe", "--exempt", "*/*"]] {
        let home = upgraded();
        assert_eq!(text(&start(&home, options).execute("db", "edit", &json!({}))), "ran");
        let report =
            || home.run(&["report", "--fail-on", "tool-changed", "audit.jsonl"], "").status;
        assert_eq!(report(), 0);
        let mut client = start(&home, options);
        assert_eq!(text(&client.execute("db", "query", &json!({}))), "ran");
        eventually(|| report() == 3);
        let summary = home.run(&["report", "--json", "audit.jsonl"], "").out;
        assert_eq!(
            serde_json::from_str::<Value>(&summary).unwrap()["blind"]["wrong"],
            0,
            "{summary}"
        );
    }
}

#[test]
fn a_running_guard_follows_the_lock_and_keeps_the_last_good_one() {
    let home = upgraded();
    let (old, mut client) = (home.read(LOCK), start(&home, &AUTO));
    let mut query = || rule(&client.execute("db", "query", &json!({}))).map(String::from);
    home.write(LOCK, "<<<<<<< HEAD");
    eventually(|| {
        assert_eq!(query().as_deref(), CHANGED);
        home.records("settings").iter().any(|record| record["outcome"] == "invalid")
    });
    let run = home.run(&["--", &slop_mcp(), "serve"], "");
    assert!(
        run.status == 1 && run.errors.contains(".slop-mcp-guard.lock: it has a merge conflict")
    );

    std::fs::remove_file(home.path(LOCK)).unwrap();
    eventually(|| query().is_none());
    home.write(LOCK, format!("\u{feff}{}", old.replace('\n', "\r\n")));
    eventually(|| query().as_deref() == CHANGED);
    assert_eq!(lock(&home, &[]).status, 0);
    eventually(|| query().is_none());
}
