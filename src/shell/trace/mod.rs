//! Follows shell code without running it: which programs start, and what text flows into them.

mod syntax;
mod word;

use std::collections::HashMap;

use tree_sitter::Node;

use crate::shell::denial::Denial;
use crate::shell::launch::launchers::{Runs, has};
use crate::shell::launch::{self, Launch};
use crate::shell::rules::Surroundings;
use crate::shell::rules::names;
use syntax::{children, fields};

/// What is nested deeper is not looked at.
const MAX_DEPTH: usize = 200;
/// Work, in bytes of text made. Variables and functions can multiply both text and nodes.
const BUDGET: usize = 64 << 20;
const NODE_COST: usize = 64;
const FUNCTION_COST: usize = 8 << 10;
const PARSE_COST_PER_BYTE: usize = 8;

pub enum Stop {
    Denied(Denial),
    Exhausted,
}

pub type Outcome<T> = Result<T, Stop>;

/// `None` for a command that has the shell's own stdin; otherwise what is known of its input.
type Input<'i> = Option<&'i str>;

/// What nested shell code shares with the code around it.
pub struct State<'s> {
    surroundings: &'s Surroundings,
    pub variables: HashMap<String, String>,
    depth: usize,
    budget: usize,
}

pub struct Trace<'t, 's> {
    pub source: &'t str,
    pub state: &'t mut State<'s>,
    trusted_end: usize,
    functions: HashMap<&'t str, Node<'t>>,
    /// The bodies of the functions that have been called and have not returned.
    running: Vec<Node<'t>>,
}

/// The first command in `code` that starts an MCP server.
pub fn find_denial(code: &str, surroundings: &Surroundings) -> Option<Denial> {
    let mut state = State { surroundings, variables: HashMap::new(), depth: 0, budget: BUDGET };
    match state.code(code, None) {
        Err(Stop::Denied(denial)) => Some(denial),
        Ok(_) | Err(Stop::Exhausted) => None,
    }
}

impl State<'_> {
    fn code(&mut self, source: &str, input: Input<'_>) -> Outcome<String> {
        self.spend(FUNCTION_COST + source.len() * PARSE_COST_PER_BYTE)?;
        let syntax::Syntax { tree, trusted_end } = syntax::parse(source).ok_or(Stop::Exhausted)?;
        let (functions, running) = Default::default();
        let mut trace = Trace { source, state: self, trusted_end, functions, running };
        trace.statement(tree.root_node(), input, &[])
    }

    fn spend(&mut self, cost: usize) -> Outcome<()> {
        self.budget = self.budget.checked_sub(cost).ok_or(Stop::Exhausted)?;
        Ok(())
    }
}

impl<'t> Trace<'t, '_> {
    /// Takes one step down the tree, within the limits.
    pub fn descend(&mut self, step: impl FnOnce(&mut Self) -> Outcome<String>) -> Outcome<String> {
        self.state.depth += 1;
        let text = if self.state.depth > MAX_DEPTH { String::new() } else { step(self)? };
        self.state.depth -= 1;
        self.state.spend(NODE_COST + text.len()).map(|()| text)
    }

    /// Returns what is known of the output. `redirects` stand outside `node` in the tree, but
    /// belong to its last command.
    fn statement(
        &mut self,
        node: Node<'t>,
        input: Input<'_>,
        redirects: &[Node<'t>],
    ) -> Outcome<String> {
        if node.start_byte() >= self.trusted_end {
            return Ok(String::new());
        }
        self.descend(|this| match (node.kind(), node.child_by_field_name("body")) {
            ("redirected_statement", Some(body)) => {
                this.statement(body, input, &[&redirections(node), redirects].concat())
            }
            ("function_definition", Some(body)) => {
                this.functions.insert(this.field_text(node, "name"), body);
                Ok(String::new())
            }
            ("list" | "pipeline" | "negated_command", _) => this.sequence(node, input, redirects),
            _ => this.redirected(node, input, redirects),
        })
    }

    fn sequence(
        &mut self,
        node: Node<'t>,
        input: Input<'_>,
        redirects: &[Node<'t>],
    ) -> Outcome<String> {
        // A chain leans left, and is as deep as it is long.
        let (mut pending, mut parts) = (vec![node], Vec::new());
        while let Some(part) = pending.pop() {
            if part.kind() == node.kind() {
                pending.extend(children(part).into_iter().rev());
            } else if part.is_named() && !part.is_extra() {
                parts.push(part);
            }
        }
        let mut output = String::new();
        for (at, part) in parts.iter().enumerate() {
            let redirects = if at + 1 == parts.len() { redirects } else { &[] };
            if node.kind() == "pipeline" && at > 0 {
                output = self.statement(*part, Some(&output), redirects)?;
            } else {
                output += &self.statement(*part, input, redirects)?;
            }
        }
        Ok(output)
    }

    fn redirected(
        &mut self,
        node: Node<'t>,
        input: Input<'_>,
        outer: &[Node<'t>],
    ) -> Outcome<String> {
        let own = if node.kind() == "command" { redirections(node) } else { Vec::new() };
        let mut plumbing = Plumbing::default();
        for redirect in own.iter().chain(outer) {
            self.redirect(*redirect, &mut plumbing)?;
        }
        let fed = plumbing.input.as_ref().map_or(input, Option::as_deref);
        let mut output = match node.kind() {
            "command" => self.command(node, fed, &plumbing.arguments)?,
            _ => self.compound(node, fed)?,
        };
        if plumbing.output_diverted {
            output.clear();
        }
        for next in plumbing.piped_into {
            output = self.statement(next, Some(&output), &[])?;
        }
        for next in plumbing.followed_by {
            output += &self.statement(next, input, &[])?;
        }
        Ok(output)
    }

    fn redirect(&mut self, node: Node<'t>, plumbing: &mut Plumbing<'t>) -> Outcome<()> {
        let parts = children(node);
        let part = |kind: &str| parts.iter().copied().find(|it| it.kind() == kind);
        match node.kind() {
            "herestring_redirect" => {
                plumbing.input = Some(parts.last().map(|it| self.word(*it)).transpose()?);
            }
            "heredoc_redirect" => {
                let start = part("heredoc_start").map(|it| syntax::text(it, self.source));
                let is_quoted = start.is_none_or(|it| it.contains(['\'', '"', '\\']));
                plumbing.input = Some(Some(match part("heredoc_body") {
                    Some(body) if is_quoted => syntax::text(body, self.source).into(),
                    Some(body) => self.word(body)?,
                    None => String::new(),
                }));
                // The rest of the line is parsed as a part of the heredoc.
                plumbing.arguments.extend(fields(node, "argument"));
                let piped = part("pipeline").map(children).unwrap_or_default();
                plumbing.piped_into.extend(piped.into_iter().filter(Node::is_named));
                plumbing.followed_by.extend(fields(node, "right"));
                for inner in redirections(node) {
                    self.descend(|this| this.redirect(inner, plumbing).map(|()| String::new()))?;
                }
            }
            _ => {
                let targets = fields(node, "destination");
                let Some((target, arguments)) = targets.split_first() else { return Ok(()) };
                plumbing.arguments.extend(arguments);
                let (target, descriptor) =
                    (self.word(*target)?, self.field_text(node, "descriptor"));
                if part("<").is_none() {
                    plumbing.output_diverted |= matches!(descriptor, "" | "1");
                } else if matches!(descriptor, "" | "0") {
                    plumbing.input = Some((target != "/dev/null").then_some(target));
                }
            }
        }
        Ok(())
    }

    fn compound(&mut self, node: Node<'t>, input: Input<'_>) -> Outcome<String> {
        let name = match node.kind() {
            "variable_assignment" => self.field_text(node, "name"),
            "for_statement" => self.field_text(node, "variable"),
            _ => return self.each_child(node, input),
        };
        // A loop is followed for its first value.
        let values = fields(node, "value").into_iter().map(|it| self.word(it));
        let value = values.collect::<Outcome<Vec<String>>>()?.into_iter().next();
        self.state.variables.insert(name.into(), value.unwrap_or_default());
        let body = node.child_by_field_name("body");
        body.map_or(Ok(String::new()), |body| self.statement(body, input, &[]))
    }

    pub fn each_child(&mut self, node: Node<'t>, input: Input<'_>) -> Outcome<String> {
        let parts = children(node).into_iter().filter(Node::is_named);
        parts.map(|part| self.statement(part, input, &[])).collect()
    }

    fn command(&mut self, node: Node<'t>, input: Input<'_>, more: &[Node<'t>]) -> Outcome<String> {
        for assignment in children(node).into_iter().filter(|it| it.kind() == "variable_assignment")
        {
            self.each_child(assignment, None)?;
        }
        let name = node.child_by_field_name("name").and_then(|it| it.child(0));
        let words = self.words(&[name.as_slice(), &fields(node, "argument"), more].concat())?;
        if let Some(body) = words.first().and_then(|name| self.functions.get(name.as_str())) {
            return self.function(*body, input);
        }
        let Some(launch) = launch::resolve(&words) else { return Ok(String::new()) };
        match (launch.kind, launch.name) {
            (Runs::ShellCode, code) => self.state.code(code, input),
            (Runs::ShellScript, "") => self.state.code(input.unwrap_or_default(), None),
            (Runs::Command, "eval") => self.state.code(&launch.arguments.join(" "), input),
            _ if self.state.surroundings.forbids(&launch, input.unwrap_or_default()) => {
                Err(Stop::Denied(Denial {
                    rule: if input.is_some() { "pipe-injection" } else { "direct-launch" },
                    command: syntax::text(node, self.source).into(),
                    program: names::program(launch.name).into(),
                }))
            }
            _ => Ok(output(&launch, input)),
        }
    }

    /// Recursion would show nothing new.
    fn function(&mut self, body: Node<'t>, input: Input<'_>) -> Outcome<String> {
        if self.running.contains(&body) {
            return Ok(String::new());
        }
        self.state.spend(FUNCTION_COST)?;
        self.running.push(body);
        let output = self.statement(body, input, &[]);
        self.running.pop();
        output
    }

    fn field_text(&self, node: Node<'t>, field: &str) -> &'t str {
        node.child_by_field_name(field).map_or("", |it| syntax::text(it, self.source))
    }
}

/// What a command's redirections do to it.
#[derive(Default)]
struct Plumbing<'t> {
    /// Replaces the input that it would have had.
    input: Option<Option<String>>,
    output_diverted: bool,
    /// Words after a redirection, which the grammar files under it.
    arguments: Vec<Node<'t>>,
    piped_into: Vec<Node<'t>>,
    followed_by: Vec<Node<'t>>,
}

fn redirections(node: Node<'_>) -> Vec<Node<'_>> {
    children(node).into_iter().filter(|it| it.kind().ends_with("_redirect")).collect()
}

/// What the few programs that make or pass on a payload would print.
fn output(launch: &Launch<'_>, input: Input<'_>) -> String {
    let operands = || launch.arguments.iter().skip_while(|it| it.starts_with('-')).cloned();
    match names::program(launch.name) {
        "echo" | "which" => operands().collect::<Vec<_>>().join(" ") + "\n",
        // A format's conversions are left as they are, on a line before the values.
        "printf" => operands().map(|it| it.replace("\\n", "\n") + "\n").collect(),
        // No filter reads as shell code behind this mark.
        "jq" if input.is_none() => {
            operands().map(|it| format!("#{}\n", it.replace('\n', " "))).collect()
        }
        program if has("cat tee jq tr head", program) => input.unwrap_or_default().into(),
        _ => String::new(),
    }
}
