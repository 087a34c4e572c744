//! The hooks that `install` adds, keeps and removes.

use super::*;

const LAUNCH: &str = "npx -y @modelcontextprotocol/server-memory";

#[cfg(unix)]
fn shell_hook(matcher: &str, handler: Value) -> Value {
    json!({"hooks": {"PreToolUse": [{"matcher": matcher, "hooks": [handler]}]}})
}

#[cfg(unix)]
#[test]
fn a_guard_that_is_gone_blocks_no_shell() {
    let home = Home::new();
    home.write(GEMINI, bare());
    home.write(".copilot/mcp-config.json", bare());
    let guard = home.copy_guard("bin/slop-mcp-guard");
    assert_eq!(finish(home.command(&guard, &["install"]), b"").status, 0);
    let lines = [
        home.json(GEMINI)["hooks"]["BeforeTool"][0]["hooks"][0]["command"].take(),
        home.json(".copilot/hooks/slop-mcp-guard.json")["hooks"]["PreToolUse"][0]["command"].take(),
    ];
    let payload = json!({"tool_name": "Bash", "tool_input": {"command": LAUNCH}}).to_string();
    let answers = || {
        lines.each_ref().map(|line| {
            let run =
                finish(home.command("sh", &["-c", line.as_str().unwrap()]), payload.as_bytes());
            (run.status, run.out.contains("\"deny\""))
        })
    };
    assert_eq!(answers(), [(0, true); 2]);
    fs::remove_file(guard).unwrap();
    assert_eq!(answers(), [(0, false); 2]);
    home.fails_with(&["doctor"], "which is not there");
}

#[cfg(unix)]
#[test]
fn a_hook_written_by_hand_is_neither_changed_nor_doubled() {
    let handlers = [
        json!({"type": "command", "command": format!("{GUARD} hook && touch \"$HOME/mine\"")}),
        json!({"type": "command", "command": format!("A=1 {GUARD} hook --audit-file $HOME/log")}),
        json!({"type": "command", "command": format!("sh -c '{GUARD} hook'")}),
        json!({"type": "command", "command": GUARD, "args": ["hook"]}),
        json!({"type": "command", "command": format!("A=1 {GUARD} hook --exempt 'a|b' 2>>log")}),
        json!({"type": "command", "command": format!("cd /;{GUARD} hook $MINE # a|b")}),
    ];
    for handler in handlers {
        let home = Home::new();
        home.write(CLAUDE, bare());
        home.write(SETTINGS, shell_hook("Bash", handler.clone()));
        let installed = &home.round_trip()[&home.path(SETTINGS)];
        assert!(
            installed.contains(&handler.to_string()) && !installed.contains("--host"),
            "{installed}"
        );
    }
}

#[cfg(unix)]
#[test]
fn a_hook_that_cannot_deny_is_kept_and_gets_one_beside_it() {
    let line = format!("{GUARD} hook");
    let hooks = [
        shell_hook("Edit|BashOutput", json!({"type": "command", "command": line})),
        shell_hook("^mcp__.*", json!({"type": "command", "command": line})),
        shell_hook("Bash", json!({"type": "command", "command": line, "async": true})),
        shell_hook("Bash", json!({"type": "command", "command": format!("{line} --unknown")})),
    ];
    for hook in hooks {
        let home = Home::new();
        home.write(CLAUDE, bare());
        home.write(SETTINGS, hook);
        home.fails_with(&["doctor"], "the shell hook is missing, or cannot deny");
        assert!(home.round_trip()[&home.path(SETTINGS)].contains("hook --host claude"));
    }
}

#[test]
fn doctor_sees_hooks_that_are_turned_off_in_any_layer() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    home.write(GEMINI, bare());
    home.write(CODEX, codex_entry());
    home.succeed(&["install"]);
    let name = home.json(GEMINI)["hooks"]["BeforeTool"][0]["hooks"][0]["name"].take();
    let cases = [
        (
            "claude",
            "project/.claude/settings.local.json",
            json!({"disableAllHooks": true}).to_string(),
        ),
        (
            "gemini",
            "project/.gemini/settings.json",
            json!({"hooksConfig": {"disabled": [name]}}).to_string(),
        ),
        ("codex", "project/.codex/config.toml", "features.hooks = false".into()),
    ];
    for (host, file, text) in cases {
        home.succeed(&["doctor", "--host", host]);
        home.write(file, text);
        home.fails_with(&["doctor", "--host", host], "turned off");
    }
}

#[test]
fn hooks_stay_until_the_last_project_is_done_with_them() {
    let home = Home::new();
    for project in ["a", "b"] {
        home.write(
            &format!("{project}/.mcp.json"),
            json!({"mcpServers": {project: {"command": "slop-mcp"}}}),
        );
    }
    let before = home.files();
    let run_in = |project: &str, verb: &str| {
        let mut command = home.command(GUARD, &[verb]);
        command.current_dir(home.path(project));
        finish(command, b"").out
    };
    run_in("a", "install");
    run_in("b", "install");
    assert!(run_in("b", "uninstall").contains("the hooks stay for"));
    let settings = home.read(SETTINGS);
    assert!(
        settings.contains("hook --host")
            && settings.contains("mcp__a__")
            && !settings.contains("mcp__b__")
    );
    run_in("a", "uninstall");
    assert_eq!(home.files(), before);
}

#[test]
fn codex_is_to_review_a_hook_that_was_added_and_not_one_that_was_removed() {
    let home = Home::new();
    home.write(CODEX, codex_entry());
    assert!(home.succeed(&["install"]).contains("Review the hook"));
    assert!(!home.succeed(&["uninstall"]).contains("Review"));
}

#[test]
fn two_hosts_that_read_one_folder_share_one_hook() {
    let home = Home::new();
    let file = ".copilot/hooks/slop-mcp-guard.json";
    home.write(".copilot/mcp-config.json", bare());
    home.write("project/.vscode/mcp.json", json!({"servers": bare()["mcpServers"]}));
    home.succeed(&["install"]);
    assert_eq!(home.json(file)["hooks"]["PreToolUse"].as_array().unwrap().len(), 1);
    home.succeed(&["uninstall", "--host", "copilot"]);
    assert!(home.path(file).exists());
    home.succeed(&["uninstall", "--host", "vscode"]);
    assert!(!home.path(file).exists());
}

#[test]
fn the_script_for_opencode_stops_a_launch_and_nothing_else() {
    let home = Home::new();
    home.write(".config/opencode/opencode.json", json!({"mcp": {"s": {"command": ["slop-mcp"]}}}));
    home.succeed(&["install"]);
    let script = home.read(".config/opencode/plugins/slop-mcp-guard.js");
    let answer = |script: &str, command: &str| {
        let call = format!(
            r#"const plugin = await SlopMcpGuard({{directory: "."}});
            await plugin["tool.execute.before"]({{tool: "bash"}}, {{args: {{command: {command:?}}}}});"#
        );
        finish(
            home.command("node", &["--input-type=module"]),
            (script.to_owned() + &call).as_bytes(),
        )
    };
    let denied = answer(&script, LAUNCH);
    assert!(denied.status == 1 && denied.errors.contains("get_metadata"), "{}", denied.errors);
    assert_eq!(answer(&script, "ls").status, 0);
    assert_eq!(
        answer(&script.replace("const command = [\"", "const command = [\"/gone"), LAUNCH).status,
        0
    );
}

#[test]
fn the_version_stays_for_hooks_that_the_user_has_added_since() {
    let home = Home::new();
    let file = ".cursor/hooks.json";
    home.write(".cursor/mcp.json", bare());
    home.succeed(&["install"]);
    home.write(
        file,
        home.read(file).replace("\"hooks\": {", "\"hooks\": {\"stop\": [{\"command\": \"mine\"}],"),
    );
    home.succeed(&["uninstall"]);
    assert_eq!(home.json(file), json!({"version": 1, "hooks": {"stop": [{"command": "mine"}]}}));
}

#[cfg(unix)]
#[test]
fn a_hook_where_the_host_does_not_look_does_not_count() {
    let line = format!("{GUARD} hook");
    let handler = json!({"type": "command", "command": line});
    let cases = [
        (SETTINGS, json!({"hooks": {"preToolUse": [{"hooks": [handler]}]}})),
        (SETTINGS, json!({"hooks": {"PreToolUse": [handler]}})),
        (SETTINGS, shell_hook("Bash", json!({"type": "prompt", "command": line}))),
        (PROJECT, shell_hook("Bash", handler.clone())),
        (CLAUDE, shell_hook("Bash", handler)),
    ];
    for (file, mut config) in cases {
        let home = Home::new();
        home.write(CLAUDE, bare());
        config["mcpServers"] = bare()["mcpServers"].take();
        home.write(file, config);
        home.fails_with(&["doctor"], "the shell hook is missing, or cannot deny");
        assert!(home.round_trip()[&home.path(SETTINGS)].contains("hook --host claude"));
    }
}

#[cfg(unix)]
#[test]
fn a_handwritten_hook_whose_guard_is_gone_is_a_problem() {
    for line in ["A=1 /gone/slop-mcp-guard hook", "cd / && ~/gone/slop-mcp-guard hook"] {
        let home = Home::new();
        home.write(CLAUDE, bare());
        home.write(SETTINGS, shell_hook("Bash", json!({"type": "command", "command": line})));
        home.fails_with(&["doctor"], "gone/slop-mcp-guard, which is not there");
    }
}

#[cfg(unix)]
#[test]
fn a_handwritten_hook_is_listed_as_untried() {
    let home = Home::new();
    home.write(".copilot/mcp-config.json", bare());
    let handler = json!({"type": "command", "bash": format!("{GUARD} hook")});
    home.write(".copilot/hooks/mine.json", json!({"hooks": {"preToolUse": [handler]}}));
    home.succeed(&["install"]);
    let out = home.succeed(&["doctor"]);
    assert!(
        out.contains("untried ~/.copilot/hooks/mine.json") && !out.contains("are in place"),
        "{out}"
    );
    assert!(!home.read(".copilot/hooks/slop-mcp-guard.json").contains("PreToolUse"));
}

#[test]
fn uninstall_does_not_name_a_host_that_only_shares_the_hooks_file() {
    let home = Home::new();
    home.write("project/.vscode/mcp.json", json!({"servers": bare()["mcpServers"]}));
    home.succeed(&["install"]);
    let out = home.succeed(&["uninstall", "--scope", "user"]);
    assert!(out.contains("VS Code") && !out.contains("Copilot CLI"), "{out}");
    assert!(!home.path(".copilot").exists());
}

#[test]
fn doctor_sees_that_codex_has_the_hook_at_this_position_turned_off() {
    let home = Home::new();
    home.write(CODEX, codex_entry());
    home.write(".codex/hooks.json", json!({"hooks": {"PreToolUse": [{"hooks": []}]}}));
    home.succeed(&["install"]);
    let installed = home.read(CODEX);
    let turn_off = |position: &str| {
        let file = home.path(".codex").join("hooks.json");
        let key = format!("{}:pre_tool_use:{position}", file.display());
        home.write(CODEX, format!("{installed}[hooks.state.{key:?}]\nenabled = false\n"));
    };
    turn_off("0:1");
    home.succeed(&["doctor"]);
    turn_off("1:0");
    home.fails_with(&["doctor"], "the guard's hook is turned off");
}

#[cfg(unix)]
#[test]
fn a_requoted_hook_of_vs_code_is_not_said_to_lose_its_denial() {
    let (home, file) = (Home::new(), ".copilot/hooks/slop-mcp-guard.json");
    home.write("project/.vscode/mcp.json", json!({"servers": {"slop": {"command": "slop-mcp"}}}));
    home.succeed(&["install"]);
    let requoted = home.read(file).replace("--host copilot", "--host 'copilot'");
    assert_ne!(requoted, home.read(file));
    home.write(file, requoted);
    home.succeed(&["doctor", "--host", "vscode"]);
}
