//! `uninstall` gives back what was there before `install`.

use super::*;

#[cfg(unix)]
#[test]
fn every_host_and_scope_is_wrapped_and_given_back() {
    let home = Home::new();
    let npx = json!({"command": "npx", "args": ["-y", "@standardbeagle/slop-mcp@latest", "serve"]});
    let other = json!({"command": "npx", "args": ["notes-mcp", "slop-mcp"]});
    let user =
        json!({"mcpServers": {"a": npx, "other": other}, "projects": {"/p": servers(npx.clone())}});
    home.write(CLAUDE, format!("{user:#}"));
    home.write(
        "project/.mcp.json",
        servers(json!({"command": "uvx", "args": ["slop-mcp", "serve"]})),
    );
    home.write(CODEX, "[mcp_servers.slop]\ncommand = 'slop-mcp' # mine\nargs = ['serve']\n");
    let desktop = if cfg!(target_os = "macos") { "Library/Application Support" } else { ".config" };
    let desktop = format!("{desktop}/Claude/claude_desktop_config.json");
    for file in [GEMINI, "project/.gemini/settings.json", ".cursor/mcp.json", &desktop] {
        home.write(file, servers(json!({"command": "slop-mcp"})));
    }
    for file in [".qwen/settings.json", ".copilot/mcp-config.json"] {
        home.write(file, servers(json!({"command": "slop-mcp", "args": ["serve"]})));
    }
    let local = json!({"type": "local", "command": ["slop-mcp", "serve"]});
    home.write(".config/opencode/opencode.json", json!({"mcp": {"slop": local}}));
    home.write("project/.vscode/mcp.json", json!({"servers": {"slop": npx}}));
    let installed = home.round_trip();
    let shown = installed.iter().filter(|(path, _)| {
        !path.starts_with(home.path(&desktop)) && !path.ends_with("receipt.json")
    });
    let shown = shown.map(|(path, text)| {
        format!("== {}\n{text}\n", path.strip_prefix(home.path("")).unwrap().display())
    });
    let guard = std::path::Path::new(GUARD).canonicalize().unwrap().display().to_string();
    let page = shown.collect::<String>().replace(&*shlex::try_quote(&guard).unwrap(), "GUARD");
    insta::assert_snapshot!(page.replace(&guard, "GUARD"));
    assert!(installed[&home.path(&desktop)].contains(&guard));
}

#[cfg(target_os = "linux")]
#[test]
fn the_other_homes_of_vs_code_and_claude_desktop_are_found() {
    let home = Home::new();
    let editors = [".config/Code - Insiders/User/mcp.json", ".vscode-server/data/User/mcp.json"];
    let desktop =
        "AppData/Local/Packages/Claude_1a/LocalCache/Roaming/Claude/claude_desktop_config.json";
    for file in editors {
        home.write(file, json!({"servers": bare()["mcpServers"]}));
    }
    home.write(desktop, bare());
    let installed = home.round_trip();
    for file in editors.into_iter().chain([desktop]) {
        assert!(installed[&home.path(file)].contains("\"--\""), "{file}");
    }
}

#[test]
fn an_empty_folder_of_the_users_own_stays() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    for folder in [".claude", ".local"] {
        fs::create_dir(home.path(folder)).unwrap();
    }
    home.round_trip();
}

#[test]
fn uninstall_keeps_edits_made_since() {
    let home = Home::new();
    home.write(GEMINI, bare());
    home.succeed(&["install"]);
    let (mut edited, mut expected) = (home.json(GEMINI), bare());
    let mine = json!({"type": "command", "command": "mine"});
    edited["hooks"]["BeforeTool"][0]["hooks"].as_array_mut().unwrap().push(mine.clone());
    expected["hooks"] = json!({"BeforeTool": [{"matcher": "run_shell_command", "hooks": [mine]}]});
    for config in [&mut edited, &mut expected] {
        config["mcpServers"]["slop-mcp"]["args"].as_array_mut().unwrap().push("--quiet".into());
    }
    home.write(GEMINI, format!("{edited:#}"));
    home.succeed(&["uninstall"]);
    assert_eq!(home.json(GEMINI), expected);
}

#[test]
fn empty_containers_of_the_users_own_stay() {
    let home = Home::new();
    home.write(CLAUDE, format!("{:#}", servers(json!({"command": "slop-mcp", "args": []}))));
    home.write(SETTINGS, format!("{:#}", json!({"hooks": {}})));
    home.write(GEMINI, json!({"mcpServers": bare()["mcpServers"], "hooks": {"BeforeTool": []}}));
    home.round_trip();

    let names = [CLAUDE, SETTINGS, GEMINI];
    let before = names.map(|name| home.json(name));
    home.succeed(&["install"]);
    for name in names {
        home.write(name, home.json(name));
    }
    home.succeed(&["uninstall"]);
    assert_eq!(names.map(|name| home.json(name)), before, "after a formatter has been over them");
}

#[test]
fn a_scope_leaves_the_others_files_alone() {
    let home = Home::new();
    for file in [CLAUDE, PROJECT, GEMINI, "project/.gemini/settings.json"] {
        home.write(file, bare());
    }
    let before = home.files();
    let changed = || -> Vec<bool> {
        let files = home.files().into_iter().filter(|(path, text)| before.get(path) != Some(text));
        let files = files.filter(|(path, _)| !path.ends_with("receipt.json"));
        files.map(|(path, _)| path.starts_with(home.path("project"))).collect()
    };
    home.succeed(&["install", "--scope", "project"]);
    assert_eq!(changed(), [true; 3]);
    assert!(home.read("project/.claude/settings.local.json").contains("hook --host claude"));
    home.succeed(&["uninstall", "--scope", "user"]);
    assert_eq!(changed(), [true; 3]);
    home.succeed(&["uninstall", "--scope", "project"]);
    home.succeed(&["install", "--scope", "user"]);
    assert_eq!(changed(), [false; 3]);
    home.succeed(&["uninstall"]);
    assert_eq!(home.files(), before);
}
