//! The target for the shell hook.

use crate::shell;

pub fn shell(input: &str) {
    let denial = |code: &str| shell::find_denial(code, &shell::Surroundings::default());
    denial(input);
    if let Ok(quoted) = shlex::try_quote(input) {
        assert_eq!(denial(&format!("echo {quoted}")), None);
    }
    if input.lines().all(|line| line != "END") {
        assert_eq!(denial(&format!("cat >file <<'END'\n{input}\nEND")), None);
    }
}
