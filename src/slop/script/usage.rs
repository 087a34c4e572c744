//! Works out how each name that may be a server is used: in a direct call, or as a value to be
//! called later.

use std::collections::BTreeSet;

use super::arguments;
use super::builtins;
use super::calls::CallSite;
use super::reach::{CountsAsServer, IndirectUse};
use super::scan::{Reference, Scan};
use super::tokens::{Token, Tokens};

pub enum Usage<'a> {
    ToolCall(CallSite<'a>),
    /// A member is accessed but not called, as in `f = files.read`.
    Member(&'a str),
    /// The name itself is called, as in `f()` or `x | f`, so it is not a server.
    FunctionCall,
    Value,
}

/// The ways in which a script could call a server or tool that it holds as a value.
pub struct WaysToCallAValue {
    /// The script has some `x.name` in which `x` may be a variable or an expression, and so could
    /// hold a server.
    accesses_member: bool,
    /// The script calls `x.name(…)` on an `x` that could hold a server, and either `name` is not a
    /// built-in method, or the call has named arguments.
    calls_unknown_method: bool,
    /// The script calls a value that could hold a tool, such as a parameter or `handlers[0]`.
    calls_value: bool,
    /// The built-in methods that the script calls, such as `keys`.
    pub methods: BTreeSet<String>,
}

pub struct UsageAnalysis<'s, 'a> {
    pub tokens: &'s Tokens<'a>,
    pub scan: &'s Scan<'a>,
}

impl<'a> UsageAnalysis<'_, 'a> {
    /// How the name at `at` is used. Parentheses that only group are ignored, so `(files).read()`
    /// is a direct call.
    pub fn usage(&self, at: usize) -> Usage<'a> {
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
                    let is_piped = tokens.before(start) == Token::Pipe;
                    Usage::ToolCall(CallSite { tool, open, is_piped })
                }
                _ => Usage::Member(tool),
            },
            (Token::Open('('), _) => Usage::FunctionCall,
            _ if tokens.before(start) == Token::Pipe => Usage::FunctionCall,
            _ => Usage::Value,
        }
    }

    /// Whether `reference` may mean one of the script's variables.
    fn may_be_local(&self, reference: &Reference) -> bool {
        reference.is_probably_local
            || self.scan.assignments.get(reference.name(self.tokens)).is_some_and(|assigned| {
                let is_assigned_above =
                    assigned.end_of_first.is_some_and(|end| end <= reference.position);
                // An assignment does not count for its own right side: the first time that
                // `files = files.list()` runs, it has not yet made `files` a variable.
                let is_assigned_elsewhere = assigned.count > u32::from(reference.in_own_assignment);
                // In a loop or a function, an assignment further down may already have run.
                is_assigned_above || (reference.is_in_function_or_loop && is_assigned_elsewhere)
            })
    }

    /// Whether the call could also be a built-in method, or a function that is stored in a map.
    fn could_be_method(&self, site: CallSite<'_>) -> bool {
        (builtins::is_method(site.tool) || self.scan.keys.contains(site.tool))
            && !arguments::any_is_named(self.tokens, site.open)
    }

    pub fn condition_of_call(&self, reference: &Reference, site: CallSite<'_>) -> CountsAsServer {
        let may_be_mock_llm = reference.name(self.tokens) == builtins::MOCK_LLM;
        match (self.may_be_local(reference), self.could_be_method(site)) {
            (false, false) if !may_be_mock_llm => CountsAsServer::Always,
            // The call may be an ordinary method call on a variable, as in `rows.append(x)`.
            (true, true) => CountsAsServer::IfToolKnown,
            _ => CountsAsServer::UnlessAbsent,
        }
    }

    /// Reports a server or tool that is used as a value, if the script may have a way to call it.
    pub fn indirect_use(
        &self,
        reference: &Reference,
        usage: &Usage<'_>,
        ways_to_call: &WaysToCallAValue,
    ) -> Option<IndirectUse> {
        let is_builtin = builtins::is_global(reference.name(self.tokens));
        let (tool, may_be_called) = match usage {
            // After `f = files.read`, the tool can run only if the script calls some value, as in
            // `f()`. There is no other way to run it: SLOP rejects `map(list, files.read)` and
            // `x | files.read`.
            Usage::Member(tool) => (Some(tool.to_string()), ways_to_call.calls_value),
            // In `f = files`, the name `files` may be just a built-in or a variable. So it is
            // reported only if the script also calls a member: `f.read()`, or `g = f.read` and then
            // `g()`.
            Usage::Value if is_builtin || self.may_be_local(reference) => (
                None,
                ways_to_call.calls_unknown_method
                    || (ways_to_call.accesses_member && ways_to_call.calls_value),
            ),
            // A stored server (`f = files`) is usable only through a member access: `f.read`.
            Usage::Value => (None, ways_to_call.accesses_member),
            Usage::ToolCall(_) | Usage::FunctionCall => return None,
        };
        let condition = match (may_be_called, &tool) {
            (true, None) if is_builtin => CountsAsServer::IfServerKnown,
            (true, _) => CountsAsServer::UnlessAbsent,
            // After `f = files`, the call `f.get()` looks like a built-in method, but runs the tool
            // `files/get` if there is one. So `files` counts as a server if it has such a tool.
            (false, None) if !ways_to_call.methods.is_empty() => CountsAsServer::IfToolKnown,
            (false, _) => return None,
        };
        Some(IndirectUse {
            server: reference.name(self.tokens).into(),
            tool,
            line: self.tokens.line(reference.at()),
            condition,
        })
    }

    /// Searches the whole script for the ways in which it could call a value. If `has_recipe` is
    /// set, every way is assumed, because a recipe may do anything with the script's variables.
    pub fn ways_to_call_a_value(&self, has_recipe: bool) -> WaysToCallAValue {
        let (tokens, scan) = (self.tokens, self.scan);
        let mut found = WaysToCallAValue {
            accesses_member: has_recipe,
            calls_unknown_method: has_recipe,
            calls_value: has_recipe,
            methods: BTreeSet::new(),
        };
        // For each token, whether it is a name that cannot be one of the script's variables.
        let mut is_never_local = vec![false; tokens.len()];
        for reference in &scan.references {
            is_never_local[reference.at()] = !self.may_be_local(reference);
        }
        let uncertain = scan.references.iter().map(Reference::at).filter(|at| !is_never_local[*at]);
        for at in scan.local_uses.iter().map(|position| *position as usize).chain(uncertain) {
            if let (Token::Name(name), Usage::FunctionCall) = (tokens.get(at), self.usage(at)) {
                found.calls_value |= scan.may_hold_anything.contains(name)
                    || scan.updated.contains(name)
                    || scan.assignments.get(name).is_none_or(|assigned| assigned.may_hold_tool);
            }
        }
        for at in 1..tokens.len() {
            match (tokens.get(at), tokens.get(at + 1)) {
                (Token::Close | Token::Dedent, Token::Open('(')) => found.calls_value = true,
                (Token::Dot, Token::Name(name)) if !is_never_local[at - 1] => {
                    found.accesses_member = true;
                    if tokens.get(at + 2) == Token::Open('(') {
                        found.calls_unknown_method |=
                            !builtins::is_method(name) || arguments::any_is_named(tokens, at + 2);
                        found.methods.extend(builtins::is_method(name).then(|| name.into()));
                        // If `name` is not a built-in method, `x` may be a map or a module that
                        // holds a tool under that name, so this counts as calling a value.
                        found.calls_value |= !builtins::is_method(name);
                    }
                }
                _ => {}
            }
        }
        found
    }
}
