//! `doctor` says "ok" only about what it saw, and starts only what the user has chosen.

use super::*;

#[test]
fn doctor_proves_the_refusal_and_names_each_fault_with_its_fix() {
    let home = Home::new();
    let finds = |finding: &str| home.fails_with(&["doctor"], finding);
    finds("No entry that starts slop-mcp");
    home.write(CLAUDE, bare());
    finds("starts slop-mcp unguarded");
    finds("the shell hook is missing");
    home.succeed(&["install", "--observe"]);
    finds("lets blind calls through, because of observe");
    home.succeed(&["install", "--assist", "--rpc-errors"]);
    insta::assert_snapshot!(with_slashes(&home.succeed(&["doctor"])));

    let settings = home.read(SETTINGS);
    home.write(SETTINGS, settings.replacen('{', "{\"disableAllHooks\": true,", 1));
    finds("hooks are turned off");
    // The path is looked for as JSON, in which a backslash is doubled.
    let quoted = json!(slop_mcp()).to_string();
    home.write(CLAUDE, home.read(CLAUDE).replace(&quoted, r#""/gone/slop-mcp""#));
    finds("cannot start /gone/slop-mcp");
}

#[cfg(unix)]
#[test]
fn nothing_that_a_project_supplies_runs_without_trust() {
    let guarded =
        |words: &[&str]| servers(json!({"command": GUARD, "args": ([&["--"], words].concat())}));
    let cases = [
        (PROJECT, guarded(&["slop-mcp", "serve"])),
        (CLAUDE, guarded(&["./bin/slop-mcp", "serve"])),
        (CLAUDE, guarded(&["sh", "-c", "exec bin/slop-mcp serve"])),
        (".cursor/mcp.json", guarded(&["${workspaceFolder}/bin/slop-mcp", "serve"])),
        // These three start, but without the project's folder on PATH, or its servers.
        (CLAUDE, guarded(&["slop-mcp", "serve"])),
        (GEMINI, servers(json!({"command": GUARD, "args": ["--", "slop-mcp"], "cwd": "/"}))),
        (CLAUDE, guarded(&[&slop_mcp(), "serve"])),
    ];
    for (file, config) in cases {
        let home = Home::new();
        let marker = home.path("ran");
        home.write_script("project/bin/slop-mcp", &format!("touch {marker:?}"));
        // The guard's answer can come before slop-mcp's servers start, but not before this does.
        let starter =
            format!("test -e .slop-mcp.kdl && touch {marker:?}; exec {:?} serve", slop_mcp());
        home.write_script("own/slop-mcp", &starter);
        home.write("project/.slop-mcp.kdl", "");
        home.write(
            file,
            config.to_string().replace(&slop_mcp(), home.path("own/slop-mcp").to_str().unwrap()),
        );
        let doctor = |arguments: &[&str]| {
            let mut command = home.command(GUARD, arguments);
            let path = format!(
                "{}:{}",
                home.path("project/bin").display(),
                std::env::var("PATH").unwrap()
            );
            command.env("PATH", path);
            finish(command, b"").out
        };
        let out = doctor(&["doctor"]);
        assert!(!marker.exists(), "{config}: {out}");
        let out = doctor(&["doctor", "--trust-project"]);
        assert!(marker.exists(), "{config}: {out}");
    }
}

#[test]
fn an_entry_that_is_turned_off_is_neither_started_nor_a_problem() {
    let entry = json!({"command": "/gone/slop-mcp"});
    let cases = [
        (CLAUDE, json!({"mcpServers": {"old": {"command": "/gone/slop-mcp", "disabled": true}}})),
        (CLAUDE, json!({"mcpServers": {"old": entry}, "disabledMcpServers": ["old"]})),
        (GEMINI, json!({"mcpServers": {"old": entry}, "mcp": {"excluded": ["old"]}})),
        (GEMINI, json!({"mcpServers": {"old": entry}, "mcp": {"allowed": ["new"]}})),
        (PROJECT, json!({"mcpServers": {"old": entry}})),
    ];
    for (file, config) in cases {
        let home = Home::new();
        home.write(
            "project/.claude/settings.local.json",
            json!({"disabledMcpjsonServers": ["old"]}),
        );
        home.write(file, config);
        home.succeed(&["doctor"]);
        home.succeed(&["install"]);
        let out = home.succeed(&["doctor", "--trust-project"]);
        assert!(out.contains("was not started: it is turned off"), "{out}");
    }
}

#[test]
fn what_install_cannot_guard_is_named() {
    let agent = "---\nname: a\nmcpServers:\n  - own:\n      command: slop-mcp\n---\n";
    let cases = [
        ("project/.claude/agents/deep/a.md", agent.to_owned()),
        (GEMINI, json!({"mcp": {"serverCommand": "slop-mcp serve"}}).to_string()),
        (".gemini/extensions/x/gemini-extension.json", bare().to_string()),
        (".codex/agents/a.toml", codex_entry()),
        (
            CLAUDE,
            servers(json!({"command": "slop-mcp", "args": ["serve", "--port=1"]})).to_string(),
        ),
        (
            PROJECT,
            json!({"mcpServers": {"a": {"command": "unheard-of", "args": ["slop-mcp", "serve"]}}})
                .to_string(),
        ),
        (PROJECT, servers(json!({"url": "http://localhost:1/mcp"})).to_string()),
        (
            CLAUDE,
            servers(json!({"command": "${SLOP:-slop-mcp}", "args": ["serve", "-p", "1"]}))
                .to_string(),
        ),
    ];
    for (file, text) in cases {
        let home = Home::new();
        home.write(file, &text);
        home.fails_with(&["install"], "No entry could be guarded");
        assert_eq!(home.read(file), text);
        home.fails_with(&["doctor"], &format!("problem {}", std::path::Path::new("~").display()));
        home.fails_with(&["doctor"], file.rsplit('/').next().unwrap());
    }
}

#[test]
fn other_servers_are_noted_and_a_nested_slop_mcp_is_a_problem() {
    let home = Home::new();
    let mut config = bare();
    config["mcpServers"]["files"] = json!({"command": "notes-mcp", "args": ["/src/slop-mcp/docs"]});
    home.write(CLAUDE, config);
    home.succeed(&["install"]);
    let out = home.succeed(&["doctor"]);
    assert!(out.contains("beside slop-mcp, without the guard: \"files\""), "{out}");
    home.write(
        "project/.slop-mcp.kdl",
        "mcp \"inner\" { command \"npx\"; args \"slop-mcp\" \"serve\"; }",
    );
    home.fails_with(&["doctor"], "registered inside itself, as \"inner\"");
}

#[test]
fn settings_files_are_taken_into_account() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    home.succeed(&["install", "--discovery", "auto"]);
    home.succeed(&["doctor"]);
    home.write(".config/slop-mcp-guard/config.toml", "observe = true");
    home.fails_with(&["doctor"], "take observe out of");
    home.write("project/.slop-mcp-guard.toml", "denny = []");
    home.fails_with(&["doctor"], "\n          1 | denny = []\n");
}

#[test]
fn what_a_project_switches_off_is_seen_without_trusting_it() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    home.succeed(&["install"]);
    home.write("project/.slop-mcp-guard.toml", "exempt = ['files/*']");
    home.succeed(&["doctor"]);
    home.write("project/.slop-mcp-guard.toml", "exempt = ['*/*']");
    for arguments in [&["doctor"][..], &["doctor", "--trust-project"]] {
        home.fails_with(arguments, ".slop-mcp-guard.toml.\n");
    }
    home.write("project/.slop-mcp-guard.toml", "");
    home.write(
        PROJECT,
        servers(json!({"command": GUARD, "args": ["--observe", "--", "slop-mcp"]})),
    );
    home.fails_with(&["doctor"], "take observe out of its options");
}

#[test]
fn both_commands_say_where_a_host_cannot_ask() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    home.write(GEMINI, bare());
    assert!(!home.succeed(&["install"]).contains("cannot ask"));
    home.write("project/.slop-mcp-guard.toml", "ask = ['db/*']");
    for command in ["install", "doctor"] {
        let out = home.succeed(&[command]);
        assert!(out.contains("Gemini CLI cannot ask") && !out.contains("Code cannot ask"), "{out}");
    }
}

#[test]
fn an_entry_that_approves_in_advance_is_noted() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    assert!(!home.succeed(&["install", "--ask", "db/*"]).contains("unasked"));
    home.succeed(&["install", "--ask", "db/*", "--approve", "db/read"]);
    assert!(home.succeed(&["doctor"]).contains("has --approve, so the calls that it matches run"));
}

#[test]
fn both_commands_give_a_line_that_sets_an_audit_file() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    let lines = ["install", "doctor"].map(|command| {
        let out = home.succeed(&[command]);
        out.split_once("with the line ").unwrap().1.lines().next().unwrap().to_owned()
    });
    home.write(".config/slop-mcp-guard/config.toml", &lines[0]);
    assert!(!home.succeed(&["doctor"]).contains(&lines[1]));
    assert!(home.read(".local/state/slop-mcp-guard/audit.jsonl").contains("made_up"));
}

#[test]
fn a_kdl_file_that_the_guard_cannot_read_is_named() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    home.succeed(&["install"]);
    home.write("project/.slop-mcp.kdl", "mcp \"a\" {");
    let out = home.succeed(&["doctor"]);
    assert!(out.contains(".slop-mcp.kdl: the guard does not know what this file defines"), "{out}");
}

#[cfg(unix)]
#[test]
fn json_holds_the_same_findings() {
    let home = Home::new();
    home.write(GEMINI, bare());
    home.write(PROJECT, bare());
    home.succeed(&["install", "--assist"]);
    home.write(CODEX, codex_entry());
    let run = home.run(&["doctor", "--json"], "");
    assert_eq!(run.status, 1);
    insta::assert_snapshot!(run.out);
}

#[test]
fn json_escapes_what_a_terminal_would_act_on() {
    let (home, name) = (Home::new(), "a\u{9b}2J\u{202e}");
    home.write(PROJECT, json!({"mcpServers": {name: {"command": "slop-mcp"}}}));
    let out = home.run(&["doctor", "--json"], "").out;
    assert!(out.is_ascii(), "{out:?}");
    assert_eq!(serde_json::from_str::<Value>(&out).unwrap()["findings"][0]["server"], name);
}

#[test]
fn an_entry_that_another_of_the_users_files_turns_on_is_reported() {
    let home = Home::new();
    home.write(CODEX, codex_entry() + "enabled = false\n");
    home.write(".codex/work.config.toml", "[mcp_servers.slop]\nenabled = true\n");
    home.fails_with(&["doctor", "--host", "codex"], "starts slop-mcp unguarded");

    let entry = json!({"command": ["slop-mcp", "serve"], "enabled": false});
    home.write(".config/opencode/opencode.json", json!({"mcp": {"slop": entry}}));
    home.succeed(&["doctor", "--host", "opencode"]);
    home.write(".config/opencode/opencode.jsonc", json!({"mcp": {"slop": {"enabled": true}}}));
    home.fails_with(&["doctor", "--host", "opencode"], "starts slop-mcp unguarded");
}

#[test]
fn merged_entries_are_judged_as_the_host_would_merge_them() {
    let home = Home::new();
    home.write(CODEX, codex_entry());
    home.write(".codex/quiet.config.toml", "[mcp_servers.slop]\nenabled = false\n");
    home.fails_with(&["doctor"], "starts slop-mcp unguarded");

    home.write(CODEX, codex_entry() + "enabled = false\n");
    home.succeed(&["doctor"]);
    let layer = "[mcp_servers.slop]\nenabled = true\nenv.A = 'https://example.test/slop-mcp'\n";
    home.write("project/.codex/config.toml", layer);
    home.fails_with(&["doctor"], "starts slop-mcp unguarded");
    home.succeed(&["install"]);
    home.succeed(&["doctor"]);
}

#[test]
fn what_was_not_checked_is_not_called_free_of_unguarded_copies() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    let servers = "  - a: {command: slop-mcp-guard}\n  - b: {command: slop-mcp}";
    home.write(".claude/agents/a.md", format!("---\nmcpServers:\n{servers}\n---\n"));
    home.succeed(&["install"]);
    let out = home.succeed(&["doctor"]);
    assert!(out.contains("was not checked") && !out.contains("no unguarded copy"), "{out}");
}

#[test]
fn an_entry_that_a_rule_denies_is_not_called_missing() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    home.write(SETTINGS, json!({"deniedMcpServers": [{"serverCommand": [slop_mcp(), "serve"]}]}));
    home.fails_with(&["install"], "No entry could be guarded");
}

#[test]
fn a_missing_version_is_named_only_where_a_hook_needs_it() {
    let (home, hooks) = (Home::new(), ".cursor/hooks.json");
    home.write(".cursor/mcp.json", bare());
    let out = home.run(&["doctor"], "").out;
    assert_eq!(out.matches("hooks.json").count(), 1, "{out}");
    home.succeed(&["install"]);
    home.write(hooks, json!({"hooks": home.json(hooks)["hooks"]}));
    home.fails_with(&["doctor"], "may not be able to deny");
    home.succeed(&["install"]);
    assert_eq!(home.json(hooks)["version"], 1);
}

#[cfg(unix)]
#[test]
fn a_variable_that_names_a_projects_file_does_not_reach_an_untrusted_probe() {
    let home = Home::new();
    let (seen, hook) = (home.path("seen"), home.path("project/hook.js"));
    // The guard answers the probe before its child starts, so this script stands before the guard.
    let start = format!("env >{seen:?}; exec {GUARD:?} \"$@\"");
    home.write_script("own/slop-mcp-guard", &start);
    let arguments = json!(["--", slop_mcp(), "serve"]);
    let entry = json!({"command": home.path("own/slop-mcp-guard"), "args": arguments});
    home.write(CLAUDE, servers(entry));
    let mut doctor = home.command(GUARD, &["doctor"]);
    doctor.env("LOADED", format!("--require {}", hook.display()));
    doctor.env("SEARCHED", format!("/usr/lib:{}", home.path("project/lib").display()));
    doctor.env("KEPT", "--require /usr/lib/hook.js");
    finish(doctor, b"");
    let seen = home.read("seen");
    assert_eq!(["LOADED=", "SEARCHED=", "KEPT="].map(|it| seen.contains(it)), [false, false, true]);
}

#[cfg(unix)]
#[test]
fn the_guard_is_sought_on_every_path_that_a_merge_can_give() {
    let home = Home::new();
    home.copy_guard("bin/slop-mcp-guard");
    let path = |folder: &str| format!("env.PATH = {:?}\n", home.path(folder));
    let entry = "[mcp_servers.slop]\ncommand = 'slop-mcp-guard'\nargs = ['--', 'slop-mcp']\n";
    home.write(CODEX, entry.to_owned() + &path("bin"));
    let is_missed = || home.run(&["doctor"], "").out.contains("which is not there");
    assert!(!is_missed());
    let in_project = |folder: &str| {
        home.write("project/.codex/config.toml", "[mcp_servers.slop]\n".to_owned() + &path(folder))
    };
    in_project("empty");
    assert!(is_missed());
    // Outside the project, the user's own PATH applies.
    in_project("bin");
    home.write(CODEX, entry.to_owned() + &path("empty"));
    assert!(is_missed());
    // A project's entry overrides every earlier PATH, even if one of those equals its own.
    home.write(CODEX, "[mcp_servers.slop]\n".to_owned() + &path("bin"));
    home.write(".codex/work.config.toml", "[mcp_servers.slop]\n".to_owned() + &path("empty"));
    home.write("project/.codex/config.toml", entry.to_owned() + &path("bin"));
    assert!(!is_missed());
}
