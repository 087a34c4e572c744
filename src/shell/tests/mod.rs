mod names;
mod registered;
mod syntax;

use super::denial::Rule;
use super::*;
use crate::slop::config::{Server, Transport};

const REQUEST: &str = r#"'{"jsonrpc":"2.0","id":7,"method":"tools/call"}'"#;

fn environment() -> Environment {
    Environment { directory: "/src/app".into(), home: Some("/home/me".into()) }
}

/// In a command, REQUEST stands for an MCP request and ⏎ for a newline.
fn denial(command: &str, rules: &Rules) -> Option<Denial> {
    let command = command.replace("REQUEST", REQUEST).replace('⏎', "\n");
    find_denial(&command, Language::Posix, &environment(), rules)
}

fn lines(table: &str) -> impl Iterator<Item = &str> {
    table.lines().map(str::trim).filter(|line| !line.is_empty())
}

fn misjudged<'t>(table: &'t str, rules: &Rules, expected: Option<Rule>) -> Vec<&'t str> {
    lines(table).filter(|line| denial(line, rules).map(|denial| denial.rule) != expected).collect()
}

/// Rules with these servers registered. Each pair is a name, and a command line or URL.
fn registered(servers: &[(&str, &str)]) -> Rules {
    let server = |&(name, line): &(&str, &str)| Server {
        name: name.into(),
        transport: match line.starts_with("http") {
            true => Transport::Url(line.into()),
            false => Transport::Command(shlex::split(line).unwrap()),
        },
    };
    Rules {
        registry: Registry::new(servers.iter().map(server).collect(), &environment()),
        exempt: vec![],
    }
}

#[test]
fn the_denial_names_the_command_and_the_way_forward() {
    let command = "cd /tmp && npx -y notes-mcp@2 --token x | head";
    let unregistered = denial(command, &Rules::default()).unwrap();
    assert_eq!(unregistered.program, "notes-mcp");
    insta::assert_snapshot!("unregistered", unregistered.reason());
    let rules = registered(&[("notes", "npx notes-mcp")]);
    insta::assert_snapshot!("registered", denial(command, &rules).unwrap().reason());
}

#[test]
fn an_exemption_matches_a_program_a_path_or_a_registered_name() {
    let exempt = ["notes-*", "/src/app/**", "backend"].map(|glob| glob.parse().unwrap()).into();
    let rules = Rules { exempt, ..registered(&[("backend", "acme mcp")]) };
    let allowed = "
        npx @acme/notes-mcp@2
        echo REQUEST | node ./dist/index.js
        acme mcp
        ./bin/other-mcp
        mcporter call backend.list
        npx @modelcontextprotocol/inspector --cli node dist/index.js
    ";
    assert_eq!(misjudged(allowed, &rules, None), [""; 0]);
    let denied = "
        notes-mcp; uvx other-mcp
        node ../other/mcp-server.js
        cd /srv && node mcp-server.js
    ";
    assert_eq!(misjudged(denied, &rules, Some(Rule::DirectLaunch)), [""; 0]);
}

#[test]
fn slop_mcp_is_told_from_other_servers_in_a_config() {
    let is_slop = |line: &str| runs(&shlex::split(line).unwrap(), &is_slop_mcp);
    assert!(is_slop("node /lib/@standardbeagle/slop-mcp/bin.js serve"));
    assert!(is_slop("cmd /c npx -y @standardbeagle/slop-mcp@latest serve"));
    assert!(is_slop("sh -c 'cd /srv && exec slop-mcp serve'"));
    assert!(is_slop(
        "bash -lc '. ./env || true; KEY=$(cat key) $HOME/bin/slop-mcp serve | tee log'"
    ));
    assert!(!is_slop("sh -c 'echo \"; slop-mcp serve\"'"));
    assert!(!is_slop("node /src/slop-mcp/examples/notes.js"));
    assert!(!is_slop("npx notes-mcp /src/slop-mcp"));
}

#[test]
fn slop_mcp_is_found_in_a_windows_config() {
    let is_slop = |line: &&str| {
        let words: Vec<String> = line.split(" , ").map(String::from).collect();
        runs(&words, &is_slop_mcp)
    };
    let table = r#"
        C:\nodejs\npx.CMD , -y , @standardbeagle/slop-mcp , serve
        SLOP-MCP.EXE , serve
        C:\Users\O'Neil\slop-mcp.bat , serve
        cmd , /c , slop-mcp serve
        cmd , /c , C:\Program Files (x86)\slop-mcp.exe , serve
        C:\Windows\System32\CMD.EXE , /d , /s , /c , "C:\my tools\slop-mcp.exe" serve
        cmd.exe , /C , set KEY=1 && %APPDATA%\npm\slop-mcp.cmd serve
        cmd , /c , cd , /d , C:\work , && , slop-mcp , serve
        powershell , -NoProfile , -ExecutionPolicy , Bypass , -Command , slop-mcp serve
        PowerShell.exe , -NoLogo , npx , slop-mcp , serve
        pwsh , -c , $env:KEY = 'x'; & "C:\my tools\slop-mcp.exe" serve
    "#;
    assert_eq!(lines(table).find(|line| !is_slop(line)), None);
    let table = r"
        cmd , /c , echo slop-mcp serve
        cmd , /d , slop-mcp
        powershell , -Command , 'slop-mcp serve'
        powershell , -File , C:\slop-mcp\start.ps1
    ";
    assert_eq!(lines(table).find(is_slop), None);
}
