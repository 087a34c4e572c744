//! Parses the guard's options, from its command line or from an entry in a host's config.

use argh::{EarlyExit, FromArgs};

use super::keys::{Flags, keys};
use crate::gate::settings::Discovery;

impl Flags {
    /// Parses the arguments before `--`. The error holds a message for the user, or the `--help`
    /// text.
    pub fn parse(words: &[impl AsRef<str>]) -> Result<Self, EarlyExit> {
        let flags = Self::from_args(&[env!("CARGO_PKG_NAME")], &split_flags_at_equals(words))?;
        match flags.discovery {
            Some(mode) if flags.assist && mode != Discovery::Assist => {
                Err(format!("--assist and --discovery {mode} are two modes. Give one.").into())
            }
            _ => Ok(flags),
        }
    }

    /// Splits a subcommand's words into the guard's options and the rest, since argh cannot nest
    /// one set of options in another. For `policy --json --deny a/b`, the options are `--deny a/b`
    /// and the rest is `--json`.
    pub fn split<'w>(words: &[&'w str]) -> (Vec<&'w str>, Vec<&'w str>) {
        let (mut options, mut rest) = (Vec::new(), Vec::new());
        let mut words = words.iter().copied();
        while let Some(word) = words.next() {
            if keys().iter().any(|(key, _)| word.strip_prefix("--") == Some(key)) {
                // A switch parses on its own, while an option that takes a value does not.
                let needs_value = Self::parse(&[word]).is_err();
                options.push(word);
                options.extend(words.by_ref().take(needs_value.into()));
            } else {
                rest.push(word);
            }
        }
        (options, rest)
    }
}

/// Splits each `--flag=value` into two arguments, because argh does not understand that form.
pub fn split_flags_at_equals(words: &[impl AsRef<str>]) -> Vec<&str> {
    let mut separate = Vec::new();
    for word in words.iter().map(AsRef::as_ref) {
        match word.split_once('=') {
            Some((flag, value)) if flag.starts_with("--") => separate.extend([flag, value]),
            _ => separate.push(word),
        }
    }
    separate
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::settings::keys::Layer;

    fn parse(line: &str) -> Result<Flags, EarlyExit> {
        Flags::parse(&line.split_whitespace().collect::<Vec<_>>())
    }

    #[test]
    fn every_option_is_in_the_help_and_is_given_back() {
        let help = parse("--help").unwrap_err().output;
        for (key, _) in keys().into_iter().filter(|(key, _)| key != "shell") {
            assert!(help.contains(&format!("--{key}")), "{key} is not in: {help}");
        }
        let line = "--discovery auto --announce --observe --rpc-errors --deny a/b --deny c/* \
                    --allow d/e --ask f/g --exempt h/i --audit-file ~/a=b --log-format text \
                    --max-frame-bytes 9 --config c.toml";
        assert_eq!(parse(line).unwrap().to_args().join(" "), line);
    }

    #[test]
    fn assist_keeps_its_spelling() {
        for line in ["--assist", "--discovery assist"] {
            let flags = parse(line).unwrap();
            assert_eq!(Layer::from(flags.clone()).discovery_mode(), Some(Discovery::Assist));
            assert_eq!(flags.to_args().join(" "), line);
        }
        assert!(parse("--assist --discovery auto").unwrap_err().output.contains("two modes"));
    }

    #[test]
    fn the_guards_options_are_split_from_a_commands_own() {
        let words = ["--host", "codex", "--announce", "a/b", "--deny", "--json/*", "--json"];
        let (options, rest) = Flags::split(&words);
        assert_eq!(options, ["--announce", "--deny", "--json/*"]);
        assert_eq!(rest, ["--host", "codex", "a/b", "--json"]);
    }

    #[test]
    fn a_value_may_follow_an_equals_sign() {
        assert_eq!(parse("--deny=a/b=c").unwrap().to_args(), ["--deny", "a/b=c"]);
    }
}
