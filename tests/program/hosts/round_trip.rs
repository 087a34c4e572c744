//! `uninstall` gives back what was there before `install`.

use proptest::prelude::*;
use proptest::sample::select;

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

/// Each `·` becomes some blanks or a comment, each `¸` perhaps a trailing comma.
fn styled(
    forms: &'static [&'static str],
    gaps: &'static [&'static str],
) -> impl Strategy<Value = String> {
    let choices = prop::collection::vec((select(gaps), any::<bool>()), 64);
    (select(forms), choices, any::<(bool, bool)>()).prop_map(|(form, choices, (bom, crlf))| {
        let mut choices = choices.into_iter();
        let mut text = String::from(if bom { "\u{feff}" } else { "" });
        for c in form.chars() {
            match c {
                '·' => text += choices.next().unwrap().0,
                '¸' => text += if choices.next().unwrap().1 { "," } else { "" },
                _ => text.push(c),
            }
        }
        if crlf { text.replace('\n', "\r\n") } else { text }
    })
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 150,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn uninstall_gives_back_the_same_bytes_in_any_style(
        json in styled(&[
            r#"·{·"n":·12345678901234567890123.0,·"mcpServers":·{·"s":·{·"command":·"slop\u002dmcp"·¸·}·}·¸·}·"#,
            r#"{·"hooks":·{·},·"mcpServers":{"s":{·"args":·[·],·"command":"slop-mcp"·}},·"cut":"\ud83d"}"#,
            r#"{"mcpServers":{"s":{"command":"slop-mcp","args":[·"serve"·¸·]}},"hooks":{·"BeforeTool":[·]·¸·}}"#,
            r#"{"mcpServers":{"s":{"command":"slop-mcp"}},·"hooks":{"BeforeTool":[·{"hooks":[]}·¸·]}}"#,
            r#"{"mcpServers":{"s":{"command":"slop-mcp"}},·"hooks":{·"AfterTool":[]·¸·}}"#,
        ], &["", "", " ", "\n", "\n  ", " \n\t", "\n\n    ", " // a, ] \n", "/* , */", "\n  /* é */ "]),
        toml in styled(&[
            "a = 1\n[mcp_servers.s]\ncommand = \"slop-mcp\"",
            "[mcp_servers.\"s p\"]\n  command='slop-mcp' # c\n\n[mcp_servers.\"s p\".env]\nA = \"1\"\n",
            "[mcp_servers.s]\nargs = [·'serve'·¸·]\ncommand = '''slop-mcp'''\n",
            "[mcp_servers.s]\ncommand = 'slop-mcp'\nargs = [·]\n",
            "mcp_servers.s = { env.A = '1', command = 'slop-mcp', env.B = '2' }\n",
            "[mcp_servers]\ns = { command = 'slop-mcp' }\nt.command = 'slop-mcp'\n",
        ], &["", " ", "\n", "\n  ", " # a, ] \n"]),
        hooks in select(&["", "\n", "{}", "{}\n", "{\n}\n", "{ }", "{ }\n", "{  }\n", "{\n  \"version\": 1\n}"][..]),
    ) {
        let home = Home::new();
        home.write(GEMINI, json);
        home.write(CODEX, toml);
        home.write(".cursor/mcp.json", bare());
        for file in [".codex/hooks.json", ".cursor/hooks.json"] {
            home.write(file, hooks);
        }
        let installed = home.round_trip();
        for (file, events) in [(GEMINI, 3), (".codex/hooks.json", 1), (".cursor/hooks.json", 1)] {
            prop_assert_eq!(installed[&home.path(file)].matches(" hook --host ").count(), events);
        }
        for file in [GEMINI, CODEX] {
            let text = &installed[&home.path(file)];
            prop_assert!(text.contains("\"--\""));
            prop_assert!(!text.contains('\r') || !text.replace("\r\n", "").contains('\n'));
        }
    }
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
    home.write(SETTINGS, format!("{:#}", json!({"hooks": {}, "deniedMcpServers": []})));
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
