use crate::support::{GUARD, Home, finish};

#[test]
fn every_command_in_the_help_has_help_of_its_own() {
    let home = Home::new();
    let help = home.run(&["help"], "").out;
    assert_eq!(help, home.run(&["--help"], "").out);
    let rows = help.split_once("Other commands").unwrap().1.lines().skip(1);
    let commands = rows.filter_map(|row| row.split_whitespace().next());
    let commands: Vec<_> = commands.filter(|word| !word.starts_with('-')).collect();
    assert!(commands.contains(&"install"), "{help}");
    for command in commands {
        let run = home.run(&["help", command], "");
        assert_eq!(run.status, 0, "{}", run.errors);
        assert!(run.out.starts_with(&format!("Usage: slop-mcp-guard {command}")), "{}", run.out);
        assert_eq!(run.out, home.run(&[command, "--help"], "").out);
    }
    let run = home.run(&["help", "isntall"], "");
    assert!(run.status == 1 && run.errors.contains("Did you mean install?"), "{}", run.errors);
}

#[test]
fn the_version_is_printed_whatever_the_files_hold() {
    let home = Home::new();
    home.write(super::USER, "not toml");
    for option in ["-V", "--version"] {
        let expected = format!("slop-mcp-guard {}\n", env!("CARGO_PKG_VERSION"));
        assert_eq!(home.run(&[option], "").out, expected);
    }
}

#[test]
fn slop_mcp_on_a_port_is_not_started() {
    let home = Home::new();
    // With nothing on the path, a command that the guard tries to start ends with 127.
    for (line, status) in [
        ("slop-mcp serve --port 8080", 1),
        ("slop-mcp serve --port=8080", 1),
        ("bin/slop-mcp-linux-amd64 serve -p 8080", 1),
        ("npx -y @standardbeagle/slop-mcp@latest serve --port 8080", 1),
        ("uvx slop-mcp serve -p 8080", 1),
        ("env A=b slop-mcp serve --port 8080", 1),
        ("sh -c 'cd project && slop-mcp serve --port 8080'", 1),
        ("slop-mcp serve", 127),
        ("npx -p @standardbeagle/slop-mcp slop-mcp serve", 127),
        ("docker run -i -p 80:80 slop-mcp serve", 127),
        ("ssh -p 22 host slop-mcp serve", 127),
        ("other-server serve --port 8080", 127),
    ] {
        let mut command = home.command(GUARD, &["--"]);
        command.args(shlex::split(line).unwrap()).env("PATH", home.path("project"));
        let run = finish(command, b"");
        assert_eq!(run.status, status, "{line}: {}", run.errors);
        assert_eq!(run.errors.contains("cannot be guarded"), status == 1, "{line}");
    }
}
