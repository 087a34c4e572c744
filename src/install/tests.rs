//! Reading, planning and applying, in a home that exists only in memory.

use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use serde_json::{Value, json};

use super::plan::{Change, Flaw, plan};
use super::read::{File, Machine, Receipt};
use super::{Goal, Request, Scope};
use crate::os::paths::join;
use crate::settings::Flags;
use crate::testing::fuzz::HomeInMemory;
use crate::testing::seeded;

const UNGUARDED: &str = r#"{"mcpServers": {"a": {"command": "slop-mcp", "args": ["serve"]}}}"#;
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const CURSOR_HOOKS: &str = ".cursor/hooks.json";

fn install() -> Goal {
    Goal::Install(Box::default())
}

impl HomeInMemory {
    fn with(files: &[(&str, &str)]) -> Self {
        let home = Self::default();
        files.iter().for_each(|(name, text)| home.write(name, text));
        home
    }

    fn text(&self, name: &str) -> String {
        self.open(name).config.text.clone()
    }

    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.text(name)).unwrap()
    }

    fn lose_receipt(&self) {
        self.0.remember(File::new(&Receipt::path(&self.0.paths), None));
    }

    /// The hosts for which `doctor` would name a problem whose fix is `install`.
    fn hosts_with_flaws(&self) -> Vec<&'static str> {
        let machine =
            Machine::read(&self.0, &Request { goal: Goal::Check, hosts: vec![], scope: None });
        let plans = plan(&machine).into_iter();
        let flawed = plans.filter(|plan| plan.steps().any(|step| step.flaw.is_some()));
        flawed.map(|plan| plan.state.host.name).collect()
    }
}

/// Files of every host, in states that call for each kind of step. A later one replaces an earlier.
const MACHINE_PARTS: &[(&str, &str)] = &[
    (".claude.json", UNGUARDED),
    (
        ".claude.json",
        r#"{"mcpServers": {"plugin:slop-mcp:slop-mcp": {"command": "slop-mcp-guard", "args": ["--assist", "--", "old"]}}}"#,
    ),
    (".claude/settings.json", r#"{"enabledPlugins": {"slop-mcp@shop": true}}"#),
    (
        ".claude/settings.json",
        r#"{"deniedMcpServers": [{"serverName": "plugin:slop-mcp:slop-mcp", "addedBy": "slop-mcp-guard"}]}"#,
    ),
    (
        ".claude/settings.json",
        r#"{"hooks": {"PreToolUse": [{"matcher": "Bash", "hooks": [{"command": "/gone/slop-mcp-guard hook"}]}]}}"#,
    ),
    (
        "project/.claude/settings.json",
        r#"{"allowedMcpServers": [{"serverCommand": ["slop-mcp", "serve"]}]}"#,
    ),
    ("project/.claude/settings.local.json", r#"{"enabledPlugins": {"slop-mcp@shop": true}}"#),
    (
        ".claude/settings.json",
        r#"{"hooks": {"PreToolUse": [{"hooks": [{"server": "plugin:gone:a", "tool": "guard_conversation"}]}]}}"#,
    ),
    ("project/.mcp.json", UNGUARDED),
    (
        "project/.mcp.json",
        r#"{"mcpServers": {"b": {"command": "/gone/slop-mcp-guard", "args": ["--observe", "--", "slop-mcp"]}}}"#,
    ),
    (CODEX, "[mcp_servers.a]\ncommand = 'slop-mcp'\n"),
    ("project/.codex/config.toml", "[mcp_servers.a]\nargs = ['serve']\n"),
    (".codex/hooks.json", "{"),
    (GEMINI, UNGUARDED),
    (
        GEMINI,
        r#"{"hooks": {"PreCompress": [{"hooks": [{"command": "slop-mcp-guard hook --host cursor"}]}]}}"#,
    ),
    ("project/.gemini/settings.json", UNGUARDED),
    (".qwen/settings.json", UNGUARDED),
    (".copilot/mcp-config.json", UNGUARDED),
    (
        "project/.vscode/mcp.json",
        r#"{"servers": {"a": {"command": "slop-mcp-guard", "args": ["--observe", "--", "slop-mcp"]}}}"#,
    ),
    (".config/opencode/opencode.json", r#"{"mcp": {"a": {"command": ["slop-mcp", "serve"]}}}"#),
    (
        "project/.opencode/plugins/slop-mcp-guard.js",
        r#"const command = ["/gone/slop-mcp-guard", "hook"];"#,
    ),
    (".cursor/mcp.json", r#"{"mcpServers": {"a": {"command": "npx slop-mcp serve"}}}"#),
    (
        "project/.cursor/mcp.json",
        r#"{"mcpServers": {"a": {"command": "slop-mcp-guard", "args": ["--", "npx slop-mcp serve"]}}}"#,
    ),
    (CURSOR_HOOKS, r#"{"hooks": {"beforeShellExecution": [{"command": "slop-mcp-guard hook"}]}}"#),
    ("project/.cursor/hooks.json", r#"{"hooks": []}"#),
];

fn machine_parts() -> impl Strategy<Value = Vec<(&'static str, &'static str)>> {
    subsequence(MACHINE_PARTS, 1..12)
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

const JSON_GAPS: &[&str] =
    &["", "", " ", "\n", "\n  ", " \n\t", "\n\n    ", " // a, ] \n", "/* , // */", "\n  /* é */ "];

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn planning_again_after_applying_gives_no_step(
        parts in machine_parts(),
        hosts in subsequence(vec!["claude", "gemini", "qwen", "copilot", "vscode", "cursor"], 0..4),
        scope in select(vec![None, None, Some(Scope::User), Some(Scope::Project)]),
        options in select(vec![vec![], vec!["--observe"], vec!["--deny", "a/b"]]),
    ) {
        let home = HomeInMemory::with(&parts);
        let hosts: Vec<_> = hosts.iter().map(|name| name.parse().unwrap()).collect();
        for goal in [Goal::Install(Flags::parse(&options).unwrap().into()), Goal::Uninstall] {
            let request = Request { goal, hosts: hosts.clone(), scope };
            home.run_request(&request);
            prop_assert_eq!(home.run_request(&request), 0, "{:#?}", home.files());
        }
    }

    #[test]
    fn following_doctors_fix_mends_the_problem(parts in machine_parts()) {
        let home = HomeInMemory::with(&parts);
        for host in home.hosts_with_flaws() {
            home.run_request(&Request { goal: install(), hosts: vec![host.parse().unwrap()], scope: None });
            prop_assert!(!home.hosts_with_flaws().contains(&host), "{host}: {:#?}", home.files());
        }
        prop_assert_eq!(home.hosts_with_flaws(), [""; 0]);
    }

    #[test]
    fn uninstall_gives_back_the_same_bytes_in_any_style(
        json in styled(&[
            r#"·{·"n":·12345678901234567890123.0,·"mcpServers":·{·"s":·{·"command":·"slop\u002dmcp"·¸·}·}·¸·}·"#,
            r#"{·"hooks":·{·},·"mcpServers":{"s":{·"args":·[·],·"command":"slop-mcp"·}},·"cut":"\ud83d"}"#,
            r#"{"mcpServers":{"s":{"command":"slop-mcp","args":[·"serve"·¸·]}},"hooks":{·"BeforeTool":[·]·¸·}}"#,
            r#"{"mcpServers":{"s":{"command":"slop-mcp"}},·"hooks":{"BeforeTool":[·{"hooks":[]}·¸·]}}"#,
            r#"{"mcpServers":{"s":{"command":"slop-mcp"}},·"hooks":{·"AfterTool":[]·¸·}}"#,
        ], JSON_GAPS),
        toml in styled(&[
            "a = 1\n[mcp_servers.s]\ncommand = \"slop-mcp\"",
            "[mcp_servers.\"s p\"]\n  command='slop-mcp' # c\n\n[mcp_servers.\"s p\".env]\nA = \"1\"\n",
            "[mcp_servers.s]\nargs = [·'serve'·¸·]\ncommand = '''slop-mcp'''\n",
            "[mcp_servers.s]\ncommand = 'slop-mcp'\nargs = [·]\n",
            "mcp_servers.s = { env.A = '1', command = 'slop-mcp', env.B = '2' }\n",
            "[mcp_servers]\ns = { command = 'slop-mcp' }\nt.command = 'slop-mcp'\n",
        ], &["", " ", "\n", "\n  ", " # a, ] \n"]),
        hooks in styled(&["", "\n", "{  }\n", "·{·}·", "{·\"version\": 1·}"], JSON_GAPS),
    ) {
        let files = [(GEMINI, &*json), (CODEX, &toml), (".cursor/mcp.json", UNGUARDED), (CURSOR_HOOKS, &hooks)];
        let home = HomeInMemory::with(&files);
        let installed = home.round_trip();
        let text = |name| &installed[&join(&home.0.paths.home, name)];
        for name in [GEMINI, CURSOR_HOOKS] {
            prop_assert!(text(name).contains(" hook --host "), "{}", text(name));
        }
        for text in [GEMINI, CODEX].map(text) {
            prop_assert!(text.contains("\"--\""));
            prop_assert!(!text.contains('\r') || !text.replace("\r\n", "").contains('\n'));
        }
    }

    #[test]
    fn a_comment_stays_wherever_the_user_has_put_it(
        line in any::<prop::sample::Index>(),
        comment in select(vec![" // mine", "\n// mine", " /* mine */", "\n/* mine\n*/"]),
        has_receipt: bool,
    ) {
        let home = HomeInMemory::with(&[(GEMINI, &format!("{:#}", UNGUARDED.parse::<Value>().unwrap()))]);
        home.run(install());
        let mut text = home.text(GEMINI);
        let ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        text.insert_str(*line.get(&ends), comment);
        home.write(GEMINI, &text);
        if !has_receipt {
            home.lose_receipt();
        }
        home.run(Goal::Uninstall);
        let left = home.text(GEMINI);
        prop_assert!(left.contains(comment.trim()) && !left.contains("guard"), "{left}");
        prop_assert!(left.lines().all(|line| line == line.trim_end()), "{left:?}");
    }
}

#[test]
fn the_parts_of_those_machines_call_for_every_kind_of_step_that_an_install_has() {
    let mut kinds = std::collections::HashSet::new();
    for count in 1..=MACHINE_PARTS.len() {
        let home = HomeInMemory::with(&MACHINE_PARTS[..count]);
        let machine =
            Machine::read(&home.0, &Request { goal: install(), hosts: vec![], scope: None });
        kinds.extend(
            plan(&machine)
                .iter()
                .flat_map(|plan| plan.steps())
                .map(|step| std::mem::discriminant(&step.change)),
        );
    }
    assert_eq!(kinds.len(), 8);
}

#[test]
fn a_teammate_without_the_receipt_is_left_with_empty_containers_at_most() {
    let vscode = UNGUARDED.replace("mcpServers", "servers");
    let home = HomeInMemory::with(&[
        ("project/.cursor/mcp.json", UNGUARDED),
        ("project/.vscode/mcp.json", &vscode),
    ]);
    let mut expected = home.files();
    home.run_request(&Request { goal: install(), hosts: vec![], scope: Some(Scope::Project) });
    assert!(home.text("project/.github/hooks/slop-mcp-guard.json").contains("PreToolUse"));
    home.lose_receipt();
    home.run(Goal::Uninstall);
    expected.insert(join(&home.0.paths.project, CURSOR_HOOKS), "{\n  \"version\": 1\n}\n".into());
    assert_eq!(home.files(), expected);
}

#[test]
fn a_comment_survives_the_trimming_of_an_earlier_versions_marks() {
    let hooks = r#""hooks": {"beforeShellExecution": [{"command": "slop-mcp-guard hook"}]}"#;
    let home = HomeInMemory::with(&[(CURSOR_HOOKS, &format!("{{\n  // mine\n\n  {hooks}\n}}\n"))]);
    home.run(Goal::Uninstall);
    assert_eq!(home.text(CURSOR_HOOKS), "{\n  // mine\n}\n");
}

#[test]
fn a_rule_of_one_host_keeps_another_from_wrapping_the_entry_that_they_share() {
    let rule = json!({"allowedMcpServers": [{"serverCommand": ["slop-mcp", "serve"]}]}).to_string();
    let home =
        HomeInMemory::with(&[("project/.mcp.json", UNGUARDED), (".claude/settings.json", &rule)]);
    let request = Request { goal: install(), hosts: vec!["qwen".parse().unwrap()], scope: None };
    let machine = Machine::read(&home.0, &request);
    let [qwen] = &plan(&machine)[..] else { panic!("one host was named") };
    assert_eq!(qwen.steps().count(), 0);
    assert!(matches!(qwen.entries.obstacles[0].flaw, Flaw::BanStopsGuard { .. }));
}

#[test]
fn an_earlier_versions_block_of_the_plugin_is_a_flaw_only_if_the_plugin_is_there() {
    let block = json!([{"serverName": "plugin:slop-mcp:slop-mcp", "addedBy": "slop-mcp-guard"}]);
    for has_plugin in [false, true] {
        let settings =
            json!({"deniedMcpServers": block, "enabledPlugins": {"slop-mcp@shop": has_plugin}});
        let home = HomeInMemory::with(&[
            (".claude.json", UNGUARDED),
            (".claude/settings.json", &settings.to_string()),
        ]);
        let machine =
            Machine::read(&home.0, &Request { goal: Goal::Check, hosts: vec![], scope: None });
        let plans = plan(&machine);
        let step = plans[0].steps().find(|step| matches!(step.change, Change::RemoveOldBan));
        assert_eq!(step.unwrap().flaw.is_some(), has_plugin);
        home.run(install());
        assert_eq!(home.json(".claude/settings.json").get("deniedMcpServers"), None);
    }
}

#[test]
fn geminis_hooks_have_a_short_name_and_run_only_when_needed() {
    let home = HomeInMemory::with(&[(GEMINI, UNGUARDED)]);
    home.run(install());
    let hooks = home.json(GEMINI)["hooks"].take();
    assert_eq!(hooks["BeforeTool"][0]["hooks"][0]["name"], "slop-mcp-guard");
    // On Windows these hooks could only fail.
    let matchers = ["PreCompress", "SessionStart"].map(|event| hooks[event][0]["matcher"].as_str());
    assert_eq!(matchers, if cfg!(unix) { [Some("manual"), Some("clear")] } else { [None; 2] });
}

#[test]
fn a_hook_that_gemini_turns_off_by_its_command_stays_off() {
    let command = "slop-mcp-guard hook";
    let mut settings: Value = serde_json::from_str(UNGUARDED).unwrap();
    let group = json!({"matcher": "run_shell_command", "hooks": [{"command": command}]});
    settings["hooks"] = json!({"BeforeTool": [group]});
    settings["hooksConfig"] = json!({"disabled": [command]});
    let home = HomeInMemory::with(&[(GEMINI, &settings.to_string())]);
    home.run(install());
    assert_eq!(home.json(GEMINI)["hooks"]["BeforeTool"], json!([group]));
}

#[test]
fn windows_spellings_of_a_launch_are_wrapped() {
    let commands = [
        json!(["npx.CMD", "-y", "slop-mcp", "serve"]),
        json!([r"C:\bin\slop-mcp.EXE", "serve"]),
        json!(["slop-mcp.bat", "serve"]),
        json!(["cmd", "/c", "slop-mcp serve"]),
        json!(["cmd", "/d", "/s", "/c", "npx", "slop-mcp", "serve"]),
        json!(["powershell", "-Command", "slop-mcp serve"]),
    ];
    for words in commands.map(|words| words.as_array().unwrap().clone()) {
        let config = json!({"mcpServers": {"a": {"command": words[0], "args": words[1..]}}});
        let home = HomeInMemory::with(&[(GEMINI, &config.to_string())]);
        home.run(install());
        assert_eq!(home.json(GEMINI)["mcpServers"]["a"]["args"].as_array().unwrap()[1..], words);
    }
}
