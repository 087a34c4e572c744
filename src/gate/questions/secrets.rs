//! Keeps passwords and API keys out of a question, since a host may log or share its screen.

use crate::wire::json::{Json, Kind};

pub const MASK: &str = "(hidden)";

/// A key names a secret if it holds one of these words, whatever its case and separators.
const SECRET_WORDS: &str = "password passwd passphrase secret token apikey accesskey privatekey \
    authorization credential cookie";
/// A key with one of these endings only refers to a secret. The user has to see which
/// `secret_name` is about to be deleted.
const PLAIN_ENDINGS: &str = "name id path file type count maxtokens tokenizer";

/// Whether the value under `key` is masked. A switch such as `"reset_password": true` is not.
pub fn is_secret(key: &str, value: Json<'_>) -> bool {
    value.kind() != Kind::Boolean && !value.is_empty() && names_secret(key)
}

/// Masks each quoted secret in a script or other text, as in `password: "x"` or `token = 'x'`.
/// Nothing but a literal on one line is masked, so the code around it stays visible.
pub fn mask_literals(text: &str) -> String {
    let (mut masked, mut rest) = (String::new(), text);
    while let Some(at) = rest.find([':', '=']) {
        let key = rest[..at].trim_end_matches([' ', '"', '\'']);
        let key = key.rsplit(|c: char| !c.is_alphanumeric() && c != '_' && c != '-').next();
        let value = rest[at + 1..].trim_start_matches(' ');
        masked += &rest[..rest.len() - value.len()];
        rest = value;
        if let Some(after) = key.filter(|key| names_secret(key)).and_then(|_| skip_literal(value)) {
            masked += MASK;
            rest = after;
        }
    }
    masked + rest
}

fn names_secret(key: &str) -> bool {
    let key = key.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
    SECRET_WORDS.split(' ').any(|word| key.contains(word))
        && !PLAIN_ENDINGS.split(' ').any(|ending| key.ends_with(ending))
}

/// What follows the quoted string that `text` begins with, if that string ends on its line.
fn skip_literal(text: &str) -> Option<&str> {
    let mut chars = text.chars();
    let quote = chars.next().filter(|c| matches!(c, '"' | '\''))?;
    // In `"token: " + db.drop("a")` the quote after the colon ends a string, and code follows it.
    if chars.as_str().starts_with(|c: char| c.is_whitespace() || ",;.+|)]}".contains(c)) {
        return None;
    }
    loop {
        match chars.next()? {
            '\n' => return None,
            '\\' => _ = chars.next(),
            c if c == quote => return Some(chars.as_str()),
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_names_a_secret_in_any_spelling_unless_it_only_refers_to_one() {
        for key in ["password", "DB_PASSWORD", "X-Api-Key", "accessToken", "secret_value"] {
            assert!(names_secret(key), "{key}");
        }
        for key in ["key", "author", "secret_name", "SecretId", "max_tokens", "token_file"] {
            assert!(!names_secret(key), "{key}");
        }
    }

    #[test]
    fn only_literals_are_masked_in_text() {
        for (text, masked) in [
            (r#"a.b(password: "x\"y", user: "é")"#, r#"a.b(password: (hidden), user: "é")"#),
            (r#"{"api-key":"x"} token = 'y'"#, r#"{"api-key":(hidden)} token = (hidden)"#),
            (r#""token: " + db.drop("a")"#, r#""token: " + db.drop("a")"#),
            ("token = db.drop()", "token = db.drop()"),
            ("# token: \"a\ndb.drop(\"a\")", "# token: \"a\ndb.drop(\"a\")"),
        ] {
            assert_eq!(mask_literals(text), masked);
        }
    }
}
