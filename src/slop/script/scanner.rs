//! One pass over a script's tokens, which notes every name that might be a server's. That is any
//! name not known to be the script's own variable or function.

use std::collections::HashSet;

use super::limits::SizeError;
use super::modules::{self, Preamble};
use super::scan::{Reference, Scan};
use super::scope::{Block, Bracket, Region, Scopes};
use super::tokens::{Token, Tokens};
use crate::wire::json::Json;

/// Finds where a script binds its names and where it uses them. If the script is the body of a
/// custom tool, `schema` is that tool's input schema.
pub fn scan<'a>(tokens: &Tokens<'a>, schema: Option<Json<'_>>) -> Result<Scan<'a>, SizeError> {
    let schema_field = |name: &str| schema.and_then(|schema| schema.get(name)).into_iter();
    let required = schema_field("required").flat_map(Json::items).filter_map(Json::string);
    let declared = schema_field("properties").flat_map(Json::members);
    // In a custom tool's body, each passed parameter is a variable, and `args` is a map of them
    // all. So `args` and the required keys are always bound. `find_name` drops the keys that the
    // script never mentions, so that a huge schema takes no memory here.
    let always_bound =
        required.filter_map(|key| tokens.find_name(&key)).chain(schema.map(|_| "args"));
    let mut scanner = Scanner {
        tokens,
        scopes: Scopes::default(),
        prebound: always_bound.chain(modules::imported_names(tokens)).collect(),
        is_in_library_module: false,
        found: Scan::default(),
    };
    // A declared key may or may not be a variable, depending on whether a call passes it.
    for name in declared.filter_map(|(key, _)| tokens.find_name(&key)) {
        scanner.found.note_possible_variable(name, 0);
    }
    // The script does not assign the prebound variables, such as `args` or a required key, so they
    // could hold any value, even a tool.
    scanner.found.may_hold_anything.extend(&scanner.prebound);
    // If the script has module headers, such as `===MAIN===`, the scan starts at the first one,
    // because SLOP never runs the code before it.
    let mut at = modules::headers(tokens).next().map_or(0, |(at, _)| at);
    while at < tokens.len() {
        at = scanner.step(at);
        if scanner.scopes.is_too_deep() {
            return Err(SizeError::Nesting);
        }
    }
    Ok(scanner.found)
}

struct Scanner<'t, 'a> {
    tokens: &'t Tokens<'a>,
    scopes: Scopes<'a>,
    /// The variables that exist before the main script starts: its imported modules and, in a
    /// custom tool, `args` and the required keys. A library module (`===SOURCE: name===`) sees none
    /// of them.
    prebound: HashSet<&'a str>,
    is_in_library_module: bool,
    found: Scan<'a>,
}

impl<'a> Scanner<'_, 'a> {
    /// Reads the token at `at`, and returns the next position to read.
    fn step(&mut self, at: usize) -> usize {
        let (before, token) = (self.tokens.before(at), self.tokens.get(at));
        if before.ends_operand() && token.begins_new_statement() {
            // SLOP lets two statements share a line with no separator, as in `a = 1 b = 2`, so the
            // first one ends here.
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
                // Read `|x| body` as a lambda, although SLOP rejects that syntax. Agents write it
                // because the description of `run_slop` shows it. They should get SLOP's own syntax
                // error, not a refusal that calls `x` an unknown server.
                let (names, end) = self.tokens.names_from(at + 1);
                return self.lambda(names, end + 1);
            }
            Token::Arrow => self.scopes.innermost.in_pattern = false,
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
        if let Some(name) = self.scopes.innermost.assigning.take() {
            self.scopes.bind(name);
            self.found.assignments.entry(name).or_default().end_of_first.get_or_insert(at as u32);
        }
    }

    fn is_key(&self, at: usize) -> bool {
        let before = self.tokens.before(at);
        self.scopes.innermost.region == Region::Bracket(Bracket::Keyed)
            && self.tokens.get(at + 1) == Token::Colon
            && (matches!(before, Token::Open(_) | Token::Comma) || before.is_layout())
    }

    fn starts_statement(&self, at: usize) -> bool {
        let before = self.tokens.before(at);
        matches!(self.scopes.innermost.region, Region::Block(_))
            && (before.is_layout() || matches!(before, Token::Edge | Token::Header(_)))
    }

    fn lambda(&mut self, names: impl IntoIterator<Item = &'a str> + Clone, body: usize) -> usize {
        self.found.may_hold_anything.extend(names.clone());
        self.scopes.enter(Region::Lambda { open_ifs: 0 }, names);
        body
    }

    fn name(&mut self, name: &'a str, at: usize) -> usize {
        let (before, after) = (self.tokens.before(at), self.tokens.get(at + 1));
        let region = self.scopes.innermost.region;
        if region == Region::Bracket(Bracket::Parameters)
            && matches!(before, Token::Open(_) | Token::Comma)
        {
            return self.parameter(name, at);
        }
        if region == Region::Block(Block::Match) && self.starts_statement(at) {
            if matches!(after, Token::Arrow | Token::Keyword("if")) {
                return self.binding_pattern(name, at);
            }
            self.scopes.innermost.in_pattern = true;
        }
        match after {
            Token::Arrow if !self.scopes.innermost.in_pattern => {
                return self.lambda([name], at + 2);
            }
            Token::Assign if !matches!(region, Region::Lambda { .. }) => {
                return self.assignment(name, at);
            }
            // The `s` of `rate(10/s)` is a unit of time, so it is not noted as a use of a name.
            _ if region == Region::Bracket(Bracket::Rate) && before == Token::Operator('/') => {}
            _ => self.reference(name, at),
        }
        at + 1
    }

    fn reference(&mut self, name: &'a str, at: usize) {
        let after = (at + 1..).map(|at| self.tokens.get(at)).find(|token| *token != Token::Close);
        if matches!(after, Some(Token::Update | Token::Assign)) {
            self.found.updated.insert(name);
        }
        let position = at as u32;
        let bound = self.scopes.is_bound(name)
            || (!self.is_in_library_module && self.prebound.contains(name));
        if bound && !self.scopes.innermost.is_in_parameter_list {
            return self.found.local_uses.push(position);
        }
        // A name may contain hyphens, so `a-b` is one token. SLOP reads that token as `a` minus `b`
        // if no variable or server is named `a-b`.
        let may_be_subtraction = || name.split('-').all(|part| self.scopes.is_bound(part));
        let is_probably_local = bound || may_be_subtraction();
        let assignments = self.found.assignments.get(name);
        let in_own_assignment = assignments.is_some_and(|assigned| assigned.end_of_first.is_none());
        let is_in_function_or_loop = self.scopes.innermost.is_in_function_or_loop;
        self.found.references.push(Reference {
            position,
            is_in_function_or_loop,
            in_own_assignment,
            is_probably_local,
        });
    }

    fn parameter(&mut self, name: &'a str, at: usize) -> usize {
        self.found.may_hold_anything.insert(name);
        if let Some((_, names)) = self.scopes.parent().and_then(|parent| parent.next_block.as_mut())
        {
            names.insert(name);
        }
        if self.tokens.get(at + 1) == Token::Colon { self.tokens.skip_type(at + 2) } else { at + 1 }
    }

    /// Reads the start of a match arm such as `n if (n > 1) -> …`. The arm binds `n` both in its
    /// condition and in its body, so it is treated like a lambda with the parameter `n`.
    fn binding_pattern(&mut self, name: &'a str, at: usize) -> usize {
        self.found.note_possible_variable(name, at);
        let has_condition = self.tokens.get(at + 1) != Token::Arrow;
        let body = self.lambda([name], at + 2);
        self.scopes.innermost.in_pattern = has_condition;
        body
    }

    fn assignment(&mut self, name: &'a str, at: usize) -> usize {
        if !matches!(self.scopes.innermost.region, Region::Block(_)) {
            self.found.note_possible_variable(name, at);
            return at + 2;
        }
        let assignments = self.found.assignments.entry(name).or_default();
        assignments.count += 1;
        assignments.start_of_last_value = at as u32 + 2;
        assignments.may_hold_tool |=
            self.tokens.get(self.tokens.index_after(at + 2)) != Token::Arrow;
        self.scopes.innermost.assigning = Some(name);
        at + 2
    }

    fn keyword(&mut self, word: &'a str, at: usize) -> usize {
        let starts_statement = self.starts_statement(at);
        let block = match word {
            "if" | "else"
                if !starts_statement
                    || self.scopes.innermost.region == Region::Block(Block::Match) =>
            {
                self.conditional(word, at);
                return at + 1;
            }
            "if" | "try" => Block::FirstBranch,
            "elif" => Block::MiddleBranch,
            "else" => Block::LastBranch,
            "match" => Block::Match,
            "for" | "def" | "catch" => return self.binding_keyword(word, at),
            // In `stop with rollback`, the last word is not a variable.
            "with" if self.tokens.before(at) == Token::Keyword("stop") => return at + 2,
            _ => return at + 1,
        };
        if starts_statement {
            self.end_statement(at);
        }
        self.scopes.innermost.next_block = Some((block, HashSet::new()));
        at + 1
    }

    /// Reads an `if` or `else` that opens no block. It is either part of `a if b else c`, or the
    /// start of a match arm's condition, as in `1 if ready -> …`.
    fn conditional(&mut self, word: &str, at: usize) {
        while word == "else" && self.scopes.innermost.region == (Region::Lambda { open_ifs: 0 }) {
            self.scopes.leave();
        }
        let region = self.scopes.innermost.region;
        if let Region::Lambda { open_ifs } = region {
            let open_ifs = if word == "if" { open_ifs + 1 } else { open_ifs - 1 };
            self.scopes.innermost.region = Region::Lambda { open_ifs };
        }
        // In a match arm such as `1 if ready -> …`, `ready -> …` must not be read as a lambda. SLOP
        // accepts only one token or one bracketed group as an arm's condition, so this `if` starts
        // one if the arrow comes right after that token or group.
        let is_arm_condition = region == Region::Block(Block::Match)
            && self.tokens.get(self.tokens.index_after(at + 1)) == Token::Arrow;
        self.scopes.innermost.in_pattern |= is_arm_condition;
    }

    /// Reads the start of a `for`, `def` or `catch`, each of which binds names.
    fn binding_keyword(&mut self, word: &str, at: usize) -> usize {
        let (names, end) = self.tokens.names_from(at + 1);
        self.scopes.innermost.next_block = Some(match word {
            "def" => {
                if let Some(name) = names.last() {
                    let assignments = self.found.assignments.entry(name).or_default();
                    assignments.count += 1;
                    assignments.end_of_first.get_or_insert(at as u32);
                    self.scopes.bind(name);
                }
                (Block::FunctionOrLoop, HashSet::new())
            }
            "catch" => {
                // Note `e` as a possible variable even in `catch e:`, where SLOP reads `e` as a
                // type and binds nothing. An agent that uses `e` should get SLOP's own error, not a
                // refusal that calls `e` an unknown server.
                if let Some(name) = names.clone().last() {
                    self.found.note_possible_variable(name, at);
                }
                // Only a name after the type is really bound, such as `e` in `catch Error e:`.
                (Block::LastBranch, names.skip(1).last().into_iter().collect())
            }
            // This is a `for` inside an expression, as in `[x for x in y]`, which SLOP rejects.
            // Note `x` as a possible variable, so that the agent gets SLOP's own syntax error, not
            // a refusal that calls `x` an unknown server.
            _ if !matches!(self.scopes.innermost.region, Region::Block(_)) => {
                for name in names {
                    self.found.note_possible_variable(name, 0);
                }
                return end;
            }
            _ => {
                self.found.may_hold_anything.extend(names.clone());
                (Block::FunctionOrLoop, names.collect())
            }
        });
        end
    }

    fn open(&mut self, bracket: char, at: usize) -> usize {
        let before = self.tokens.before(at);
        if self.scopes.innermost.region == Region::Block(Block::Match) && self.starts_statement(at)
        {
            self.scopes.innermost.in_pattern = true;
        }
        let kind = match (bracket, before) {
            ('(', Token::Name(_)) if self.tokens.before(at - 1) == Token::Keyword("def") => {
                Bracket::Parameters
            }
            ('(', Token::Keyword("rate")) => Bracket::Rate,
            ('(', Token::Keyword("emit")) | ('{', _) => Bracket::Keyed,
            ('(', _) if before.ends_operand() => Bracket::Keyed,
            _ => Bracket::Other,
        };
        if bracket == '(' && kind == Bracket::Other {
            let (names, end) = self.tokens.names_from(at + 1);
            if (self.tokens.get(end), self.tokens.get(end + 1)) == (Token::Close, Token::Arrow) {
                self.scopes.innermost.in_pattern = false;
                return self.lambda(names, end + 2);
            }
        }
        self.scopes.enter(Region::Bracket(kind), []);
        at + 1
    }

    /// Leaves a bracket at `Close`, or a block at `Dedent`. A dedent inside brackets is ignored.
    fn close(&mut self, at: usize) -> usize {
        let after = self.tokens.get(at + 1);
        let region = &mut self.scopes.innermost.region;
        if *region == Region::Block(Block::LastBranch) && after == Token::Keyword("catch") {
            *region = Region::Block(Block::MiddleBranch);
        }
        let has_return_type =
            *region == Region::Bracket(Bracket::Parameters) && after == Token::Arrow;
        if matches!(region, Region::Bracket(_)) == (self.tokens.get(at) == Token::Close) {
            self.scopes.leave();
        }
        if has_return_type { self.tokens.skip_type(at + 2) } else { at + 1 }
    }

    /// Enters the block that a `:` opens, if an indented line follows.
    fn colon(&mut self, at: usize) -> usize {
        while matches!(self.scopes.innermost.region, Region::Lambda { .. })
            && self.scopes.innermost.next_block.is_none()
        {
            self.scopes.leave();
        }
        let next_block = self.scopes.innermost.next_block.take();
        let indent = at + 1 + usize::from(self.tokens.get(at + 1) == Token::Newline);
        let in_block = matches!(self.scopes.innermost.region, Region::Block(_));
        if self.tokens.get(indent) != Token::Indent || (next_block.is_none() && !in_block) {
            // This colon opens no block. It may begin a body on the same line, as in
            // `for x in y: f(x)`, which SLOP rejects. Note `x` as a possible variable, so that the
            // agent gets SLOP's own syntax error, not a refusal that calls `x` an unknown server.
            for name in next_block.into_iter().flat_map(|(_, names)| names) {
                self.found.note_possible_variable(name, at);
            }
            return at + 1;
        }
        let (block, names) = next_block.unwrap_or((Block::Plain, HashSet::new()));
        self.scopes.enter(Region::Block(block), names);
        indent + 1
    }

    fn module(&mut self, header: &str, at: usize) -> usize {
        self.scopes = Scopes::default();
        self.is_in_library_module = modules::library_name(header).is_some();
        if !self.is_in_library_module {
            return at + 1;
        }
        let preamble = Preamble::read(self.tokens, at);
        self.scopes.bind_all(preamble.uses);
        preamble.end
    }
}
