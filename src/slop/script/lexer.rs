//! Splits SLOP into tokens. This never fails, since syntax errors are left for slop-mcp to report.

use std::cmp::Ordering;
use std::ops::Range;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Kind {
    Name,
    Keyword,
    Text,
    Number,
    Header,
    Open,
    Operator,
    Close,
    Dot,
    Comma,
    Colon,
    Pipe,
    Arrow,
    Assign,
    Update,
    Newline,
    Indent,
    Dedent,
}

/// A token's kind, and where its text stands in the source.
type Lexeme = (Kind, Range<usize>);

pub struct Lexer<'a> {
    source: &'a str,
    rest: &'a str,
    /// The indentation of each block that is open.
    indents: Vec<usize>,
    /// This line's indentation, kept until its `Indent` or `Dedent` tokens have been returned.
    new_indent: Option<usize>,
}

impl Iterator for Lexer<'_> {
    type Item = Lexeme;

    fn next(&mut self) -> Option<Lexeme> {
        if let Some(kind) = self.change_of_block() {
            return Some((kind, self.offset()..self.offset()));
        }
        let (kind, span) = self.token()?;
        if kind == Kind::Newline {
            self.new_indent = Some(self.indentation());
        }
        Some((kind, span))
    }
}

impl<'a> Lexer<'a> {
    pub fn new(source: &'a str) -> Self {
        let mut lexer = Self { source, rest: source, indents: Vec::new(), new_indent: None };
        lexer.new_indent = Some(lexer.indentation());
        lexer
    }

    fn offset(&self) -> usize {
        self.source.len() - self.rest.len()
    }

    fn take_while(&mut self, mut wanted: impl FnMut(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        let Some(rest) = self.rest.strip_prefix(prefix) else { return false };
        self.rest = rest;
        true
    }

    fn skip_comment(&mut self) {
        if self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
        }
    }

    /// Skips blank lines and measures the next line's indentation. This copies SLOP's own lexer,
    /// which measures indentation inside brackets too, and does not take a line that holds only
    /// `\r` for blank.
    fn indentation(&mut self) -> usize {
        loop {
            let width =
                self.take_while(|c| c == ' ').len() + 4 * self.take_while(|c| c == '\t').len();
            self.skip_comment();
            if !self.eat("\n") {
                return width;
            }
        }
    }

    /// Returns the next `Indent` or `Dedent` that this line calls for. As in SLOP, a line that
    /// dedents to between two levels closes the inner block and opens no new one.
    fn change_of_block(&mut self) -> Option<Kind> {
        let width = self.new_indent.take()?;
        match width.cmp(self.indents.last().unwrap_or(&0)) {
            Ordering::Equal => None,
            Ordering::Greater => {
                self.indents.push(width);
                Some(Kind::Indent)
            }
            Ordering::Less => {
                self.indents.pop();
                self.new_indent =
                    self.indents.last().is_some_and(|outer| *outer > width).then_some(width);
                Some(Kind::Dedent)
            }
        }
    }

    fn token(&mut self) -> Option<Lexeme> {
        self.take_while(|c| matches!(c, ' ' | '\t' | '\r'));
        self.skip_comment();
        let (start, first) = (self.offset(), self.rest.chars().next()?);
        if is_letter(first) {
            return Some((self.word(), start..self.offset()));
        }
        if first.is_numeric() {
            self.skip_number();
            return Some((Kind::Number, start..self.offset()));
        }
        self.rest = &self.rest[first.len_utf8()..];
        let kind = match first {
            '"' | '\'' => return Some((Kind::Text, self.string(first))),
            '=' if self.eat("==") => return Some((Kind::Header, self.header())),
            '?' if self.eat("[") => return Some((Kind::Open, start + 1..self.offset())),
            '\n' => Kind::Newline,
            '(' | '[' | '{' => Kind::Open,
            ')' | ']' | '}' => Kind::Close,
            '.' => Kind::Dot,
            ',' => Kind::Comma,
            ':' => Kind::Colon,
            '|' => Kind::Pipe,
            '?' if self.eat(".") => Kind::Dot,
            '-' if self.eat(">") => Kind::Arrow,
            '+' | '-' | '*' | '/' if self.eat("=") => Kind::Update,
            '=' | '!' | '<' | '>' if self.eat("=") => Kind::Operator,
            '=' => Kind::Assign,
            _ => Kind::Operator,
        };
        Some((kind, start..self.offset()))
    }

    /// Reads a keyword or a name. A name may contain hyphens, as `read-file` does.
    fn word(&mut self) -> Kind {
        let in_word = |c: char| is_letter(c) || c.is_numeric();
        if is_keyword(self.take_while(in_word)) {
            return Kind::Keyword;
        }
        while self.rest.strip_prefix('-').is_some_and(|rest| rest.starts_with(is_letter)) {
            self.eat("-");
            self.take_while(in_word);
        }
        Kind::Name
    }

    fn skip_number(&mut self) {
        let digits = |c: char| c.is_numeric() || c == '_';
        self.take_while(digits);
        if self.rest.strip_prefix('.').is_some_and(|rest| rest.starts_with(char::is_numeric)) {
            self.eat(".");
            self.take_while(digits);
        }
        if self.eat("e") || self.eat("E") {
            let _ = self.eat("+") || self.eat("-");
            self.take_while(char::is_numeric);
        }
    }

    /// Reads a string after its opening quote. An unclosed one ends at the newline, as in SLOP.
    fn string(&mut self, quote: char) -> Range<usize> {
        let (start, mut is_escaped) = (self.offset(), false);
        let text = self.take_while(|c| {
            let goes_on = is_escaped || (c != quote && c != '\n');
            is_escaped = !is_escaped && c == '\\';
            goes_on
        });
        self.rest = self.rest.strip_prefix(quote).unwrap_or(self.rest);
        start..start + text.len()
    }

    fn header(&mut self) -> Range<usize> {
        let (start, text) = (self.offset(), self.rest);
        let ends = |(at, c): &(usize, char)| *c == '\n' || text[*at..].starts_with("===");
        let length = text.char_indices().find(ends).map_or(text.len(), |(at, _)| at);
        self.rest = &text[length..];
        self.eat("===");
        start..start + length
    }
}

/// The value of a string literal. An escape that SLOP does not know stays as it is written.
pub fn unescape(text: &str) -> impl Iterator<Item = char> {
    let mut chars = text.chars().peekable();
    std::iter::from_fn(move || {
        let first = chars.next()?;
        let is_escape = |next: &char| first == '\\' && "ntr\\\"'{}".contains(*next);
        Some(match chars.next_if(is_escape) {
            Some('n') => '\n',
            Some('t') => '\t',
            Some('r') => '\r',
            Some(escaped) => escaped,
            None => first,
        })
    })
}

fn is_letter(c: char) -> bool {
    c.is_alphabetic() || c == '_'
}

fn is_keyword(word: &str) -> bool {
    const KEYWORDS: [&str; 27] = [
        "if", "elif", "else", "for", "in", "with", "match", "def", "return", "emit", "stop", "and",
        "or", "not", "true", "false", "none", "range", "limit", "rate", "parallel", "timeout",
        "try", "catch", "break", "continue", "pause",
    ];
    KEYWORDS.contains(&word)
}
