//! The tools that a SLOP script can reach, told from its text.
//!
//! A server enters a script only as a global name, and a tool only as a literal name after a dot.
//! So it is enough to look at the names that the script has not certainly bound itself. Which of
//! those are servers is for the caller to say, and each finding tells what that depends on.

mod arguments;
mod builtins;
mod lexer;
mod scan;
mod scope;
mod template;
#[cfg(test)]
mod tests;

use std::collections::BTreeSet;

pub use arguments::Arguments;
pub use lexer::MAX_TOKENS;
use lexer::{Token, Tokens};
use scan::{Reference, Scan};
use template::Templates;

use super::Target;

/// The globals that a custom tool's body is given.
#[derive(Default)]
pub struct Inputs {
    pub always: Vec<String>,
    pub sometimes: Vec<String>,
}

#[derive(Debug, Default)]
pub struct Script {
    pub calls: Vec<Call>,
    pub escapes: Vec<Escape>,
    /// The lines that render a template which could run SLOP.
    pub templates: Vec<usize>,
    /// The methods of SLOP's own values that it calls. A tool can have such a name too.
    pub methods: BTreeSet<String>,
}

/// `server.tool(…)`
#[derive(Debug)]
pub struct Call {
    pub target: Target,
    pub line: usize,
    pub arguments: Arguments,
    pub counts: Counts,
}

/// A server or tool used as a value, in a script that could go on to call it.
#[derive(Debug)]
pub struct Escape {
    pub server: String,
    pub tool: Option<String>,
    pub line: usize,
    pub counts: Counts,
}

/// When a finding is about a server, and not about a value of the script's own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Counts {
    Always,
    /// Unless the server list is known, and lacks the name.
    UnlessAbsent,
    IfServerKnown,
    /// For an escape, if one of the script's methods is a known tool of that server.
    IfToolKnown,
}

impl Script {
    /// `None` for a script of more than [`MAX_TOKENS`].
    pub fn read(source: &str, inputs: &Inputs) -> Option<Self> {
        let tokens = Tokens::read(source)?;
        let scan = Scan::of(&tokens, inputs);
        let reading = Reading { tokens: &tokens, scan: &scan };
        let indirection = reading.indirection();
        let mut templates = Templates::new(&tokens, &scan);
        let mut script = Self::default();
        for reference in &scan.references {
            let (name, at) = (reference.name, reference.at);
            match reading.usage(at) {
                Usage::Call { tool, open, piped } => {
                    script.calls.push(reading.call(reference, tool, open, piped))
                }
                _ if name == template::RENDER && templates.is_harmless(at) => {}
                _ if matches!(name, template::RENDER | template::RENDER_FILE) => {
                    script.templates.push(tokens.line(at));
                }
                usage => script.escapes.extend(reading.escape(reference, &usage, &indirection)),
            }
        }
        Some(Self { methods: indirection.methods, ..script })
    }
}

/// A script file's text. SLOP steps over three bytes at an invalid one, a quote among them.
pub fn decode(mut bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    while let Some(chunk) = bytes.utf8_chunks().next() {
        text.push_str(chunk.valid());
        if !chunk.invalid().is_empty() {
            text.push(char::REPLACEMENT_CHARACTER);
        }
        bytes = bytes.get(chunk.valid().len() + 3..).unwrap_or_default();
    }
    text
}

enum Usage<'a> {
    Call {
        tool: &'a str,
        open: usize,
        piped: bool,
    },
    Member(&'a str),
    /// The name itself is called, which a server cannot be.
    Invoked,
    Value,
}

/// The ways in which a script could call a server or tool that it holds as a value.
#[derive(Default)]
struct Indirection {
    /// It takes a member of something other than a global.
    member: bool,
    /// It calls such a member, and that is no method of SLOP's own values.
    foreign_method: bool,
    /// It calls a value that is not known to be one of its functions.
    value_called: bool,
    methods: BTreeSet<String>,
}

struct Reading<'s, 'a> {
    tokens: &'s Tokens<'a>,
    scan: &'s Scan<'a>,
}

impl<'a> Reading<'_, 'a> {
    /// How the name at `at` is used, seen through parentheses that only group.
    fn usage(&self, at: usize) -> Usage<'a> {
        let tokens = self.tokens;
        let ungroup = |mut start: usize, mut end: usize| {
            while (tokens.before(start), tokens.get(end)) == (Token::Open('('), Token::Close)
                && !tokens.before(start - 1).ends_operand()
            {
                (start, end) = (start - 1, end + 1);
            }
            (start, end)
        };
        let (start, end) = ungroup(at, at + 1);
        match (tokens.get(end), tokens.get(end + 1)) {
            (Token::Dot, Token::Name(tool)) => match ungroup(start, end + 2) {
                (start, open) if tokens.get(open) == Token::Open('(') => {
                    Usage::Call { tool, open, piped: tokens.before(start) == Token::Pipe }
                }
                _ => Usage::Member(tool),
            },
            (Token::Open('('), _) => Usage::Invoked,
            _ if tokens.before(start) == Token::Pipe => Usage::Invoked,
            _ => Usage::Value,
        }
    }

    /// Whether an assignment can have run before `reference` is evaluated.
    fn may_be_local(&self, reference: &Reference<'_>) -> bool {
        reference.hidden
            || self.scan.assignments.get(reference.name).is_some_and(|it| {
                it.first_done.is_some_and(|done| done <= reference.at)
                    || (reference.repeatable && it.count > usize::from(reference.in_own_assignment))
            })
    }

    /// Whether `.name(…)` is as well a method of a string, list, map or set.
    fn could_be_method(&self, name: &str, arguments: &Arguments) -> bool {
        arguments.named == 0 && (builtins::is_method(name) || self.scan.keys.contains(name))
    }

    fn call(&self, reference: &Reference<'_>, tool: &str, open: usize, piped: bool) -> Call {
        let mut arguments = Arguments::read(self.tokens, open);
        arguments.positional += usize::from(piped);
        let counts = match (self.may_be_local(reference), self.could_be_method(tool, &arguments)) {
            _ if reference.name == builtins::MOCK_SERVICE => Counts::IfServerKnown,
            (false, false) => Counts::Always,
            (true, true) => Counts::IfToolKnown,
            _ => Counts::UnlessAbsent,
        };
        Call {
            target: Target::new(reference.name, tool),
            line: self.tokens.line(reference.at),
            arguments,
            counts,
        }
    }

    fn escape(
        &self,
        reference: &Reference<'_>,
        usage: &Usage<'_>,
        can: &Indirection,
    ) -> Option<Escape> {
        let builtin = builtins::is_global(reference.name);
        let (tool, callable) = match usage {
            Usage::Member(tool) => (Some(tool.to_string()), can.value_called),
            Usage::Value if builtin || self.may_be_local(reference) => {
                (None, can.foreign_method || (can.member && can.value_called))
            }
            Usage::Value => (None, can.member),
            Usage::Call { .. } | Usage::Invoked => return None,
        };
        let counts = match (callable, &tool) {
            (true, None) if builtin => Counts::IfServerKnown,
            (true, _) => Counts::UnlessAbsent,
            (false, None) if !can.methods.is_empty() => Counts::IfToolKnown,
            (false, _) => return None,
        };
        Some(Escape {
            server: reference.name.into(),
            tool,
            line: self.tokens.line(reference.at),
            counts,
        })
    }

    fn indirection(&self) -> Indirection {
        let (tokens, scan) = (self.tokens, self.scan);
        let mut found = Indirection::default();
        let mut on_global = vec![false; tokens.len()];
        let mut variables = scan.local_uses.clone();
        for reference in &scan.references {
            if self.may_be_local(reference) {
                variables.push(reference.at);
            } else {
                on_global[reference.at] = true;
            }
        }
        for at in variables {
            if let (Token::Name(name), Usage::Invoked) = (tokens.get(at), self.usage(at)) {
                found.value_called |= scan.parameters.contains(name)
                    || scan.updated.contains(name)
                    || scan.assignments.get(name).is_none_or(|it| it.holds_data);
            }
        }
        for at in 1..tokens.len() {
            match (tokens.get(at), tokens.get(at + 1)) {
                (Token::Close | Token::Dedent, Token::Open('(')) => found.value_called = true,
                (Token::Dot, Token::Name(name)) if !on_global[at - 1] => {
                    found.member = true;
                    if tokens.get(at + 2) == Token::Open('(') {
                        let arguments = Arguments::read(tokens, at + 2);
                        found.foreign_method |= arguments.named > 0 || !builtins::is_method(name);
                        found.methods.extend(builtins::is_method(name).then(|| name.into()));
                        // A map's or a module's member can be any value.
                        found.value_called |= !builtins::is_method(name);
                    }
                }
                _ => {}
            }
        }
        found
    }
}
