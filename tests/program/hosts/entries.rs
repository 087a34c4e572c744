//! An entry that started before `install` starts after it.

use super::*;

#[test]
fn options_are_replaced_by_new_ones_and_kept_without_any() {
    let home = Home::new();
    home.write(GEMINI, bare());
    let hook = || home.json(GEMINI)["hooks"]["BeforeTool"][0]["hooks"][0]["command"].to_string();
    let arguments = || home.json(GEMINI)["mcpServers"]["slop-mcp"]["args"].take();
    home.succeed(&["install", "--observe", "--audit-file", "log"]);
    home.write(GEMINI, home.read(GEMINI).replace(" hook ", " hook --exempt mine "));
    assert!(home.succeed(&["install"]).contains("Options: --observe"));
    assert_eq!(arguments()[2], json!(home.path("project/log")));
    assert!(hook().contains("--observe") && hook().contains("--audit-file"));
    assert!(
        home.succeed(&["install", "--assist"]).contains("its options were --observe --audit-file")
    );
    assert_eq!(arguments(), json!(["--assist", "--", slop_mcp(), "serve"]));
    assert!(hook().contains(" hook --host gemini --exempt mine") && !hook().contains("--observe"));
    assert_eq!(home.run(&["install", "--deny", "no-slash"], "").status, 1);
}

#[test]
fn a_new_entry_gets_the_users_options_but_never_a_projects() {
    let home = Home::new();
    let arguments = |file: &str| home.json(file)["mcpServers"]["slop-mcp"]["args"].take();
    home.write(
        PROJECT,
        servers(json!({"command": GUARD, "args": ["--observe", "--", "slop-mcp"]})),
    );
    home.write(CLAUDE, bare());
    home.succeed(&["install"]);
    assert_eq!(arguments(CLAUDE)[0], "--");
    assert!(!home.read(SETTINGS).contains("--observe"));

    home.succeed(&["install", "--deny", "db/drop"]);
    home.write(GEMINI, bare());
    home.succeed(&["install", "--host", "gemini"]);
    assert_eq!(arguments(GEMINI), json!(["--deny", "db/drop", "--", slop_mcp(), "serve"]));
}

#[test]
fn options_with_which_the_guard_would_not_start_are_not_installed() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    home.write("project/file", "");
    let before = home.files();
    for options in
        [["--config", "missing.toml"], ["--audit-file", "file/log"], ["--audit-file", "."]]
    {
        let run = home.run(&["install", options[0], options[1]], "");
        assert!(run.status == 1 && run.errors.contains("would not start"), "{}", run.errors);
    }
    assert_eq!(home.files(), before);
}

#[test]
fn a_command_that_holds_a_line_stays_a_line() {
    let home = Home::new();
    let line = "npx -y @standardbeagle/slop-mcp@latest serve";
    home.write(".cursor/mcp.json", servers(json!({"command": line})));
    home.round_trip();
    home.succeed(&["install", "--deny", "db/*"]);
    let entry = home.json(".cursor/mcp.json")["mcpServers"]["slop-mcp"].take();
    assert!(entry["command"].as_str().unwrap().ends_with(&format!(" --deny db/* -- {line}")));
    assert_eq!(entry.get("args"), None);
}

#[test]
fn an_entry_that_another_file_half_replaces_is_named_and_left() {
    for partial in ["args = ['serve']", "command = 'slop-mcp'"] {
        for file in
            ["project/.codex/config.toml", ".codex/fast.config.toml", "other/.codex/config.toml"]
        {
            let home = Home::new();
            let trusted = format!("[projects.{:?}]\n", home.path("other"));
            home.write(CODEX, codex_entry() + &trusted);
            home.write(file, format!("[mcp_servers.slop]\n{partial}\n"));
            let before = home.files();
            home.fails_with(&["install"], "replaces only one of its command and args");
            assert_eq!(home.files(), before);
            home.write(file, "[mcp_servers.slop]\nstartup_timeout_sec = 40\n");
            home.succeed(&["install"]);
        }
    }
}

#[test]
fn rules_that_name_the_command_hold_as_before() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    let rule = json!({"serverCommand": [slop_mcp(), "serve"]});
    for key in ["allowedMcpServers", "deniedMcpServers"] {
        home.write(SETTINGS, json!({key: [rule]}));
        home.fails_with(&["install"], key);
        assert_eq!(home.json(CLAUDE), bare());
    }
    // Under wine `GUARD` lacks the drive letter and the backslashes that `install` writes.
    let guard = std::path::absolute(GUARD).unwrap();
    let guarded = json!({"serverCommand": [guard, "--", slop_mcp(), "serve"]});
    home.write(SETTINGS, json!({"allowedMcpServers": [rule, guarded]}));
    home.succeed(&["install"]);
    home.succeed(&["doctor"]);
}

#[cfg(unix)]
#[test]
fn a_teams_file_names_the_guard_without_a_home_path() {
    let home = Home::new();
    let guard = home.copy_guard("bin/slop-mcp-guard");
    let own_path = json!({"command": "slop-mcp", "env": {"PATH": "/usr/bin"}});
    home.write(PROJECT, json!({"mcpServers": {"plain": {"command": "slop-mcp"}, "own": own_path}}));
    home.write(
        "project/.codex/config.toml",
        "[mcp_servers.s]\ncommand = 'slop-mcp'\nenv.PATH = '/usr/bin'\n",
    );
    let log = home.path("log").display().to_string();
    let mut install =
        home.command(&guard, &["install", "--scope", "project", "--audit-file", &log]);
    install.env("PATH", home.path("bin"));
    let run = finish(install, b"");

    let entries = home.json(PROJECT)["mcpServers"].take();
    assert_eq!(
        entries["plain"],
        json!({"command": "slop-mcp-guard", "args": ["--audit-file", "~/log", "--", "slop-mcp"]})
    );
    assert_eq!(entries["own"]["command"], "${HOME}/bin/slop-mcp-guard");
    assert!(run.out.contains("a team's file must not hold your home path"), "{}", run.out);
    let home_path = home.path("").display().to_string();
    let mut shared =
        home.files().into_iter().filter(|(path, _)| path.starts_with(home.path("project")));
    assert!(shared.all(|(_, text)| !text.contains(&home_path)));
}

#[cfg(unix)]
#[test]
fn a_variable_is_not_written_where_one_host_would_not_replace_it() {
    let home = Home::new();
    home.write(PROJECT, bare());
    home.write(".qwen/settings.json", "{}");
    let mut install = home.command(home.copy_guard("bin/slop-mcp-guard"), &["install"]);
    install.env("PATH", "/nowhere");
    assert!(finish(install, b"").out.contains("put slop-mcp-guard on the PATH"));
    assert_eq!(home.json(PROJECT), bare());

    // `doctor` must not send the user to an `install` that would refuse.
    let mut doctor = home.command(home.path("bin/slop-mcp-guard"), &["doctor"]);
    doctor.env("PATH", "/nowhere");
    let out = finish(doctor, b"").out;
    assert!(out.contains("put slop-mcp-guard on the PATH") && !out.contains("--host"), "{out}");
}

#[cfg(unix)]
#[test]
fn a_guard_in_a_cache_installs_a_copy_that_outlives_it() {
    for cache in [".npm/_npx/1f/node_modules/slop-mcp-guard-linux-x64/bin", "uv/archive-v0/1f/bin"]
    {
        let home = Home::new();
        home.write(CLAUDE, bare());
        let guard = home.copy_guard(&format!("{cache}/slop-mcp-guard"));
        let mut install = home.command(&guard, &["install"]);
        install.env("PATH", home.path(cache));
        assert_eq!(finish(install, b"").status, 0);
        fs::remove_dir_all(home.path(cache)).unwrap();

        let copy = home.path(".local/share/slop-mcp-guard/bin/slop-mcp-guard");
        assert_eq!(home.json(CLAUDE)["mcpServers"]["slop-mcp"]["command"], json!(copy));
        assert!(home.succeed(&["doctor"]).contains("a blind call got"));
        home.succeed(&["uninstall", "--host", "codex"]);
        assert!(copy.exists());
        let by_hand =
            r"notify = ['C:\Users\a\AppData\Local\slop-mcp-guard\bin\slop-mcp-guard.exe']";
        home.write(CODEX, by_hand);
        home.succeed(&["uninstall"]);
        assert!(copy.exists());
        home.write(CODEX, "");
        home.succeed(&["uninstall"]);
        assert!(!home.path(".local/share/slop-mcp-guard").exists());
    }
}

#[test]
fn a_host_that_is_not_there_gets_no_hooks_for_a_file_that_it_would_read() {
    let home = Home::new();
    home.write(PROJECT, bare());
    home.write(".qwen/settings.json", "{}");
    let installed = home.round_trip();
    assert!(installed[&home.path(".qwen/settings.json")].contains("hook --host qwen"));
    assert!(!installed.keys().any(|path| path.starts_with(home.path(".copilot"))));

    // Versions up to 0.2.0 left this folder behind after an install for VS Code.
    fs::create_dir_all(home.path(".copilot/hooks")).unwrap();
    assert!(!home.succeed(&["install"]).contains("Copilot"));
}

#[test]
fn observing_is_not_written_into_a_teams_file_without_a_warning() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    assert!(!home.succeed(&["install", "--observe"]).contains("warning"));
    home.write(PROJECT, bare());
    let out = home.succeed(&["install"]);
    assert!(out.contains("gets --observe, which turns the guard off for all"), "{out}");
}

#[cfg(unix)]
#[test]
fn a_launcher_that_npm_has_put_on_path_counts_as_the_guard() {
    let home = Home::new();
    home.write(PROJECT, bare());
    // This is how npm lays out a global package on Windows.
    let guard = home.copy_guard("npm/node_modules/slop-mcp-guard-x64/bin/slop-mcp-guard");
    home.write_script("npm/slop-mcp-guard", "exit 1");
    let mut install = home.command(guard, &["install"]);
    install.env("PATH", home.path("npm"));
    assert_eq!(finish(install, b"").status, 0);
    assert_eq!(home.json(PROJECT)["mcpServers"]["slop-mcp"]["command"], "slop-mcp-guard");
}

#[cfg(unix)]
#[test]
fn secrets_are_never_printed() {
    let home = Home::new();
    let line = "echo \"$0 $1 $KEY\" >&2; exit; slop-mcp serve";
    let arguments = ["-c", line, "--token=hidden-1", "https://me:hidden-2@example.test"];
    home.write(
        CLAUDE,
        servers(json!({"command": "sh", "args": arguments, "env": {"KEY": "hidden-3"}})),
    );
    for command in ["doctor", "install", "doctor", "uninstall"] {
        let run = home.run(&[command], "");
        assert!(run.out.contains("\"slop-mcp\"") && !run.out.contains("hidden"), "{}", run.out);
    }
}

#[test]
fn a_hook_follows_its_own_hosts_entry() {
    let home = Home::new();
    home.write(CLAUDE, servers(json!({"command": GUARD, "args": ["--", "slop-mcp"]})));
    home.write(GEMINI, servers(json!({"command": GUARD, "args": ["--observe", "--", "slop-mcp"]})));
    home.succeed(&["install"]);
    assert!(!home.read(SETTINGS).contains("--observe"));
    assert!(home.json(GEMINI)["hooks"].to_string().contains("--observe"));
}

#[test]
fn a_guarded_entry_on_a_port_is_not_called_guarded() {
    let home = Home::new();
    let arguments = ["--", "slop-mcp", "serve", "-p", "1"];
    home.write(CLAUDE, servers(json!({"command": GUARD, "args": arguments})));
    let out = home.run(&["install"], "").out;
    assert!(out.contains("the guard refuses to start it"), "{out}");
    assert!(!out.contains("is guarded already"), "{out}");
}
