//! The fuzz target for the shell hook.

use crate::shell::{Environment, Language, Registry, Rules, find_denial};
use crate::slop::config::{ConfigFile, servers};

pub fn shell(input: &str) {
    let environment = Environment::default();
    // The input is also parsed as slop-mcp's KDL config, so the fuzzer chooses which servers are
    // registered during the PowerShell check.
    let registry = Registry::new(servers(&[ConfigFile::Text(input.into())]), &environment);
    find_denial(input, Language::PowerShell, &environment, &Rules { registry, exempt: Vec::new() });

    let denial = |code: &str| find_denial(code, Language::Posix, &environment, &Rules::default());
    denial(input);
    if let Ok(quoted) = shlex::try_quote(input) {
        assert_eq!(denial(&format!("echo {quoted}")), None);
    }
    if input.lines().all(|line| line != "END") {
        assert_eq!(denial(&format!("cat >file <<'END'\n{input}\nEND")), None);
    }
}
