//! slop-mcp as a Claude Code plugin.

use super::*;

const PLUGIN_ENTRY: &str = ".claude/plugins/cache/tools/slop-mcp/1/mcp.json";

fn switch(is_on: bool) -> Value {
    json!({"enabledPlugins": {"slop-mcp@tools": is_on}})
}

#[test]
fn a_plugin_gets_a_guarded_entry_in_its_place_which_follows_its_updates() {
    let home = Home::new();
    home.write(CLAUDE, "{\n  \"mcpServers\": {}\n}\n");
    home.add_plugin("1", json!(["slop-mcp@1", "serve"]));
    home.round_trip();
    home.succeed(&["install", "--assist"]);
    home.add_plugin("2", json!(["slop-mcp@2", "serve"]));
    home.succeed(&["install"]);
    let arguments = json!(["--assist", "--", "npx", "slop-mcp@2", "serve"]);
    assert_eq!(home.json(CLAUDE)["mcpServers"][OVERRIDE]["args"], arguments);
    assert!(home.read(SETTINGS).contains("mcp__plugin_slop-mcp_slop-mcp__"));
}

#[test]
fn the_hooks_of_a_removed_plugin_go_with_its_override() {
    let home = Home::new();
    home.write(CLAUDE, "{}");
    home.add_plugin("1", json!(["slop-mcp", "serve"]));
    home.succeed(&["install"]);
    assert!(home.read(SETTINGS).contains(OVERRIDE));
    home.write(".claude/plugins/installed_plugins.json", json!({"version": 2, "plugins": {}}));
    home.run(&["install"], "");
    let files = home.read(CLAUDE) + &home.read(SETTINGS);
    assert!(!files.contains(OVERRIDE), "{files}");
}

#[test]
fn nothing_is_said_of_the_plugin_until_the_user_has_it() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    assert!(!(home.succeed(&["install"]) + &home.read(SETTINGS)).contains("plugin"));
    home.add_plugin("1", json!(["slop-mcp", "serve"]));
    home.fails_with(&["doctor"], "has no guarded entry in its place");
}

#[test]
fn a_plugins_own_variables_are_replaced_or_it_is_left_running() {
    let home = Home::new();
    home.add_plugin("1", json!([]));
    let entry =
        json!({"command": "${CLAUDE_PLUGIN_DATA}/slop-mcp", "cwd": "${CLAUDE_PLUGIN_ROOT}"});
    home.write(PLUGIN_ENTRY, servers(entry));
    home.succeed(&["install"]);
    let entry = home.json(CLAUDE)["mcpServers"][OVERRIDE].take();
    assert!(entry["args"][1].as_str().unwrap().ends_with("slop-mcp-tools/slop-mcp"));
    assert_eq!(entry["cwd"], entry["env"]["CLAUDE_PLUGIN_ROOT"]);

    home.write(
        PLUGIN_ENTRY,
        servers(json!({"command": "slop-mcp", "env": {"A": "${user_config.a}"}})),
    );
    home.write(CLAUDE, bare());
    home.succeed(&["install"]);
    assert!(!home.read(CLAUDE).contains(OVERRIDE) && !home.read(SETTINGS).contains(OVERRIDE));
    home.fails_with(&["doctor"], "variables that only a plugin gets");
}

#[test]
fn a_plugin_that_a_project_turns_on_is_guarded_there_alone() {
    let home = Home::new();
    home.add_plugin("1", json!(["slop-mcp", "serve"]));
    home.write(SETTINGS, switch(false));
    home.write("project/.claude/settings.local.json", switch(true));
    home.round_trip();
    home.succeed(&["install"]);
    let installed = home.json(CLAUDE);
    assert_eq!(installed.get("mcpServers"), None);
    assert!(installed["projects"].to_string().contains(OVERRIDE));

    let install_elsewhere = || {
        let mut elsewhere = home.command(GUARD, &["install"]);
        elsewhere.current_dir(home.path(".claude/plugins"));
        assert_eq!(finish(elsewhere, b"").status, 0);
        assert!(home.read(SETTINGS).contains(OVERRIDE), "the project still needs its hooks");
    };
    install_elsewhere();
    assert_eq!(home.json(CLAUDE), installed);
    let mut with_users_entry = installed;
    with_users_entry["mcpServers"] = bare()["mcpServers"].take();
    home.write(CLAUDE, with_users_entry);
    install_elsewhere();
}

#[test]
fn an_override_that_runs_where_its_plugin_is_off_is_named() {
    let home = Home::new();
    home.add_plugin("1", json!(["slop-mcp", "serve"]));
    home.write("project/.claude/settings.json", switch(false));
    assert!(home.succeed(&["install"]).contains("this project turns its plugin off"));
}

#[test]
fn a_plugin_that_reaches_slop_mcp_over_http_is_named_and_not_replaced() {
    let entries = [
        json!({"type": "http", "url": "http://localhost:1/mcp"}),
        json!({"command": "slop-mcp", "args": ["serve", "--port", "1"]}),
    ];
    for entry in entries {
        let home = Home::new();
        home.write(CLAUDE, bare());
        home.write(SETTINGS, switch(true));
        home.add_plugin("1", json!([]));
        home.write(PLUGIN_ENTRY, servers(entry));
        home.succeed(&["install"]);
        assert!(!home.read(CLAUDE).contains(OVERRIDE) && !home.read(SETTINGS).contains(OVERRIDE));
        home.fails_with(&["doctor"], &format!("the plugin's server \"{OVERRIDE}\""));
    }
}
