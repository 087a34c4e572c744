//! A script's tokens. Each is stored as a one-byte kind and two `u32`s, so that a long script takes
//! little memory, and a [`Token`] is built from those on demand.

use std::cell::Cell;
use std::collections::HashSet;

use super::lexer::{self, Kind};
use super::limits::{MAX_NAME_BYTES, MAX_NAMES, MAX_TOKENS, SizeError};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Token<'a> {
    Name(&'a str),
    Keyword(&'a str),
    /// The text between a string's quotes, with its escapes still as written.
    String(&'a str),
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
    /// The text of a module header: `MAIN` for `===MAIN===`.
    Header(&'a str),
    /// What [`Tokens::get`] returns for an index before the first token or after the last.
    Edge,
}

impl Token<'_> {
    pub fn ends_operand(self) -> bool {
        matches!(
            self,
            Self::Name(_)
                | Self::String(_)
                | Self::Number(_)
                | Self::Close
                | Self::Dedent
                | Self::Keyword("true" | "false" | "none")
        )
    }

    /// Whether this token begins a new statement when it follows an operand: `b` in `a = 1 b = 2`.
    pub fn begins_new_statement(self) -> bool {
        match self {
            Self::Keyword(word) => !matches!(word, "if" | "else" | "and" | "or" | "in"),
            _ => {
                matches!(self, Self::Name(_) | Self::String(_) | Self::Number(_) | Self::Open('{'))
            }
        }
    }

    pub fn is_layout(self) -> bool {
        matches!(self, Self::Newline | Self::Indent | Self::Dedent)
    }
}

pub struct Tokens<'a> {
    source: &'a str,
    kinds: Vec<Kind>,
    /// Where each token's text starts in the source.
    starts: Vec<u32>,
    /// Where each token's text ends in the source. For an opening bracket, this instead holds the
    /// token index of its closing bracket, or `u32::MAX` if it is never closed.
    ends: Vec<u32>,
    names: HashSet<&'a str>,
    /// The byte offset and the line number that [`Self::line`] last found, so that its next call
    /// can resume counting there.
    last_line: Cell<(usize, usize)>,
}

impl<'a> Tokens<'a> {
    pub fn read(source: &'a str) -> Result<Self, SizeError> {
        // SLOP treats a NUL as the end of the script.
        let source = source.split('\0').next().unwrap_or_default();
        u32::try_from(source.len()).map_err(|_| SizeError::Bytes)?;
        let (mut kinds, mut starts, mut ends) = (Vec::new(), Vec::new(), Vec::new());
        let (mut names, mut headers, mut unclosed) = (HashSet::new(), 0, Vec::new());
        lexer::lex(source, |(kind, span)| {
            let at = kinds.len() as u32;
            kinds.push(kind);
            starts.push(span.start as u32);
            ends.push(if kind == Kind::Open { u32::MAX } else { span.end as u32 });
            match kind {
                Kind::Name if span.len() > MAX_NAME_BYTES => return Err(SizeError::LongName),
                Kind::Name => _ = names.insert(&source[span]),
                Kind::Header => headers += 1,
                Kind::Open => unclosed.push(at),
                Kind::Close => {
                    if let Some(opener) = unclosed.pop() {
                        ends[opener as usize] = at;
                    }
                }
                _ => {}
            }
            if kinds.len() > MAX_TOKENS {
                return Err(SizeError::Tokens);
            }
            if names.len() + headers > MAX_NAMES {
                return Err(SizeError::Names);
            }
            Ok(())
        })?;
        Ok(Self { source, kinds, starts, ends, names, last_line: Cell::new((0, 1)) })
    }

    /// If `name` occurs as a name in the script, returns the same text borrowed from the source.
    pub fn find_name(&self, name: &str) -> Option<&'a str> {
        self.names.get(name).copied()
    }

    pub fn len(&self) -> usize {
        self.kinds.len()
    }

    pub fn get(&self, at: usize) -> Token<'a> {
        let Some(kind) = self.kinds.get(at) else { return Token::Edge };
        let text = || &self.source[self.starts[at] as usize..self.ends[at] as usize];
        let mut letters = self.source[self.starts[at] as usize..].chars();
        match kind {
            Kind::Name => Token::Name(text()),
            Kind::Keyword => Token::Keyword(text()),
            Kind::String => Token::String(text()),
            Kind::Number => Token::Number(text()),
            Kind::Header => Token::Header(text().trim()),
            // SLOP has `x?[0]` as well as `x[0]`. Skip the `?`, so that both give `Open('[')`.
            Kind::Open => Token::Open(letters.find(|letter| *letter != '?').unwrap_or_default()),
            Kind::Close => Token::Close,
            Kind::Symbol => match text() {
                "." | "?." => Token::Dot,
                "," => Token::Comma,
                ":" => Token::Colon,
                "|" => Token::Pipe,
                "->" => Token::Arrow,
                "=" => Token::Assign,
                "+=" | "-=" | "*=" | "/=" => Token::Update,
                _ => Token::Operator(letters.next().unwrap_or_default()),
            },
            Kind::Newline => Token::Newline,
            Kind::Indent => Token::Indent,
            Kind::Dedent => Token::Dedent,
        }
    }

    pub fn before(&self, at: usize) -> Token<'a> {
        self.get(at.wrapping_sub(1))
    }

    /// Returns the token's line number. Counting resumes where the previous call stopped, so asking
    /// for tokens in ascending order is fast, and going back recounts from the start.
    pub fn line(&self, at: usize) -> usize {
        let offset = self.starts.get(at).map_or(self.source.len(), |start| *start as usize);
        let (from, line) =
            Some(self.last_line.get()).filter(|last| last.0 <= offset).unwrap_or((0, 1));
        let line = line + memchr::memchr_iter(b'\n', &self.source.as_bytes()[from..offset]).count();
        self.last_line.set((offset, line));
        line
    }

    /// The index after the token at `at`. For an opening bracket, it is the index after the
    /// matching closing bracket.
    pub fn index_after(&self, at: usize) -> usize {
        match self.kinds.get(at) {
            Some(Kind::Open) => self.len().min(self.ends[at] as usize) + 1,
            _ => at + 1,
        }
    }

    /// The run of names that begins at `start`, with or without commas between them, and the index
    /// after that run.
    pub fn names_from(
        &self,
        start: usize,
    ) -> (impl Iterator<Item = &'a str> + Clone + use<'a, '_>, usize) {
        let mut end = start;
        while matches!(self.get(end), Token::Name(_) | Token::Comma) {
            end += 1;
        }
        let name = |at: usize| if let Token::Name(name) = self.get(at) { Some(name) } else { None };
        ((start..end).filter_map(name), end)
    }

    /// Returns the index after the type annotation that starts at `at`. SLOP never evaluates an
    /// annotation, so the names in it cannot reach a server.
    pub fn skip_type(&self, mut at: usize) -> usize {
        while matches!(self.get(at), Token::Name(_) | Token::Open(_) | Token::Dot | Token::Pipe) {
            at = self.index_after(at);
        }
        at
    }
}
