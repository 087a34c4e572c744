//! The fuzz target for the shell hook.

use crate::shell::{Environment, Language, Registry, Rules, find_denial};
use crate::slop::config::{ConfigFile, servers};

pub fn shell(input: &str) {
    let environment = Environment::default();
    // The input also serves as a KDL config of slop-mcp's, so that the PowerShell check runs with
    // registered servers that the fuzzer chose.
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
