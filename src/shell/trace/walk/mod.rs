//! Walks the statements of one piece of shell code without running them. The methods return what a
//! statement would print, as far as that is known.

mod redirect;
mod syntax;
mod word;

use std::collections::HashMap;

use tree_sitter::Node;

use super::{Input, MAX_DEPTH, Outcome, RUN_COST, SYNTAX_NODE_COST, Shell, Stop, UNKNOWN};
use redirect::redirections;
use syntax::{children, fields};

pub fn run(shell: &mut Shell<'_>, source: &str, input: Input<'_>) -> Outcome<String> {
    let tree = syntax::parse(source).ok_or(Stop)?;
    let mut walk = Walk {
        shell,
        source,
        well_parsed_end: syntax::well_parsed_end(&tree, source),
        functions: HashMap::new(),
        running_functions: Vec::new(),
    };
    walk.statement(tree.root_node(), input, &[])
}

struct Walk<'t, 's> {
    shell: &'t mut Shell<'s>,
    source: &'t str,
    /// The offset up to which the tree can be trusted. Statements that start there or later are
    /// skipped.
    well_parsed_end: usize,
    functions: HashMap<&'t str, Node<'t>>,
    /// The bodies of the functions that have been called and have not returned.
    running_functions: Vec<Node<'t>>,
}

impl<'t> Walk<'t, '_> {
    /// Walks one statement. `redirects` come from an enclosing node: in `a && b >log` the parser
    /// attaches `>log` to the whole list, so `>log` has to be passed down to `b`.
    fn statement(
        &mut self,
        node: Node<'t>,
        input: Input<'_>,
        redirects: &[Node<'t>],
    ) -> Outcome<String> {
        if node.start_byte() >= self.well_parsed_end {
            return Ok(String::new());
        }
        self.descend(|walk| match (node.kind(), node.child_by_field_name("body")) {
            ("redirected_statement", Some(body)) => {
                walk.statement(body, input, &[&redirections(node), redirects].concat())
            }
            ("function_definition", Some(body)) => {
                walk.functions.insert(walk.field_text(node, "name"), body);
                Ok(String::new())
            }
            ("list" | "pipeline" | "negated_command", _) => walk.sequence(node, input, redirects),
            _ => walk.redirected(node, input, redirects),
        })
    }

    /// Runs `step` one level deeper, and charges its output to the budget. Beyond `MAX_DEPTH`,
    /// `step` is skipped.
    fn descend(&mut self, step: impl FnOnce(&mut Self) -> Outcome<String>) -> Outcome<String> {
        self.shell.depth += 1;
        let text = if self.shell.depth > MAX_DEPTH { String::new() } else { step(self)? };
        self.shell.depth -= 1;
        self.shell.spend(SYNTAX_NODE_COST + text.len())?;
        Ok(text)
    }

    fn sequence(
        &mut self,
        node: Node<'t>,
        input: Input<'_>,
        redirects: &[Node<'t>],
    ) -> Outcome<String> {
        // `a && b && c` is parsed as `(a && b) && c`. This loop flattens the nesting, because
        // recursion would reach `MAX_DEPTH` on a long chain.
        let (mut pending, mut parts) = (vec![node], Vec::new());
        while let Some(part) = pending.pop() {
            if part.kind() == node.kind() {
                pending.extend(children(part).into_iter().rev());
            } else if part.is_named() && !part.is_extra() {
                parts.push(part);
            }
        }
        let mut output = String::new();
        for (index, part) in parts.iter().enumerate() {
            let redirects = if index + 1 == parts.len() { redirects } else { &[] };
            if node.kind() == "pipeline" && index > 0 {
                output = self.statement(*part, Some(&output), redirects)?;
            } else {
                output += &self.statement(*part, input, redirects)?;
            }
        }
        Ok(output)
    }

    /// Walks a statement that is not a command, a list or a pipeline, such as an `if`, a subshell
    /// or an assignment. An assignment or a `for` also sets its variable.
    fn other_statement(&mut self, node: Node<'t>, input: Input<'_>) -> Outcome<String> {
        let name = match node.kind() {
            "variable_assignment" => self.field_text(node, "name"),
            "for_statement" => self.field_text(node, "variable"),
            _ => return self.run_children(node, input),
        };
        // A `for` loop is walked once, with its first value.
        let values = fields(node, "value").into_iter().map(|value| self.word(value));
        let value = values.collect::<Outcome<Vec<String>>>()?.into_iter().next();
        let appended_to = syntax::child(node, "+=").and_then(|_| self.shell.variable(name));
        let value: String = appended_to.into_iter().chain(value).collect();
        // `+=` copies the old value, so the budget pays for the whole value and not only the new
        // part.
        self.shell.spend(value.len())?;
        self.shell.state.variables.insert(name.into(), value);
        let body = node.child_by_field_name("body");
        body.map_or(Ok(String::new()), |body| self.statement(body, input, &[]))
    }

    fn run_children(&mut self, node: Node<'t>, input: Input<'_>) -> Outcome<String> {
        let is_subshell =
            matches!(node.kind(), "subshell" | "command_substitution" | "process_substitution");
        if is_subshell {
            self.shell.enter_subshell()?;
        }
        let parts = children(node).into_iter().filter(Node::is_named);
        let output = parts.map(|part| self.statement(part, input, &[])).collect();
        if is_subshell {
            self.shell.leave_subshell();
        }
        output
    }

    fn command(
        &mut self,
        node: Node<'t>,
        input: Input<'_>,
        arguments_after_redirects: &[Node<'t>],
    ) -> Outcome<String> {
        for part in children(node) {
            if part.kind() == "variable_assignment" {
                self.run_children(part, None)?;
            }
        }
        let name = node.child_by_field_name("name").and_then(|name| name.child(0));
        let words = self.words(
            &[name.as_slice(), &fields(node, "argument"), arguments_after_redirects].concat(),
        )?;
        match words.first().and_then(|name| self.functions.get(name.as_str())) {
            Some(body) => self.function(*body, input),
            None => self.shell.run_words(&words, syntax::text(node, self.source), input),
        }
    }

    fn function(&mut self, body: Node<'t>, input: Input<'_>) -> Outcome<String> {
        // A recursive call is skipped, since the outer call already walks the same body.
        if self.running_functions.contains(&body) {
            return Ok(String::new());
        }
        self.shell.spend(RUN_COST)?;
        self.running_functions.push(body);
        let output = self.statement(body, input, &[]);
        self.running_functions.pop();
        output
    }

    fn field_text(&self, node: Node<'t>, field: &str) -> &'t str {
        node.child_by_field_name(field).map_or("", |child| syntax::text(child, self.source))
    }
}
