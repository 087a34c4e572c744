//! `install`, `uninstall` and `doctor`, each in a home directory of its own.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::sample::select;
use serde_json::{Value, json};

use crate::support::*;

const CLAUDE: &str = ".claude.json";
const SETTINGS: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const STAND_IN: &str = "plugin:slop-mcp:slop-mcp";

impl Home {
    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    fn succeed(&self, arguments: &[&str]) -> String {
        let run = self.run(arguments, "");
        assert_eq!(run.status, 0, "{arguments:?}: {}{}", run.out, run.errors);
        run.out
    }

    fn files(&self) -> BTreeMap<PathBuf, String> {
        let (mut found, mut folders) = (BTreeMap::new(), vec![self.path("")]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                if path.is_dir() {
                    folders.push(path);
                } else {
                    found.insert(path.clone(), fs::read_to_string(path).unwrap());
                }
            }
        }
        found
    }

    /// Returns the files as they were while the guard was installed.
    fn round_trip(&self) -> BTreeMap<PathBuf, String> {
        let before = self.files();
        self.succeed(&["install", "--dry-run"]);
        assert_eq!(self.files(), before);
        self.succeed(&["install"]);
        let installed = self.files();
        self.succeed(&["install"]);
        assert_eq!(self.files(), installed);
        self.succeed(&["install", "--deny", "a/b", "--observe"]);
        self.succeed(&["uninstall"]);
        assert_eq!(self.files(), before, "{installed:#?}");
        installed
    }

    fn add_plugin(&self, version: &str, arguments: Value) {
        let root = format!(".claude/plugins/cache/tools/slop-mcp/{version}");
        let manifest = json!({"name": "slop-mcp", "mcpServers": "./mcp.json"});
        self.write(&format!("{root}/.claude-plugin/plugin.json"), manifest);
        self.write(
            &format!("{root}/mcp.json"),
            servers(json!({"command": "npx", "args": arguments})),
        );
        let record = json!({"scope": "user", "installPath": self.path(&root)});
        let installed = json!({"version": 2, "plugins": {"slop-mcp@tools": [record]}});
        self.write(".claude/plugins/installed_plugins.json", installed);
    }
}

fn servers(entry: Value) -> Value {
    json!({"mcpServers": {"slop-mcp": entry}})
}

fn bare() -> Value {
    servers(json!({"command": slop_mcp(), "args": ["serve"]}))
}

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
    let installed = home.round_trip();
    let shown = installed.iter().filter(|(path, _)| !path.starts_with(home.path(&desktop)));
    let shown = shown.map(|(path, text)| {
        format!("== {}\n{text}\n", path.strip_prefix(home.path("")).unwrap().display())
    });
    let guard = Path::new(GUARD).canonicalize().unwrap().display().to_string();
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
        hooks in select(&["", "\n", "{}", "{}\n", "{\n}\n", "{ }", "{ }\n", "{\n  \"version\": 1\n}"][..]),
    ) {
        let home = Home::new();
        home.write(GEMINI, json);
        home.write(CODEX, toml);
        home.write(".codex/hooks.json", hooks);
        let installed = home.round_trip();
        for file in [GEMINI, ".codex/hooks.json"] {
            prop_assert_eq!(installed[&home.path(file)].matches(" hook\"").count(), 1);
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
fn options_are_replaced_by_new_ones_and_kept_without_any() {
    let home = Home::new();
    home.write(GEMINI, bare());
    let hook = || home.json(GEMINI)["hooks"]["BeforeTool"][0]["hooks"][0]["command"].to_string();
    let arguments = || home.json(GEMINI)["mcpServers"]["slop-mcp"]["args"].take();
    home.succeed(&["install", "--observe", "--audit-file", "log"]);
    home.write(GEMINI, home.read(GEMINI).replace(" hook ", " hook --exempt mine "));
    assert!(home.succeed(&["install"]).contains("It keeps --observe"));
    assert_eq!(arguments()[2], json!(home.path("project/log")));
    assert!(hook().contains("--observe --audit-file"));
    home.succeed(&["install", "--assist"]);
    assert_eq!(arguments(), json!(["--assist", "--", slop_mcp(), "serve"]));
    assert!(hook().ends_with(" hook --exempt mine\""));
    assert_eq!(home.run(&["install", "--deny", "no-slash"], "").status, 1);
}

#[test]
fn a_config_that_does_not_parse_is_named_and_left_alone() {
    let home = Home::new();
    home.write(CLAUDE, "{\n  \"a\": 1\n  \"b\": 2\n}");
    home.write(CODEX, "a = 1\nb = \n");
    home.write(GEMINI, bare());
    let before = [home.read(CLAUDE), home.read(CODEX)];
    let run = home.run(&["install"], "");
    assert_eq!((run.status, [home.read(CLAUDE), home.read(CODEX)]), (1, before));
    assert!(run.out.contains("~/.claude.json does not parse at line 2, column 9"), "{}", run.out);
    assert!(run.out.contains("~/.codex/config.toml does not parse at line 2"));
    assert!(home.read(GEMINI).contains("\"--\""));
}

#[cfg(unix)]
#[test]
fn links_modes_and_awkward_paths_survive() {
    use std::os::unix::fs::{PermissionsExt, symlink};
    let home = Home::new();
    home.write("dotfiles/claude", bare());
    fs::set_permissions(home.path("dotfiles/claude"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("dotfiles/claude", home.path(CLAUDE)).unwrap();
    let guard = home.path("it's a \"$dir\"/slop-mcp-guard");
    fs::create_dir(guard.parent().unwrap()).unwrap();
    // A file that this process had open for writing could be too busy to run.
    assert!(home.command("cp", &[GUARD, guard.to_str().unwrap()]).status().unwrap().success());
    assert_eq!(finish(home.command(&guard, &["install"]), b"").status, 0);

    assert!(home.path(CLAUDE).is_symlink());
    assert_eq!(fs::metadata(home.path(CLAUDE)).unwrap().permissions().mode() & 0o777, 0o640);
    let settings = home.json(SETTINGS);
    let hook = settings["hooks"]["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap();
    let payload = br#"{"tool_name":"Bash","tool_input":{"command":"notes-mcp"}}"#;
    assert_eq!(finish(home.command("sh", &["-c", hook]), payload).status, 2);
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
    assert_eq!(home.json(CLAUDE)["mcpServers"][STAND_IN]["args"], arguments);
    assert!(home.read(SETTINGS).contains("mcp__plugin_slop-mcp_slop-mcp__"));
}

#[test]
fn a_plugin_that_no_file_shows_is_blocked_until_one_does() {
    let home = Home::new();
    home.write(CLAUDE, bare());
    home.succeed(&["install"]);
    assert_eq!(home.json(SETTINGS)["deniedMcpServers"][0]["serverName"], STAND_IN);
    home.add_plugin("1", json!(["slop-mcp", "serve"]));
    assert!(home.run(&["doctor"], "").out.contains("has no guarded entry in its place"));
    home.succeed(&["install"]);
    assert_eq!(home.json(SETTINGS).get("deniedMcpServers"), None);
}

#[test]
fn doctor_proves_the_refusal_and_names_each_fault_with_its_fix() {
    let home = Home::new();
    let finds = |finding: &str| {
        let run = home.run(&["doctor"], "");
        assert!(run.status == 1 && run.out.contains(finding), "{}", run.out);
        assert_eq!(run.out.matches("  problem ").count(), run.out.matches("Fix: ").count());
    };
    finds("No entry that starts slop-mcp");
    home.write(CLAUDE, bare());
    finds("starts slop-mcp unguarded");
    finds("the shell hook is missing");
    home.succeed(&["install", "--observe"]);
    finds("let a blind call through");
    home.succeed(&["install", "--assist", "--rpc-errors"]);
    insta::assert_snapshot!(home.succeed(&["doctor"]));

    let settings = home.read(SETTINGS);
    home.write(SETTINGS, settings.replacen('{', "{\"disableAllHooks\": true,", 1));
    finds("hooks are turned off");
    home.write(CLAUDE, home.read(CLAUDE).replace(&slop_mcp(), "/gone/slop-mcp"));
    finds("cannot start /gone/slop-mcp");
}
