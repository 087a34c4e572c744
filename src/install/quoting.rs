//! Command lines, as each shell wants them written.

use itertools::Itertools;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ShellKind {
    Posix,
    PowerShell,
    Cmd,
}

impl ShellKind {
    /// Quotes the words as one command line. A program under `~/` stays relative to the home
    /// directory; for cmd, `~/` is written as `%USERPROFILE%/`.
    pub fn join(self, words: &[String]) -> String {
        let Some((program, arguments)) = words.split_first() else { return String::new() };
        let program = match (self, program.strip_prefix("~/")) {
            (Self::Posix, Some(rest)) => format!("~/{}", self.quote(rest)),
            (Self::Cmd, Some(rest)) => format!("\"{CMD_HOME}{rest}\""),
            // PowerShell reads a quoted word as a string, and runs it only if `&` stands before it.
            (Self::PowerShell, _) if !is_plain(program) => format!("& {}", self.quote(program)),
            _ => self.quote(program),
        };
        let arguments = arguments.iter().map(|word| self.quote(word));
        [program].into_iter().chain(arguments).join(" ")
    }

    /// Splits the line into words. Returns `None` if it has an operator, a variable or a comment,
    /// unless `join` would write exactly this line.
    pub fn split(self, line: &str) -> Option<Vec<String>> {
        let words = match self {
            Self::Posix => shlex::split(line)?,
            // `quote` writes `$O'Neil` as `'$O''Neil'`. The rewrite keeps that apostrophe.
            Self::PowerShell if line.contains(['$', '`']) => {
                split_at_blanks(&line.trim_start_matches("& ").replace("''", r#"'"'"'"#))
            }
            Self::PowerShell => split_at_blanks(line.trim_start_matches("& ")),
            Self::Cmd => split_at_blanks(&line.replacen(CMD_HOME, "~/", 1)),
        };
        let has_syntax = line.contains(|c| "$%`&|;<>(){}#\n".contains(c));
        (!has_syntax || self.join(&words) == line).then_some(words)
    }

    /// The ending that makes a line exit with status 0, even if its program is missing.
    pub fn success_suffix(self) -> &'static str {
        match self {
            Self::Posix => " || true",
            Self::PowerShell => "; exit 0",
            Self::Cmd => " || exit 0",
        }
    }

    fn quote(self, word: &str) -> String {
        match self {
            Self::Posix => {
                shlex::Quoter::new().allow_nul(true).quote(word).unwrap_or_default().into()
            }
            _ if is_plain(word) => word.into(),
            Self::PowerShell if word.contains(['$', '`', '"']) => {
                format!("'{}'", word.replace('\'', "''"))
            }
            Self::PowerShell | Self::Cmd => format!("\"{word}\""),
        }
    }
}

const CMD_HOME: &str = "%USERPROFILE%/";

/// Whether the word needs no quotes in PowerShell or cmd.
fn is_plain(word: &str) -> bool {
    !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() || r"-_.:/\~".contains(c))
}

/// Splits at unquoted white space. A backslash is an ordinary character, as in Windows paths.
pub fn split_at_blanks(line: &str) -> Vec<String> {
    let (mut words, mut word, mut open_quote) = (Vec::new(), None::<String>, None);
    for c in line.chars() {
        match open_quote {
            Some(quote) if c == quote => open_quote = None,
            None if c == '"' || c == '\'' => {
                open_quote = Some(c);
                // A quote begins a word even if nothing is in it, as in `""`.
                word.get_or_insert_default();
            }
            None if c.is_ascii_whitespace() => words.extend(word.take()),
            _ => word.get_or_insert_default().push(c),
        }
    }
    words.extend(word);
    words
}

/// Joins the words with spaces, and quotes those that [`split_at_blanks`] would break up.
pub fn quote_and_join(words: &[String]) -> String {
    let quote = |word: &String| match word {
        _ if word.contains('"') => format!("'{}'", word.replace('\'', r#"'"'"'"#)),
        _ if word.is_empty() || word.contains(|c: char| c.is_ascii_whitespace() || c == '\'') => {
            format!("\"{word}\"")
        }
        _ => word.clone(),
    };
    words.iter().map(quote).join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_shell_gets_its_own_quoting_and_reads_it_back() {
        let cases = [
            (ShellKind::Posix, "/a b/guard", "'/a b/guard' hook 'x*'"),
            (ShellKind::Posix, "~/a b/guard", "~/'a b/guard' hook 'x*'"),
            (ShellKind::PowerShell, r"C:\bin\guard.exe", r#"C:\bin\guard.exe hook "x*""#),
            (ShellKind::PowerShell, r"C:\O'Neil (1)\g.exe", r#"& "C:\O'Neil (1)\g.exe" hook "x*""#),
            (ShellKind::PowerShell, r"C:\$a\g.exe", r#"& 'C:\$a\g.exe' hook "x*""#),
            (ShellKind::PowerShell, r"C:\O'Neil\$a.exe", r#"& 'C:\O''Neil\$a.exe' hook "x*""#),
            (ShellKind::PowerShell, r#"a"b"#, r#"& 'a"b' hook "x*""#),
            (ShellKind::PowerShell, r"C:\a''b.exe", r#"& "C:\a''b.exe" hook "x*""#),
            (ShellKind::Cmd, r"C:\R & D\g.exe", r#""C:\R & D\g.exe" hook "x*""#),
            (ShellKind::Cmd, "~/bin/g.exe", r#""%USERPROFILE%/bin/g.exe" hook "x*""#),
        ];
        for (shell, program, line) in cases {
            let words = [program, "hook", "x*"].map(String::from).to_vec();
            assert_eq!(shell.join(&words), line);
            assert_eq!(shell.split(line), Some(words));
        }
    }

    #[test]
    fn any_word_is_read_back_as_it_was_joined() {
        let words =
            ["/my\u{a0}tools", "/山田\u{3000}太郎", "a b", "", r#"a"b'c"#].map(String::from);
        assert_eq!(split_at_blanks(&quote_and_join(&words)), words);
    }

    #[test]
    fn adjacent_quoted_parts_make_one_word() {
        assert_eq!(split_at_blanks("sh -c 'a'' b'"), ["sh", "-c", "a b"]);
    }

    #[test]
    fn a_line_with_shell_syntax_is_not_split() {
        for line in ["g hook && touch x", "\"$HOME/g\" hook", "g hook 2>log", "g hook # mine"] {
            assert_eq!(ShellKind::Posix.split(line), None, "{line}");
        }
    }
}
