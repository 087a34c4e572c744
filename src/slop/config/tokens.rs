//! Splits KDL 1 into tokens.

#[derive(Debug, PartialEq, Eq)]
pub enum Token {
    Quoted(String),
    /// A name, a number or a keyword.
    Bare(String),
    Equals,
    Open,
    Close,
    Semicolon,
    LineEnd,
    /// `/-`, which comments out the node, value or block after it.
    Slashdash,
}

const LINE_ENDS: [char; 6] = ['\n', '\r', '\u{c}', '\u{85}', '\u{2028}', '\u{2029}'];

/// Returns `None` if a string or comment is not closed, or a character is not allowed in KDL.
pub fn tokens(mut text: &str) -> Option<Vec<Token>> {
    let mut tokens = Vec::new();
    loop {
        text = skip_space(text)?;
        let Some(first) = text.chars().next() else { return Some(tokens) };
        let rest = &text[first.len_utf8()..];
        let (token, after) = match first {
            '=' => (Token::Equals, rest),
            '{' => (Token::Open, rest),
            '}' => (Token::Close, rest),
            ';' => (Token::Semicolon, rest),
            '/' => (Token::Slashdash, rest.strip_prefix('-')?),
            '"' => escaped_string(rest)?,
            'r' if rest.trim_start_matches('#').starts_with('"') => raw_string(rest)?,
            _ if LINE_ENDS.contains(&first) => (Token::LineEnd, rest),
            _ if ends_bare_word(first) => return None,
            _ => {
                let (word, after) = text.split_at(text.find(ends_bare_word).unwrap_or(text.len()));
                (Token::Bare(word.into()), after)
            }
        };
        tokens.push(token);
        text = after;
    }
}

fn is_blank(letter: char) -> bool {
    (letter.is_whitespace() || letter == '\u{feff}') && !LINE_ENDS.contains(&letter)
}

fn ends_bare_word(letter: char) -> bool {
    letter.is_whitespace() || "\u{feff}\\/(){}<>;[]=,\"".contains(letter)
}

/// Skips blanks, comments, line ends that follow a `\`, and type annotations such as `(u8)`, which
/// slop-mcp ignores. Returns `None` if a comment or an annotation is not closed.
fn skip_space(mut text: &str) -> Option<&str> {
    let mut is_continued = false;
    loop {
        text = text.trim_start_matches(is_blank);
        text = match text.as_bytes() {
            [b'/', b'/', ..] => &text[text.find(LINE_ENDS).unwrap_or(text.len())..],
            [b'/', b'*', ..] => after_comment(text)?,
            // A `\` continues a node on the next line. slop-mcp lets any number of empty lines and
            // comments come between, so every line end after the `\` is skipped.
            _ if is_continued && text.starts_with(LINE_ENDS) => text.trim_start_matches(LINE_ENDS),
            [b'\\', ..] => {
                is_continued = true;
                &text[1..]
            }
            [b'(', ..] => text.split_once(')')?.1,
            _ => return Some(text),
        };
    }
}

/// The text after the `/* … */` comment that `text` starts with. Such comments can nest.
fn after_comment(text: &str) -> Option<&str> {
    let (mut length, mut open_comments): (usize, usize) = (2, 1);
    while open_comments > 0 {
        (length, open_comments) = match text.as_bytes().get(length..length + 2)? {
            b"/*" => (length + 2, open_comments + 1),
            b"*/" => (length + 2, open_comments - 1),
            _ => (length + 1, open_comments),
        };
    }
    Some(&text[length..])
}

/// Reads a raw string such as `r#"…"#`, and returns its token and the text after it. `text` starts
/// after the `r`.
fn raw_string(text: &str) -> Option<(Token, &str)> {
    let (hashes, rest) = text.split_once('"')?;
    let (content, after) = rest.split_once(&format!("\"{hashes}"))?;
    Some((Token::Quoted(content.into()), after))
}

/// Reads a quoted string, resolving its escapes, and returns its token and the text after it.
/// `text` starts after the opening quote.
fn escaped_string(text: &str) -> Option<(Token, &str)> {
    let mut content = String::new();
    let mut letters = text.chars();
    loop {
        match letters.next()? {
            '"' => return Some((Token::Quoted(content), letters.as_str())),
            '\\' => match letters.next()? {
                'n' => content.push('\n'),
                'r' => content.push('\r'),
                't' => content.push('\t'),
                'b' => content.push('\u{8}'),
                'f' => content.push('\u{c}'),
                'u' => {
                    let (digits, after) = letters.as_str().strip_prefix('{')?.split_once('}')?;
                    content.push(char::from_u32(u32::from_str_radix(digits, 16).ok()?)?);
                    letters = after.chars();
                }
                // KDL allows only `"`, `\` and `/` here, but slop-mcp accepts any character after a
                // backslash, and drops the backslash.
                letter => content.push(letter),
            },
            letter => content.push(letter),
        }
    }
}
