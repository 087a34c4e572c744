use super::*;

const SCHEMA: &str = r#"{"type":"object","required":["sql","mode"],"properties":{
    "sql":{"type":["string","null"],"description":"One statement."},
    "mode":{"enum":["rows","count"],"examples":["rows","count"]},
    "limit":{"maximum":1.7976931348623157e+308},"rest":true}}"#;

fn lock_of(tools: &[(&str, &str, Option<&str>)]) -> Lock {
    let mut lock = Lock::default();
    lock.replace("db", tools_of(tools));
    lock
}

fn tools_of(tools: &[(&str, &str, Option<&str>)]) -> Tools {
    let tool = |description, schema: Option<&str>| {
        Tool::new(description, schema.map(|schema| Json::parse(schema).unwrap()))
    };
    tools
        .iter()
        .map(|&(name, description, schema)| (name.into(), tool(description, schema)))
        .collect()
}

/// How `now` differs from a lock that was written and read again.
fn difference(now: Fingerprint) -> String {
    let text = lock_of(&[("query", "Reads\r\nrows.", Some(SCHEMA))]).text().unwrap();
    let lock = Lock::parse(text.as_bytes()).unwrap();
    let found = lock.difference(&Target::new("db", "query"), &now);
    found.map(|found| found.to_string()).unwrap_or_default()
}

/// The text of version 1 is fixed: a change to it would rewrite every user's file.
#[test]
fn the_file_is_sorted_and_indented_and_shows_invisible_characters() {
    let description = "Reads rows \u{3c}fast\u{3e}.\n\nÉté 技能\u{200b}\u{202e}\u{e0041}";
    let lock = lock_of(&[("query", description, Some(SCHEMA)), ("ping", "", None)]);
    insta::assert_snapshot!(lock.text().unwrap());
}

#[test]
fn invisible_characters_are_shown_at_any_depth() {
    let schema = format!(r#"{{"default":{}"a{}"{}}}"#, "[".repeat(70), '\u{200b}', "]".repeat(70));
    let text = lock_of(&[("query", "", Some(&schema))]).text().unwrap();
    assert!(text.contains(r#""a\u200b""#), "{text}");
}

#[test]
fn only_a_change_of_meaning_is_a_difference() {
    for (old, new, expected) in [
        (r#"["sql","mode"]"#, r#"[ "mode", "sql" ]"#, ""),
        (r#""enum":["rows","count"]"#, r#""enum":["count","rows"]"#, ""),
        (r#"["string","null"]"#, r#"["null","string"]"#, ""),
        (
            r#""type":"object","required":["sql","mode"]"#,
            r#""required":["sql","mode"],"type":"object""#,
            "",
        ),
        ("One statement", r"\u004fne statement", ""),
        ("One statement", "Any statement", "changed (parameter descriptions)"),
        (r#"["sql","mode"]"#, r#"["sql"]"#, "changed (input schema)"),
        (
            r#""examples":["rows","count"]"#,
            r#""examples":["count","rows"]"#,
            "changed (input schema)",
        ),
        ("157e", "156e", "changed (input schema)"),
        (r#""rest":true"#, r#""rest":false"#, "changed (input schema)"),
        (r#""rest":true"#, r#""rest":true,"more":{}"#, "changed (input schema)"),
        (r#""sql":{"#, r#""text":{"#, "changed (parameter descriptions, input schema)"),
    ] {
        assert!(SCHEMA.contains(old), "{old}");
        let schema = SCHEMA.replace(old, new);
        assert_eq!(
            difference(Fingerprint::new("Reads\r\nrows.", Json::parse(&schema))),
            expected,
            "{new}"
        );
    }
    assert_eq!(
        difference(Fingerprint::new("Reads\nrows.", Json::parse(SCHEMA))),
        "changed (description)"
    );
}

#[test]
fn an_override_is_no_difference_and_hides_none() {
    let schema = SCHEMA.replace("One statement.", "Ours.");
    let reworded = |schema: &str, server_wording: &str| {
        difference(Fingerprint::reworded(Json::parse(schema), Json::parse(server_wording)))
    };
    assert_eq!(reworded(&schema, ""), "");
    assert_eq!(reworded(&schema.replace("null", "array"), ""), "changed (input schema)");
    let server_wording = r#"{"description":"Reads\r\nrows.","params":{"sql":"One statement."}}"#;
    assert_eq!(reworded(&schema, server_wording), "");
    assert_eq!(
        reworded(&schema, &server_wording.replace("Reads", "Drops")),
        "changed (description)"
    );
    assert_eq!(
        reworded(&schema, &server_wording.replace("One", "Any")),
        "changed (parameter descriptions)"
    );
}

#[test]
fn replacing_a_server_names_what_was_added_changed_and_removed() {
    let mut lock = lock_of(&[("kept", "", None), ("old", "", None), ("query", "Reads.", None)]);
    let tools = tools_of(&[("kept", "", None), ("new", "", None), ("query", "Drops.", None)]);
    let found = lock.replace("db", tools).into_iter().map(|(tool, how)| format!("{tool} {how}"));
    assert_eq!(
        Vec::from_iter(found),
        ["db/new added", "db/old removed", "db/query changed (description)"]
    );
    let of = |server| lock.difference(&Target::new(server, "old"), &Fingerprint::default());
    assert_eq!((of("db"), of("mine")), (Some(Difference::Added), None));
}

#[test]
fn a_file_reads_the_same_however_it_was_saved() {
    let deep = format!("{}{{}}{}", r#"{"items":"#.repeat(5000), "}".repeat(5000));
    let tools = [("query", "Reads\nrows.", Some(SCHEMA)), ("deep", "", Some(&*deep))];
    let text = lock_of(&tools).text().unwrap();
    for saved in [text.replace('\n', "\r\n"), format!("\u{feff}{text}"), text.replace("  ", "\t")] {
        let mut lock = Lock::parse(saved.as_bytes()).unwrap();
        assert_eq!(lock.text().unwrap(), text);
        assert_eq!(lock.replace("db", tools_of(&tools)), BTreeMap::new());
    }
}

#[test]
fn a_file_that_is_no_lock_gets_its_remedy() {
    for (content, expected) in [
        ("{\r\n<<<<<<< HEAD\r\n=======\r\n>>>>>>> main\r\n}", "merge conflict at line 2"),
        (r#"{"version":2,"servers":{}}"#, "version 2, and this program reads 1. Upgrade"),
        (r#"{"version":2,"servers":[1]}"#, "version 2, and this program reads 1. Upgrade"),
        (r#"{"version":1,"servers":{"db":{"query":{}}}}"#, "missing field `description` at line 1"),
        ("", "Restore it from Git"),
    ] {
        let message = Lock::parse(content.as_bytes()).unwrap_err().to_string();
        assert!(message.contains(expected), "{message}");
    }
}
