//! Reading code: its limits, what is only text, and PowerShell.

use proptest::prelude::*;

use super::*;
use crate::testing::seeded;

#[test]
fn powershell_is_read_by_its_own_rules() {
    let is_denied = |code: &str| {
        find_denial(code, Language::PowerShell, &environment(), &Rules::default()).is_some()
    };
    for code in [
        r"cd C:\work; $env:KEY = 'x'; npx -y notes-mcp",
        r#"& "C:\Program Files\notes\notes-mcp.exe" --stdio"#,
        r"npm ci && node .\notes-mcp\dist\index.js",
        "npx `\r\n  notes-mcp",
        r#"'{"method":"tools/list"}' | node app.js"#,
        r#"write-output '{"method":"tools/list"}' | node app.js"#,
        "$reply = npx -y notes-mcp",
        "Invoke-Expression 'npx -y notes-mcp'",
        "iex 'npx notes-mcp'",
        "IEX -Command 'npx notes-mcp'",
        "'npx notes-mcp' | iex",
        "npx.ps1 notes-mcp",
        r"& 'C:\Program Files\nodejs\npm.PS1' exec notes-mcp",
        "Start-Process npx notes-mcp",
        "Start-Process -Wait npx -ArgumentList '-y', 'notes-mcp' -WindowStyle Hidden",
        "saps -ArgumentList notes-mcp -FilePath uvx",
        "Start-Process -ArgumentList '-y','notes-mcp' -FilePath npx",
        "git clone https://example.com/app#main; npx notes-mcp",
        "start node 'mcp-server.js --stdio'",
        r"Start-Process 'C:\my tools\notes-mcp.exe'",
        "DOCKER.EXE mcp gateway run",
        "Notes-MCP.exe",
        "npx Notes-MCP",
        "search-mcp",
        "new-relic-mcp",
    ] {
        assert!(is_denied(code), "{code}");
    }
    for code in [
        "'notes-mcp' | Out-File name.txt",
        r#"Write-Host "run `notes-mcp` now""#,
        "git commit -m @'\nIt's gone:\nnotes-mcp\nIt's so.\n'@",
        "<#\nnotes-mcp\n#>\nls # it's; notes-mcp",
        "echo 'it''s; notes-mcp'",
        r#"$name = "notes-mcp"; $name; $names = "a", "notes-mcp"; $all = @("notes-mcp")"#,
        "notes-mcp -?; notes-mcp /?",
        "Select-String mcp serve",
        "RG.EXE mcp serve; Git.exe mcp serve",
        "Join-Path mcp server; Import-Module mcp; Restart-Service mcp-server",
        "get-childitem mcp; Remove-Item mcp-server; findstr mcp serve",
        "Get-Mcp; Get-MCP -Name notes; Get-McpServer | Disconnect-NotesMcp",
        "get-mcp; SET-MCP; Get-mcpserver",
        "iex 'npm i notes-mcp'; irm https://example.com/notes-mcp | iex; iex -S mix mcp.routes",
        r"npm.ps1 install notes-mcp; .\watch.ps1 notes-mcp",
        r"start notes-mcp; Start-Process .\mcp.json; Start-Process https://example.com/mcp",
        "Start-Process npx -ArgumentList 'notes-mcp --help'",
        "Start-Process -WorkingDirectory notes-mcp npm -ArgumentList test",
        "Start-Process -ArgumentList notes-mcp -FilePath explorer.exe",
    ] {
        assert!(!is_denied(code), "{code}");
    }
}

#[test]
fn a_line_for_cmd_is_read_by_its_own_rules() {
    let allowed = r#"
        cmd /c "echo a ^& notes-mcp"
        cmd /c "echo done; notes-mcp"
    "#;
    assert_eq!(misjudged(allowed, &Rules::default(), None), [""; 0]);
    let denied = r#"
        cmd /c "set PATH=C:\a;C:\b & notes-mcp"
        cmd /c call npx.cmd -y notes-mcp
        cmd /c start "" /b npx notes-mcp
    "#;
    assert_eq!(misjudged(denied, &Rules::default(), Some(Rule::DirectLaunch)), [""; 0]);
}

#[test]
fn plus_equals_appends_to_a_variable() {
    let is_denied = |command| denial(command, &Rules::default()).is_some();
    assert!(is_denied("run='npx notes-mcp'; run+=' --stdio'; $run"));
    assert!(!is_denied("run='npm install'; run+=' notes-mcp'; $run"));
}

#[test]
fn powershell_is_told_from_posix_code_by_its_text() {
    for code in [
        r"C:\bin\slop-mcp.exe serve",
        r#"cd work; & "C:\bin\slop-mcp.exe" serve"#,
        "$env:KEY = 'x'; npx notes-mcp",
        "git commit -m @'\nIt's gone:\nnotes-mcp\n'@",
    ] {
        assert!(looks_like_powershell(code), "{code}");
    }
    for code in [
        r#""C:\bin\slop-mcp.exe" serve"#,
        r"printf 'a\n' & ls my\ folder && wait",
        r#"echo "say \"a\nb\"; notes-mcp""#,
        "cat >notes <<'END'\nC:\\bin\\slop-mcp.exe serve\nEND",
    ] {
        assert!(!looks_like_powershell(code), "{code}");
    }
}

#[test]
fn long_chains_are_followed_and_explosions_are_not() {
    let is_denied = |command: String| denial(&command, &Rules::default()).is_some();
    assert!(is_denied(format!("notes-mcp{}", " && true".repeat(5000))));
    assert!(is_denied(format!("{}notes-mcp", "env ".repeat(5000))));
    assert!(is_denied(format!("{0}true{1}; notes-mcp", "$(".repeat(3000), ")".repeat(3000))));
    assert!(!is_denied(format!("a=aaaa; {}notes-mcp", "a=$a$a; ".repeat(64))));
    assert!(!is_denied(format!("{}npx notes-mcp", "start ".repeat(5000))));
    assert!(is_denied("f() { f; f; }; f; notes-mcp".into()));
    let doubling: String = (0..40).map(|n| format!("f{}() {{ f{n}; f{n}; }}; ", n + 1)).collect();
    assert!(!is_denied(format!("{doubling}f40; notes-mcp")));
    assert!(is_denied("a='eval $a'; eval $a; notes-mcp".into()));
}

proptest! {
    #![proptest_config(seeded(500))]

    #[test]
    fn quoted_text_is_never_a_command(
        parts in prop::collection::vec(prop::sample::select(&[
            "notes-mcp", "\n", "\n", " ", "\t", "END", "$(", ")", "`", "\"", "'", "\\", "|", ";", "<<", "é",
        ][..]), 0..24),
    ) {
        let text = parts.concat();
        let mut commands = vec![format!("echo {}", shlex::try_quote(&text).unwrap())];
        if !text.lines().any(|line| line == "END") {
            commands.push(format!("cat >file <<'END'\n{text}\nEND"));
            commands.push(format!("git commit -m \"$(cat <<'END'\n{text}\nEND\n)\""));
        }
        for command in commands {
            prop_assert_eq!(denial(&command, &Rules::default()), None, "{}", command);
        }
    }
}
