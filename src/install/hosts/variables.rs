//! The variables that a host replaces in an entry before it starts the command.

use std::path::MAIN_SEPARATOR_STR;
use std::sync::LazyLock;

use regex_lite::{Captures, Regex};

use crate::install::read::Env;
use crate::os::paths::join;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum VariableSyntax {
    None,
    /// `${NAME}` and `${NAME:-default}`.
    Braces,
    /// `${NAME}`, `${NAME:-default}` and `$NAME`.
    Shell,
    /// `${env:NAME}`, a leading `~/`, and fixed names such as `${userHome}` and
    /// `${workspaceFolder}`.
    VsCode,
    /// `{env:NAME}`.
    EnvInBraces,
}

/// Matches a variable in any host's spelling: `${…}`, `{…}` or `$NAME`.
static REFERENCE: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\$?)\{([^{}]+)\}|\$(\w+)").expect("a valid pattern"));

impl VariableSyntax {
    /// Replaces the variables in `text` as the host would. Any others stay as they are written.
    pub fn expand(self, text: &str, env: &Env) -> String {
        let expanded = REFERENCE.replace_all(text, |found: &Captures<'_>| {
            self.value(found, env).unwrap_or_else(|| found[0].to_owned())
        });
        match expanded.strip_prefix("~/") {
            Some(rest) if self == Self::VsCode => join(&env.paths.home, rest).display().to_string(),
            _ => expanded.into_owned(),
        }
    }

    fn value(self, found: &Captures<'_>, env: &Env) -> Option<String> {
        let from_environment = |name: &str| Some(env.variable(name)?.to_str()?.to_owned());
        if let Some(name) = found.get(3) {
            return from_environment(name.as_str()).filter(|_| self == Self::Shell);
        }
        match (self, &found[1], &found[2]) {
            (Self::Braces | Self::Shell, "$", inside) => match inside.split_once(":-") {
                Some((name, default)) => from_environment(name).or(Some(default.into())),
                None => from_environment(inside),
            },
            (Self::VsCode, "$", "userHome") => Some(env.paths.home.display().to_string()),
            (Self::VsCode, "$", "workspaceFolder") => Some(env.paths.project.display().to_string()),
            (Self::VsCode, "$", "pathSeparator" | "/") => Some(MAIN_SEPARATOR_STR.into()),
            (Self::VsCode, "$", inside) | (Self::EnvInBraces, "", inside) => {
                Some(from_environment(inside.strip_prefix("env:")?).unwrap_or_default())
            }
            _ => None,
        }
    }

    /// Whether expanded text still holds something that only the host can fill in, such as the
    /// answer to a prompt.
    pub fn needs_host(self, expanded: &str) -> bool {
        match self {
            Self::VsCode => expanded.contains("${"),
            Self::EnvInBraces => expanded.contains("{file:"),
            Self::None | Self::Braces | Self::Shell => false,
        }
    }

    /// The host's variable for the home directory, such as `${HOME}`, if it has one.
    pub fn home_variable(self) -> Option<String> {
        let name = if cfg!(windows) { "USERPROFILE" } else { "HOME" };
        match self {
            Self::None => None,
            Self::Braces | Self::Shell => Some(format!("${{{name}}}")),
            Self::VsCode => Some("${userHome}".into()),
            Self::EnvInBraces => Some(format!("{{env:{name}}}")),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_host_replaces_its_own_spellings_and_no_others() {
        let env = Env::new("/h".into(), "/p".into(), vec![("PATH".into(), "X".into())]).unwrap();
        let text =
            "$PATH ${PATH} ${NOT_SET:-d} ${env:PATH} {env:PATH} ${userHome} ${workspaceFolder}";
        let expand = |variables: VariableSyntax| variables.expand(text, &env);
        assert_eq!(expand(VariableSyntax::None), text);
        let rest = "${env:PATH} {env:PATH} ${userHome} ${workspaceFolder}";
        assert_eq!(expand(VariableSyntax::Braces), format!("$PATH X d {rest}"));
        assert_eq!(expand(VariableSyntax::Shell), format!("X X d {rest}"));
        assert_eq!(
            expand(VariableSyntax::VsCode),
            "$PATH ${PATH} ${NOT_SET:-d} X {env:PATH} /h /p"
        );
        assert_eq!(expand(VariableSyntax::EnvInBraces), text.replace(" {env:PATH}", " X"));
    }
}
