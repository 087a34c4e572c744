//! SLOP's tokens. Every text has some; whether it parses is slop-mcp's business.

/// Bounds the memory that one script can take. Ordinary scripts have a few hundred.
pub const MAX_TOKENS: usize = 1_000_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    Keyword(&'a str),
    /// What stands between a string's quotes, escapes and all.
    Text(&'a str),
    Number(&'a str),
    Open(char),
    Close,
    /// `.` or `?.`
    Dot,
    Comma,
    Colon,
    Pipe,
    Arrow,
    Assign,
    /// `+=`, `-=`, `*=` or `/=`
    Update,
    /// Any other operator, by its first character.
    Operator(char),
    Newline,
    Indent,
    Dedent,
    /// What stands between the `===` marks of a module header.
    Header(&'a str),
    /// Before the first token and after the last.
    Edge,
}

impl Token<'_> {
    pub fn ends_operand(self) -> bool {
        matches!(
            self,
            Self::Name(_)
                | Self::Text(_)
                | Self::Number(_)
                | Self::Close
                | Self::Dedent
                | Self::Keyword("true" | "false" | "none")
        )
    }

    /// Whether this token cannot continue an expression that is complete.
    pub fn starts_afresh(self) -> bool {
        match self {
            Self::Keyword(word) => !matches!(word, "if" | "else" | "and" | "or" | "in"),
            _ => matches!(self, Self::Name(_) | Self::Text(_) | Self::Number(_) | Self::Open('{')),
        }
    }

    pub fn is_layout(self) -> bool {
        matches!(self, Self::Newline | Self::Indent | Self::Dedent)
    }
}

#[derive(Default)]
pub struct Tokens<'a> {
    tokens: Vec<Token<'a>>,
    lines: Vec<usize>,
    /// For an opening bracket, where it closes.
    closers: Vec<usize>,
}

impl<'a> Tokens<'a> {
    /// `None` for a script of more than [`MAX_TOKENS`].
    pub fn read(source: &'a str) -> Option<Self> {
        let rest = source.split('\0').next().unwrap_or_default();
        let mut lexer =
            Lexer { rest, line: 1, indents: Vec::new(), open: Vec::new(), out: Self::default() };
        lexer.indentation();
        while let Some(token) = lexer.token() {
            lexer.push(token);
            if token == Token::Newline {
                lexer.line += 1;
                lexer.indentation();
            }
            if lexer.out.len() > MAX_TOKENS {
                return None;
            }
        }
        Some(lexer.out)
    }

    pub fn len(&self) -> usize {
        self.tokens.len()
    }

    pub fn get(&self, at: usize) -> Token<'a> {
        self.tokens.get(at).copied().unwrap_or(Token::Edge)
    }

    pub fn before(&self, at: usize) -> Token<'a> {
        self.get(at.wrapping_sub(1))
    }

    pub fn line(&self, at: usize) -> usize {
        self.lines.get(at).copied().unwrap_or_default()
    }

    /// The position after the token at `at`, or after the whole bracket that it opens.
    pub fn after(&self, at: usize) -> usize {
        self.closers.get(at).map_or(at, |closer| self.len().min(*closer)) + 1
    }
}

struct Lexer<'a> {
    rest: &'a str,
    line: usize,
    indents: Vec<usize>,
    open: Vec<usize>,
    out: Tokens<'a>,
}

impl<'a> Lexer<'a> {
    fn push(&mut self, token: Token<'a>) {
        let at = self.out.len();
        self.out.tokens.push(token);
        self.out.lines.push(self.line);
        self.out.closers.push(at);
        if let Token::Open(_) = token {
            self.out.closers[at] = usize::MAX;
            self.open.push(at);
        } else if token == Token::Close
            && let Some(opener) = self.open.pop()
        {
            self.out.closers[opener] = at;
        }
    }

    fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) =
            self.rest.split_at(self.rest.find(|c| !wanted(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn eat(&mut self, prefix: &str) -> bool {
        self.rest.strip_prefix(prefix).map(|rest| self.rest = rest).is_some()
    }

    fn skip_comment(&mut self) {
        if self.rest.starts_with('#') {
            self.take_while(|c| c != '\n');
        }
    }

    /// Indentation counts inside brackets too, and a line that holds only `\r` is not blank.
    fn indentation(&mut self) {
        let width = loop {
            let width =
                self.take_while(|c| c == ' ').len() + 4 * self.take_while(|c| c == '\t').len();
            self.skip_comment();
            if !self.eat("\n") {
                break width;
            }
            self.line += 1;
        };
        if width > self.indents.last().copied().unwrap_or(0) {
            self.indents.push(width);
            self.push(Token::Indent);
        }
        while self.indents.pop_if(|outer| *outer > width).is_some() {
            self.push(Token::Dedent);
        }
    }

    fn token(&mut self) -> Option<Token<'a>> {
        self.take_while(|c| matches!(c, ' ' | '\t' | '\r'));
        self.skip_comment();
        let first = self.rest.chars().next()?;
        if is_letter(first) {
            return Some(self.word());
        }
        if first.is_numeric() {
            return Some(self.number());
        }
        self.rest = &self.rest[first.len_utf8()..];
        Some(match first {
            '\n' => Token::Newline,
            '"' | '\'' => self.string(first),
            '(' | '[' | '{' => Token::Open(first),
            ')' | ']' | '}' => Token::Close,
            '.' => Token::Dot,
            ',' => Token::Comma,
            ':' => Token::Colon,
            '|' => Token::Pipe,
            '?' if self.eat(".") => Token::Dot,
            '?' if self.eat("[") => Token::Open('['),
            '-' if self.eat(">") => Token::Arrow,
            '=' if self.eat("==") => self.header(),
            '+' | '-' | '*' | '/' if self.eat("=") => Token::Update,
            '=' | '!' | '<' | '>' if self.eat("=") => Token::Operator(first),
            '=' => Token::Assign,
            _ => Token::Operator(first),
        })
    }

    fn word(&mut self) -> Token<'a> {
        let start = self.rest;
        let in_word = |c: char| is_letter(c) || c.is_numeric();
        let first = self.take_while(in_word);
        if is_keyword(first) {
            return Token::Keyword(first);
        }
        while self.rest.strip_prefix('-').is_some_and(|rest| rest.starts_with(is_letter)) {
            self.eat("-");
            self.take_while(in_word);
        }
        Token::Name(&start[..start.len() - self.rest.len()])
    }

    fn number(&mut self) -> Token<'a> {
        let start = self.rest;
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
        Token::Number(&start[..start.len() - self.rest.len()])
    }

    /// An unclosed string ends at the newline, and the next line is code.
    fn string(&mut self, quote: char) -> Token<'a> {
        let mut escaped = false;
        let end = self.rest.find(|c| {
            let ends = !escaped && (c == quote || c == '\n');
            escaped = !escaped && c == '\\';
            ends
        });
        let (text, rest) = self.rest.split_at(end.unwrap_or(self.rest.len()));
        self.rest = rest.strip_prefix(quote).unwrap_or(rest);
        self.line += memchr::memchr_iter(b'\n', text.as_bytes()).count();
        Token::Text(text)
    }

    fn header(&mut self) -> Token<'a> {
        let start = self.rest;
        let ends = |(at, c): &(usize, char)| *c == '\n' || start[*at..].starts_with("===");
        let end = start.char_indices().find(ends).map_or(start.len(), |(at, _)| at);
        self.rest = &start[end..];
        self.eat("===");
        Token::Header(start[..end].trim())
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
