//! `lock` and `lock --check`.

use std::fs;

use super::*;
use crate::support::{GUARD, finish};

fn printed(home: &Home, run: &Run) -> String {
    let path = home.path("project").join(".slop-mcp-guard.lock");
    format!("{}{}", run.out, run.errors).replace(path.to_str().unwrap(), "LOCK")
}

#[test]
fn a_check_names_each_difference_until_the_lock_is_written_again() {
    let home = locked(&["db"]);
    let before = home.read(LOCK);
    let mut tools = upgraded_tools();
    tools.remove(1);
    set_tools(&home, "db", &tools);
    let differences = "db/count: changed (input schema)\ndb/edit: removed\n\
                       db/query: changed (description)\ndb/truncate: added\n";

    let run = lock(&home, &["--check"]);
    let advice = "LOCK is out of date. Run `slop-mcp-guard lock`, and review its diff.\n";
    assert_eq!((run.status, printed(&home, &run)), (1, format!("{differences}{advice}")));
    assert_eq!(home.read(LOCK), before);

    let run = lock(&home, &[]);
    let summary = "Locked 3 tools of 1 server in LOCK.\n";
    assert_eq!((run.status, printed(&home, &run)), (0, format!("{differences}{summary}")));
    assert_eq!(lock(&home, &["--check"]).status, 0);
}

#[test]
fn real_servers_give_the_same_file_with_and_without_a_cache() {
    let home = Home::new();
    home.serve_files();
    home.serve("memory", &node_file("node_modules/.bin/mcp-server-memory"), &home.path(""));
    assert_eq!(lock(&home, &[]).status, 0);
    let first = home.read(LOCK);
    assert!(first.contains("read_text_file") && first.contains("create_entities"));
    assert!(!first.contains(home.path("").to_str().unwrap()));
    assert_eq!((lock(&home, &[]).status, home.read(LOCK)), (0, first));
}

#[test]
fn a_server_that_is_down_or_not_registered_is_named_and_keeps_its_entries() {
    let home = locked(&["db", "down", "theirs"]);
    let before = home.read(LOCK);
    fs::remove_file(home.path("project/.slop-mcp.kdl")).unwrap();
    add_server(&home, "db");
    add_server(&home, "down");
    fs::remove_file(home.path("down.json")).unwrap();
    let run = lock(&home, &[]);
    assert_eq!((run.status, home.read(LOCK)), (0, before));
    assert!(
        run.out.contains("down was skipped") && run.out.contains("theirs was skipped"),
        "{}",
        run.out
    );

    // A check that could compare nothing must not pass.
    fs::remove_file(home.path("db.json")).unwrap();
    let run = lock(&home, &["--check"]);
    assert!(run.status == 1 && run.errors.contains("the tools of no server"), "{}", run.errors);
}

#[test]
fn the_lock_holds_the_servers_own_words_and_not_the_users() {
    let home = Home::new();
    add_server(&home, "db");
    override_query(&home);
    assert_eq!(printed(&home, &lock(&home, &[])), "Locked 3 tools of 1 server in LOCK.\n");
    let text = home.read(LOCK);
    assert!(text.contains("Reads rows.") && !text.contains("Our"));
}

#[test]
fn a_new_lock_goes_beside_the_settings_or_to_the_git_root() {
    for (marker, expected) in
        [(".git/HEAD", ".slop-mcp-guard.lock"), ("project/.slop-mcp-guard.toml", LOCK)]
    {
        let home = Home::new();
        add_server(&home, "db");
        home.write(".git/HEAD", "");
        home.write(marker, "");
        assert_eq!(lock(&home, &[]).status, 0);
        assert!(home.read(expected).contains("Reads rows."));
    }
}

#[test]
fn a_missing_or_broken_lock_is_named_and_left_as_it_is() {
    let home = Home::new();
    let run = finish(home.command(GUARD, &["lock", "--check"]), b"");
    let expected =
        "slop-mcp-guard: there is no LOCK to check. Write it with `slop-mcp-guard lock`.\n";
    assert_eq!((run.status, &*printed(&home, &run)), (1, expected));

    let conflict = "{\n<<<<<<< HEAD\n=======\n>>>>>>> main\n}\n";
    home.write(LOCK, conflict);
    let run = lock(&home, &[]);
    assert!(run.status == 1 && printed(&home, &run).contains("LOCK: it has a merge conflict"));
    assert_eq!(home.read(LOCK), conflict);
}

#[test]
fn policy_denies_what_the_lock_would_refuse() {
    let home = upgraded();
    let mut client = start(&home, &["--observe"]);
    for (name, body) in [("read", "db.query()"), ("write", "db.edit()")] {
        let definition = json!({"action": "define_custom", "name": name, "description": name,
            "inputSchema": {"type": "object"}, "body": body});
        assert_ne!(client.call("customize_tools", definition)["isError"], true);
    }
    client.close();
    let run = home.run(&["policy", "--tools", "--", &slop_mcp(), "serve"], "");
    let rows = run.out.lines().map(|row| Vec::from_iter(row.split_whitespace()).join(" "));
    assert_eq!(
        Vec::from_iter(rows.take(6)),
        [
            "_custom/read denied calls a tool that differs from the lock",
            "_custom/write allowed",
            "db/count denied differs from the lock",
            "db/edit allowed",
            "db/query denied differs from the lock",
            "db/truncate denied differs from the lock",
        ]
    );
    // Without slop-mcp, only a name that the lock does not have can be told.
    let refused_as = |tool| {
        let printed = home.run(&["policy", "--json", tool], "").out;
        serde_json::from_str::<Value>(&printed).unwrap()["refused_as"].clone()
    };
    assert_eq!(["db/truncate", "db/edit"].map(refused_as), [json!("tool-changed"), Value::Null]);
}

#[test]
fn policy_names_the_broken_lock_that_stops_the_guard() {
    let home = Home::new();
    home.write(LOCK, "{");
    let run = home.run(&["policy"], "");
    assert!(run.status == 1 && run.errors.contains("cannot use the lock"), "{}", run.errors);
}

#[cfg(unix)]
#[test]
fn a_failing_commands_last_line_cannot_control_the_terminal() {
    let run = Home::new().run(&["lock", "--", "sh", "-c", r"printf '\033[2Jbroken' >&2"], "");
    assert!(run.errors.contains(r"\u{1b}[2Jbroken"), "{:?}", run.errors);
}
