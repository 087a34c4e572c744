//! A line that runs the guard's hook among other things, as a user may have written it.

use super::command::{dialect, parse_flags};
use crate::hook::{Dialect, HookFlags};
use crate::install::host::Hooks;
use crate::install::program::Program;
use crate::install::quoting::{first_command, split_at_blanks};

pub struct Handwritten {
    /// The guard's name, where it can be told which file that is meant to be.
    pub program: Option<String>,
    options: Vec<String>,
    /// What follows the hook's own command.
    rest: String,
}

impl Handwritten {
    /// Finds the first command in `line` that runs the hook.
    pub fn from_line(line: &str, guard: &Program) -> Option<Self> {
        let mut unread = line;
        loop {
            let (command, rest) = first_command(unread);
            if let Some(mut found) = Self::from_words(&split_at_blanks(command), guard) {
                // An earlier command may have changed the folder or `PATH`.
                found.program = found.program.filter(|word| unread == line || is_anchored(word));
                found.rest += rest;
                return Some(found);
            }
            unread = match rest.strip_prefix('#') {
                Some(comment) => comment.split_once('\n')?.1,
                None => rest.get(1..)?,
            };
        }
    }

    /// Finds the hook among `words`, or inside one of them, as after `sh -c`.
    pub fn from_words(words: &[String], guard: &Program) -> Option<Self> {
        let Some(at) = words.windows(2).position(|pair| guard.is(&pair[0]) && pair[1] == "hook")
        else {
            let mut lines = words.iter().filter(|word| word.contains(" hook"));
            let inner = lines.find_map(|line| Self::from_line(line, guard))?;
            return Some(Self { program: None, ..inner });
        };
        let only_sets_variables = words[..at].iter().all(|word| word.contains('='));
        let is_plain = at == 0 || (only_sets_variables && is_anchored(&words[at]));
        Some(Self {
            program: is_plain.then(|| words[at].clone()),
            options: words[at + 2..].to_vec(),
            rest: String::new(),
        })
    }

    /// `None` if the hook would reject its options. Those that hold a variable cannot be judged.
    pub fn flags(&self) -> Option<HookFlags> {
        let has_variable = self.options.iter().any(|word| word.contains(['$', '%', '`']));
        parse_flags(&self.options).or_else(|| has_variable.then(HookFlags::default))
    }

    /// Whether the hook gets the payload, and the host gets a denial that it understands.
    pub fn can_deny(&self, hooks: &Hooks) -> bool {
        let Some(flags) = self.flags() else { return false };
        let rest = self.rest.split('#').next().unwrap_or_default().trim();
        if rest.starts_with('<') {
            return false;
        }
        if dialect(&flags) == Dialect::ExitStatus {
            let passes_status_on = rest.ends_with("exit 2") || rest.ends_with("exit $?");
            let replaces_status =
                rest.trim_end_matches(';').contains(['|', ';', '\n']) || rest.ends_with('&');
            return passes_status_on || !replaces_status;
        }
        let is_understood = dialect(&flags) == hooks.dialect
            || flags.host.is_some_and(|host| hooks.shared_with == Some(&host));
        let redirects_stdout = |word: &str| [">", "1>", "&>"].iter().any(|to| word.starts_with(to));
        is_understood && !rest.split_whitespace().any(redirects_stdout)
    }
}

/// Whether the path means the same in any folder, and with any `PATH`.
fn is_anchored(path: &str) -> bool {
    path.starts_with(['/', '~'])
}
