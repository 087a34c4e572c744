//! The target for the shell hook.

use crate::shell::{Language, Place, Rules, find_denial};

pub fn shell(input: &str) {
    let place = Place::default();
    find_denial(input, Language::PowerShell, &place, &Rules::default());

    let denial = |code: &str| find_denial(code, Language::Posix, &place, &Rules::default());
    denial(input);
    if let Ok(quoted) = shlex::try_quote(input) {
        assert_eq!(denial(&format!("echo {quoted}")), None);
    }
    if input.lines().all(|line| line != "END") {
        assert_eq!(denial(&format!("cat >file <<'END'\n{input}\nEND")), None);
    }
}
