//! One pass over a script's tokens that notes each use of a name that may not be the script's own.

use std::collections::{HashMap, HashSet};

use super::lexer::{Token, Tokens};
use super::modules::{self, Preamble};
use super::scope::{Block, Bracket, Region, Scopes};

/// The globals that a custom tool's body is given.
#[derive(Default)]
pub struct Inputs {
    pub always: Vec<String>,
    pub sometimes: Vec<String>,
}

/// A use of a name that is not certain to be local.
pub struct Reference<'a> {
    pub name: &'a str,
    pub at: usize,
    /// In a function, lambda or loop, where a later assignment can have run first.
    pub repeatable: bool,
    /// On the right side of an assignment to the same name.
    pub in_own_assignment: bool,
    /// Bound, but perhaps not where this is evaluated.
    pub hidden: bool,
}

/// The statements that give one name a value.
#[derive(Default)]
pub struct Assignments {
    pub count: usize,
    /// Where the first of them is complete.
    pub first_done: Option<usize>,
    /// Where the last one's value starts.
    pub value: usize,
    /// One of them is neither a `def` nor a lambda.
    pub holds_data: bool,
}

#[derive(Default)]
pub struct Scan<'a> {
    pub references: Vec<Reference<'a>>,
    pub assignments: HashMap<&'a str, Assignments>,
    pub parameters: HashSet<&'a str>,
    /// Names that change in another way than by a plain assignment, such as `+=`.
    pub updated: HashSet<&'a str>,
    /// The keys of map literals and the names of arguments.
    pub keys: HashSet<&'a str>,
    /// Where a name that is certain to be local is used.
    pub local_uses: Vec<usize>,
}

impl<'a> Scan<'a> {
    pub fn of(tokens: &Tokens<'a>, inputs: &'a Inputs) -> Self {
        let inputs_given = inputs.always.iter().map(String::as_str);
        let given = inputs_given.chain(modules::used_names(tokens)).collect();
        let (scopes, found) = (Scopes::new(), Self::default());
        let mut scanner = Scanner { tokens, scopes, given, is_in_source: false, found };
        for name in &inputs.sometimes {
            scanner.may_bind(name, 0);
        }
        // Once a script has a module header, what precedes the first is never run.
        let mut at = modules::headers(tokens).next().map_or(0, |(at, _)| at);
        while at < tokens.len() {
            at = scanner.step(at);
        }
        scanner.found
    }
}

struct Scanner<'t, 'a> {
    tokens: &'t Tokens<'a>,
    scopes: Scopes<'a>,
    /// Names that are bound before the script starts. A source module does not see them.
    given: HashSet<&'a str>,
    is_in_source: bool,
    found: Scan<'a>,
}

impl<'a> Scanner<'_, 'a> {
    /// Reads the token at `at`, and returns the next position to read.
    fn step(&mut self, at: usize) -> usize {
        let (before, token) = (self.tokens.before(at), self.tokens.get(at));
        if before.ends_operand() && token.starts_afresh() {
            // Two statements can share a line with nothing between them.
            self.end_statement(at);
        }
        if let Token::Name(word) | Token::Keyword(word) = token
            && self.is_key(at)
        {
            self.found.keys.insert(word);
            return at + 2;
        }
        match token {
            Token::Name(_) if before == Token::Dot => {}
            Token::Name(name) => return self.name(name, at),
            Token::Keyword(word) => return self.keyword(word, at),
            Token::Open(bracket) => return self.open(bracket, at),
            Token::Colon => return self.colon(at),
            Token::Header(header) => return self.module(header, at),
            Token::Pipe if matches!(before, Token::Open(_) | Token::Comma) => {
                // `|x| body` does not parse, but run_slop's own description teaches it.
                let (names, end) = self.names_from(at + 1);
                return self.lambda(names, end + 1);
            }
            Token::Arrow => self.scopes.top.in_pattern = false,
            Token::Comma => self.scopes.end_lambdas(),
            Token::Newline | Token::Assign | Token::Update => self.end_statement(at),
            Token::Close | Token::Dedent => {
                self.end_statement(at);
                return self.close(at);
            }
            _ => {}
        }
        at + 1
    }

    fn end_statement(&mut self, at: usize) {
        self.scopes.end_lambdas();
        if let Some(name) = self.scopes.top.assigning.take() {
            self.scopes.bind(name);
            self.found.assignments.entry(name).or_default().first_done.get_or_insert(at);
        }
    }

    /// Notes a binding that is not certain to hold anywhere in particular.
    fn may_bind(&mut self, name: &'a str, from: usize) {
        let assignments = self.found.assignments.entry(name).or_default();
        assignments.count += 1;
        assignments.first_done = Some(assignments.first_done.map_or(from, |done| done.min(from)));
        self.found.parameters.insert(name);
    }

    fn is_key(&self, at: usize) -> bool {
        let before = self.tokens.before(at);
        self.scopes.top.region == Region::Bracket(Bracket::Keyed)
            && self.tokens.get(at + 1) == Token::Colon
            && (matches!(before, Token::Open(_) | Token::Comma) || before.is_layout())
    }

    fn starts_statement(&self, at: usize) -> bool {
        let before = self.tokens.before(at);
        matches!(self.scopes.top.region, Region::Block(_))
            && (before.is_layout() || matches!(before, Token::Edge | Token::Header(_)))
    }

    /// A run of names and commas, and where it ends.
    fn names_from(&self, mut at: usize) -> (Vec<&'a str>, usize) {
        let mut names = Vec::new();
        loop {
            match self.tokens.get(at) {
                Token::Name(name) => names.push(name),
                Token::Comma => {}
                _ => return (names, at),
            }
            at += 1;
        }
    }

    /// Passes over a type annotation, which is never evaluated.
    fn skip_type(&self, mut at: usize) -> usize {
        while matches!(
            self.tokens.get(at),
            Token::Name(_) | Token::Open(_) | Token::Dot | Token::Pipe
        ) {
            at = self.tokens.after(at);
        }
        at
    }

    fn lambda(&mut self, names: Vec<&'a str>, body: usize) -> usize {
        self.found.parameters.extend(&names);
        self.scopes.enter(Region::Lambda(0), names);
        body
    }

    fn name(&mut self, name: &'a str, at: usize) -> usize {
        let (before, after) = (self.tokens.before(at), self.tokens.get(at + 1));
        let region = self.scopes.top.region;
        if region == Region::Bracket(Bracket::Signature)
            && matches!(before, Token::Open(_) | Token::Comma)
        {
            return self.parameter(name, at);
        }
        if region == Region::Block(Block::Match) && self.starts_statement(at) {
            if matches!(after, Token::Arrow | Token::Keyword("if")) {
                return self.binding_pattern(name, at);
            }
            self.scopes.top.in_pattern = true;
        }
        match after {
            Token::Arrow if !self.scopes.top.in_pattern => return self.lambda(vec![name], at + 2),
            Token::Assign if !matches!(region, Region::Lambda(_)) => {
                return self.assignment(name, at);
            }
            _ if region == Region::Bracket(Bracket::Modifier) && before == Token::Operator('/') => {
            }
            _ => self.reference(name, at),
        }
        at + 1
    }

    fn reference(&mut self, name: &'a str, at: usize) {
        let after = (at + 1..).map(|at| self.tokens.get(at)).find(|token| *token != Token::Close);
        if matches!(after, Some(Token::Update | Token::Assign)) {
            self.found.updated.insert(name);
        }
        let bound = self.scopes.is_bound(name) || (!self.is_in_source && self.given.contains(name));
        if bound && !self.scopes.in_signature() {
            return self.found.local_uses.push(at);
        }
        // An undefined `a-b` is a subtraction.
        let hidden = bound || name.split('-').all(|part| self.scopes.is_bound(part));
        let assignments = self.found.assignments.get(name);
        let in_own_assignment = assignments.is_some_and(|it| it.first_done.is_none());
        let repeatable = self.scopes.is_repeatable();
        self.found.references.push(Reference { name, at, repeatable, in_own_assignment, hidden });
    }

    fn parameter(&mut self, name: &'a str, at: usize) -> usize {
        self.found.parameters.insert(name);
        if let Some((_, names)) = self.scopes.parent().and_then(|frame| frame.header.as_mut()) {
            names.push(name);
        }
        if self.tokens.get(at + 1) == Token::Colon { self.skip_type(at + 2) } else { at + 1 }
    }

    /// A bare name as a pattern binds the subject, before the guard is evaluated.
    fn binding_pattern(&mut self, name: &'a str, at: usize) -> usize {
        self.may_bind(name, at);
        let guarded = self.tokens.get(at + 1) != Token::Arrow;
        let body = self.lambda(vec![name], at + 2);
        self.scopes.top.in_pattern = guarded;
        body
    }

    fn assignment(&mut self, name: &'a str, at: usize) -> usize {
        if !matches!(self.scopes.top.region, Region::Block(_)) {
            self.may_bind(name, at);
            return at + 2;
        }
        let assignments = self.found.assignments.entry(name).or_default();
        assignments.count += 1;
        assignments.value = at + 2;
        assignments.holds_data |= self.tokens.get(self.tokens.after(at + 2)) != Token::Arrow;
        self.scopes.top.assigning = Some(name);
        at + 2
    }

    fn keyword(&mut self, word: &'a str, at: usize) -> usize {
        let statement = self.starts_statement(at);
        let block = match word {
            "if" | "else"
                if !statement || self.scopes.top.region == Region::Block(Block::Match) =>
            {
                self.conditional(word, at);
                return at + 1;
            }
            "if" | "try" => Block::First,
            "elif" => Block::Further,
            "else" => Block::Last,
            "match" => Block::Match,
            "for" | "def" | "catch" => return self.binding_header(word, at),
            "with" if self.tokens.before(at) == Token::Keyword("stop") => return at + 2,
            _ => return at + 1,
        };
        if statement {
            self.end_statement(at);
        }
        self.scopes.top.header = Some((block, Vec::new()));
        at + 1
    }

    /// `a if b else c`, or the guard of a match arm.
    fn conditional(&mut self, word: &str, at: usize) {
        while word == "else" && self.scopes.top.region == Region::Lambda(0) {
            self.scopes.leave();
        }
        let region = self.scopes.top.region;
        if let Region::Lambda(open) = region {
            self.scopes.top.region = Region::Lambda(if word == "if" { open + 1 } else { open - 1 });
        }
        // The guard of an arm ends at the arrow, as in `1 if ready -> …`.
        let is_guard = region == Region::Block(Block::Match)
            && self.tokens.get(self.tokens.after(at + 1)) == Token::Arrow;
        self.scopes.top.in_pattern |= is_guard;
    }

    fn binding_header(&mut self, word: &str, at: usize) -> usize {
        let (mut names, end) = self.names_from(at + 1);
        let mut block = Block::Repeatable;
        match word {
            "def" => {
                if let Some(name) = names.pop() {
                    let assignments = self.found.assignments.entry(name).or_default();
                    assignments.count += 1;
                    assignments.first_done.get_or_insert(at);
                    self.scopes.bind(name);
                }
                names.clear();
            }
            "catch" => {
                block = Block::Last;
                names.last().inspect(|name| self.may_bind(name, at));
                // In `catch Name:` the name is a type.
                names = if names.len() > 1 { names.split_off(names.len() - 1) } else { Vec::new() };
            }
            // A comprehension does not parse, and should get slop-mcp's own error.
            _ if !matches!(self.scopes.top.region, Region::Block(_)) => {
                names.iter().for_each(|name| self.may_bind(name, 0));
                return end;
            }
            _ => self.found.parameters.extend(&names),
        }
        self.scopes.top.header = Some((block, names));
        end
    }

    fn open(&mut self, bracket: char, at: usize) -> usize {
        let before = self.tokens.before(at);
        if self.scopes.top.region == Region::Block(Block::Match) && self.starts_statement(at) {
            self.scopes.top.in_pattern = true;
        }
        let kind = match (bracket, before) {
            ('(', Token::Name(_)) if self.tokens.before(at - 1) == Token::Keyword("def") => {
                Bracket::Signature
            }
            ('(', Token::Keyword("rate")) => Bracket::Modifier,
            ('(', Token::Keyword("emit")) | ('{', _) => Bracket::Keyed,
            ('(', _) if before.ends_operand() => Bracket::Keyed,
            _ => Bracket::Other,
        };
        if bracket == '(' && kind == Bracket::Other {
            let (names, end) = self.names_from(at + 1);
            if (self.tokens.get(end), self.tokens.get(end + 1)) == (Token::Close, Token::Arrow) {
                self.scopes.top.in_pattern = false;
                return self.lambda(names, end + 2);
            }
        }
        self.scopes.enter(Region::Bracket(kind), Vec::new());
        at + 1
    }

    /// Leaves a bracket or a block. Between a call's arguments a dedent closes nothing.
    fn close(&mut self, at: usize) -> usize {
        let after = self.tokens.get(at + 1);
        let region = &mut self.scopes.top.region;
        if *region == Region::Block(Block::Last) && after == Token::Keyword("catch") {
            *region = Region::Block(Block::Further);
        }
        let has_return_type =
            *region == Region::Bracket(Bracket::Signature) && after == Token::Arrow;
        if matches!(region, Region::Bracket(_)) == (self.tokens.get(at) == Token::Close) {
            self.scopes.leave();
        }
        if has_return_type { self.skip_type(at + 2) } else { at + 1 }
    }

    fn colon(&mut self, at: usize) -> usize {
        while matches!(self.scopes.top.region, Region::Lambda(_))
            && self.scopes.top.header.is_none()
        {
            self.scopes.leave();
        }
        let header = self.scopes.top.header.take();
        let indent = at + 1 + usize::from(self.tokens.get(at + 1) == Token::Newline);
        let in_block = matches!(self.scopes.top.region, Region::Block(_));
        if self.tokens.get(indent) != Token::Indent || (header.is_none() && !in_block) {
            // A body on the header's line does not parse; its names are still no servers.
            header
                .into_iter()
                .flat_map(|(_, names)| names)
                .for_each(|name| self.may_bind(name, at));
            return at + 1;
        }
        let (block, names) = header.unwrap_or((Block::Plain, Vec::new()));
        self.scopes.enter(Region::Block(block), names);
        indent + 1
    }

    fn module(&mut self, header: &str, at: usize) -> usize {
        self.scopes = Scopes::new();
        self.is_in_source = modules::source_name(header).is_some();
        if !self.is_in_source {
            return at + 1;
        }
        let preamble = Preamble::read(self.tokens, at);
        for name in preamble.uses {
            self.scopes.bind(name);
        }
        preamble.end
    }
}
