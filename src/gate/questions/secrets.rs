//! Keeps passwords and API keys out of a question, since the host may log it, or the user may be
//! sharing their screen.

use std::collections::BTreeSet;

use heck::ToSnakeCase;

use crate::wire::json::{Json, Kind};

pub const MASK: &str = "(hidden)";

/// A key names a secret if it contains one of these words, ignoring case and separators.
const SECRET_WORDS: &str = "password passwd passphrase secret token apikey accesskey privatekey \
    authorization credential cookie";
/// A key with one of these endings does not name a secret, even if it contains a secret word. It
/// only refers to one, as `secret_name` does, or has the word by chance, as `max_tokens` does.
const PLAIN_ENDINGS: &str = "name filename hostname username id guid uuid path filepath file \
    profile type count max_tokens maxtokens tokenizer";

/// Whether `value`, which is under `key` in `object`, has to be masked. An empty value or a
/// boolean, as in `"reset_password": true`, is never masked.
pub fn is_secret(object: Json<'_>, key: &str, value: Json<'_>) -> bool {
    // In a pair such as `{"name": "API_KEY", "value": "x"}`, the key to test is `API_KEY`.
    let name = (key == "value").then(|| object.get("name").or(object.get("key"))?.string());
    let key = name.flatten().unwrap_or(key.into());
    value.kind() != Kind::Boolean && !value.is_empty() && names_secret(&key)
}

/// Masks quoted secrets in a script or other text, as in `password: "x"` or `token = 'x'`. Only a
/// string literal that ends on the same line is masked, so that no code is hidden.
pub fn mask_literals(text: &str) -> String {
    let mut open_quotes = BTreeSet::new();
    text.split_inclusive('\n').map(|line| mask_line(line, &mut open_quotes)).collect()
}

/// Reads the line's string literals from left to right. Searching for `token:` instead would hide
/// code: in `"token:" + db.drop("a")`, the text `" + db.drop("` looks like a quoted secret.
///
/// `open_quotes` holds the kinds of quote that earlier lines have left open.
fn mask_line<'t>(mut line: &'t str, open_quotes: &mut BTreeSet<&'t str>) -> String {
    let mut masked = String::new();
    let mut has_escaped_apostrophe = false;
    while let Some((before, quote, rest)) = split_at_quote(line, "\"'") {
        masked += before;
        // A quote without a partner on its line is an apostrophe, or one end of a string of several
        // lines.
        let Some((content, _, after)) = split_at_quote(rest, quote) else {
            if !open_quotes.remove(quote) {
                open_quotes.insert(quote);
            }
            masked += quote;
            line = rest;
            continue;
        };
        // A shell would run the command in `TOKEN="$(command)"`, so the user has to see it.
        let runs_command = content.contains("$(") || content.contains('`');
        // If an earlier line left a string open, `quote` may close that string, and `content` is
        // then code. Below, the quote after `token=` closes `'a`, so a shell runs `rm x`. Masking
        // it as the token's value would hide that from the user.
        //     echo 'a
        //     token='; rm x; echo 'b'
        let may_end_string =
            open_quotes.iter().any(|&open| open == quote || content.contains(open));
        let may_be_code = may_end_string && content.contains([' ', ';', '&', '|', '(', '<', '>']);
        // `\'` is read here as an escaped quote, but a shell ends the string there. From then on, a
        // shell may run what looks like a string.
        has_escaped_apostrophe |= quote == "'" && content.contains(quote);
        let may_be_commands = has_escaped_apostrophe && content.contains([';', '&', '|']);
        if ends_with_secret_key(&masked) && !runs_command && !may_be_code && !may_be_commands {
            masked += MASK;
        } else {
            masked.extend([quote, &mask_literals(content), quote]);
        }
        line = after;
    }
    masked + line
}

/// Finds the first of `quotes` that no backslash escapes. Returns the text before it, the quote
/// itself, and the text after it.
fn split_at_quote<'t>(text: &'t str, quotes: &str) -> Option<(&'t str, &'t str, &'t str)> {
    let mut is_escaped = false;
    let at = text.find(|c: char| {
        let is_quote = quotes.contains(c) && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        is_quote
    })?;
    Some((&text[..at], &text[at..=at], &text[at + 1..]))
}

/// Whether `text` ends with the name of a secret and a `:` or `=`, as `"password": ` does.
fn ends_with_secret_key(text: &str) -> bool {
    let key = text.trim_end().strip_suffix([':', '=']).unwrap_or_default();
    let is_boundary = |c: char| !c.is_alphanumeric() && c != '_' && c != '-';
    key.trim_end_matches([' ', '"', '\'']).rsplit(is_boundary).next().is_some_and(names_secret)
}

fn names_secret(key: &str) -> bool {
    let words = format!("_{}", key.to_snake_case());
    let letters = words.replace('_', "");
    // The ending must be a separate word (`token_id`) or directly follow a secret word (`tokenid`).
    // So `API_KEY_SENDGRID` is still a secret, although it ends in `id`.
    let has_ending = |ending: &str| {
        words.strip_suffix(ending).is_some_and(|rest| {
            rest.ends_with('_') || SECRET_WORDS.split(' ').any(|word| rest.ends_with(word))
        })
    };
    SECRET_WORDS.split(' ').any(|word| letters.contains(word))
        && !PLAIN_ENDINGS.split(' ').any(has_ending)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_names_a_secret_in_any_spelling_unless_it_only_refers_to_one() {
        for key in [
            "password",
            "DB_PASSWORD",
            "X-Api-Key",
            "accessToken",
            "API_KEY_SENDGRID",
            "secret_value",
        ] {
            assert!(names_secret(key), "{key}");
        }
        let references = "secret_name SecretId token_file secretid passwordfile secret_uuid \
            token_filepath secret_username credential_profile";
        for key in references.split(' ').chain(["key", "author", "maxTokens", "maxtokens"]) {
            assert!(!names_secret(key), "{key}");
        }
    }

    #[test]
    fn only_literals_are_masked_in_text() {
        for (text, masked) in [
            (r#"a.b(password: "x\"y", user: "é")"#, r#"a.b(password: (hidden), user: "é")"#),
            (r#"{"api-key":"x"} token = 'y'"#, r#"{"api-key":(hidden)} token = (hidden)"#),
            (r#""token: " + db.drop("a")"#, r#""token: " + db.drop("a")"#),
            (r#"x = "token:"[0] + db.drop("a")"#, r#"x = "token:"[0] + db.drop("a")"#),
            (r#"TOKEN="$(rm -r data)" run"#, r#"TOKEN="$(rm -r data)" run"#),
            (r#"db.run("set password = '.x'")"#, r#"db.run("set password = (hidden)")"#),
            ("token = db.drop()", "token = db.drop()"),
            (r#"TOKEN="`rm -r data`" run"#, r#"TOKEN="`rm -r data`" run"#),
            (r#"a("token: '") + db.drop() + b("'")"#, r#"a("token: '") + db.drop() + b("'")"#),
            (r#"a('token: "') + db.drop() + b('"')"#, r#"a('token: "') + db.drop() + b('"')"#),
            (r#"it's token: "x""#, "it's token: (hidden)"),
            (r#"it's token: "x", it's"#, "it's token: (hidden), it's"),
            ("echo 'a\ntoken='; rm x; echo 'b'", "echo 'a\ntoken='; rm x; echo 'b'"),
            ("echo 'a\ntoken=' rm x 'b'", "echo 'a\ntoken=' rm x 'b'"),
            ("echo 'a\ntoken=\"'; rm x; '\"'", "echo 'a\ntoken=\"'; rm x; '\"'"),
            ("# it's\ntoken = \"x&y\"", "# it's\ntoken = (hidden)"),
            ("a = 'b\nc'\ntoken = 'x&y'", "a = 'b\nc'\ntoken = (hidden)"),
            (r"echo 'a\' 'token='; rm x; echo 'b'", r"echo 'a\' 'token='; rm x; echo 'b'"),
            (r"token='a\'; rm x; echo 'b'", r"token='a\'; rm x; echo 'b'"),
            (r"a('it\'s', token: 'Bearer x')", r"a('it\'s', token: (hidden))"),
            (r"a(token: 'it\'s mine')", "a(token: (hidden))"),
            (r"a('C:\\', token: 'x&y')", r"a('C:\\', token: (hidden))"),
            (r"a(token: 'x&y', 'it\'s')", r"a(token: (hidden), 'it\'s')"),
            ("# it's\ntoken = 'x'", "# it's\ntoken = (hidden)"),
            ("# token: \"a\ndb.drop(\"a\")", "# token: \"a\ndb.drop(\"a\")"),
        ] {
            assert_eq!(mask_literals(text), masked);
        }
    }
}
