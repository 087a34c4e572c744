//! Files that change while the guard runs.

use std::time::Duration;
use std::{fs, thread};

use serde_json::{Value, json};

use super::{PROJECT, USER};
use crate::support::{Client, Home, rule, text};

/// The guard looks at its files at most once a second.
fn wait_for_next_look() {
    thread::sleep(Duration::from_millis(1050));
}

fn list(home: &Home, client: &mut Client) -> Value {
    client.execute("files", "list_directory", &json!({"path": home.path("project")}))
}

fn outcomes(home: &Home, file: &str) -> Vec<Value> {
    let records = home.records("settings").into_iter();
    let records = records.filter(|record| record["file"] == json!(home.path(file)));
    records.map(|record| record["outcome"].clone()).collect()
}

#[test]
fn a_projects_new_deny_holds_at_once_and_no_edit_lifts_it() {
    let home = Home::new();
    home.serve_files();
    let mut client = Client::connect(&home, &["--discovery", "auto"]);
    assert_eq!(rule(&list(&home, &mut client)), None);
    for content in [Some("deny = ['files/list_*']"), Some("deny = ['files/li"), None] {
        match content {
            Some(content) => home.write(PROJECT, content),
            None => fs::remove_file(home.path(PROJECT)).unwrap(),
        }
        wait_for_next_look();
        assert_eq!(rule(&list(&home, &mut client)), Some("denied"), "{content:?}");
    }
    assert_eq!(outcomes(&home, PROJECT), ["applied", "invalid", "applied"]);
}

#[test]
fn the_users_file_can_lift_its_own_rule_and_change_the_mode() {
    let home = Home::new();
    home.serve_files();
    home.write(USER, "deny = ['files/*']");
    let mut client = Client::connect(&home, &[]);
    assert_eq!(rule(&list(&home, &mut client)), Some("denied"));
    home.write(USER, "discovery = 'auto'");
    wait_for_next_look();
    assert_eq!(rule(&list(&home, &mut client)), None);
    assert_eq!(outcomes(&home, USER), ["applied"]);
}

#[test]
fn the_second_refusal_names_unchecked_and_that_lets_only_its_tool_through() {
    let home = Home::new();
    home.serve_files();
    let mut client = Client::connect(&home, &["--discovery", "auto"]);
    let mut attempt = |tool, key: &str| {
        client.execute("files", tool, &json!({"path": home.path("project"), key: true}))
    };
    let way_out = r#"unchecked = ["files/list_directory"]"#;
    assert!(!text(&attempt("list_directory", "other")).contains(way_out));
    assert!(!text(&attempt("list_directory", "hidden")).contains(way_out));
    assert!(text(&attempt("list_directory", "hidden")).contains(way_out));
    home.write(USER, way_out);
    wait_for_next_look();
    assert_eq!(rule(&attempt("list_directory", "hidden")), None);
    assert_eq!(rule(&attempt("get_file_info", "hidden")), Some("unknown-parameter"));
    let calls = home.records("call");
    let allowed = calls.iter().filter(|call| call["decision"] == "allowed");
    assert_eq!(Vec::from_iter(allowed.map(|call| &call["unchecked"])), [true]);
}

#[test]
fn an_unchecked_tool_still_needs_discovery_and_can_be_denied() {
    for (options, expected) in [
        (["--discovery", "strict"], "unverified"),
        (["--discovery", "assist"], "unverified"),
        (["--deny", "files/list_*"], "denied"),
    ] {
        let home = Home::new();
        home.serve_files();
        let mut client = Client::connect(&home, &[options, ["--unchecked", "*/*"]].concat());
        let result = list(&home, &mut client);
        assert!(rule(&result).is_some_and(|rule| rule.ends_with(expected)), "{result}");
    }
}
