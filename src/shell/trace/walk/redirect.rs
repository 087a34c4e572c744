//! What redirections and heredocs do to a command's input and output.

use std::borrow::Cow;

use tree_sitter::Node;

use super::syntax::{self, children, fields};
use super::{Input, Outcome, Walk};

#[derive(Default)]
struct RedirectEffects<'t, 'i> {
    /// The text that the command reads from a pipe, heredoc or here-string. For `<FILE` the file is
    /// not read, and this holds its name, to show that the command has some input. `</dev/null`
    /// gives `None`.
    input: Option<Cow<'i, str>>,
    is_output_diverted: bool,
    /// Arguments that come after a redirection, such as `notes` in `npx 2>log notes`. The parser
    /// puts them under the redirection's node, but they belong to the command.
    arguments: Vec<Node<'t>>,
    /// The commands that a heredoc's command is piped into: `tee` in `cat <<END | tee`.
    piped_into: Vec<Node<'t>>,
    /// The commands that run after a heredoc's command: `ls` in `cat <<END && ls`.
    followed_by: Vec<Node<'t>>,
}

pub fn redirections(node: Node<'_>) -> Vec<Node<'_>> {
    children(node).into_iter().filter(|child| child.kind().ends_with("_redirect")).collect()
}

impl<'t> Walk<'t, '_> {
    /// Walks `node` with its own redirections and the `outer` ones, which the parser attached to a
    /// statement around it.
    pub(super) fn redirected(
        &mut self,
        node: Node<'t>,
        input: Input<'_>,
        outer: &[Node<'t>],
    ) -> Outcome<String> {
        let own = if node.kind() == "command" { redirections(node) } else { Vec::new() };
        let mut effects =
            RedirectEffects { input: input.map(Cow::from), ..RedirectEffects::default() };
        for redirect in own.iter().chain(outer) {
            self.redirect(*redirect, &mut effects)?;
        }
        let own_input = effects.input.as_deref();
        let mut output = match node.kind() {
            "command" => self.command(node, own_input, &effects.arguments)?,
            _ => self.other_statement(node, own_input)?,
        };
        if effects.is_output_diverted {
            output.clear();
        }
        for next in effects.piped_into {
            output = self.statement(next, Some(&output), &[])?;
        }
        for next in effects.followed_by {
            output += &self.statement(next, input, &[])?;
        }
        Ok(output)
    }

    fn redirect(&mut self, node: Node<'t>, effects: &mut RedirectEffects<'t, '_>) -> Outcome<()> {
        match (node.kind(), children(node).last()) {
            ("herestring_redirect", Some(word)) => {
                effects.input = Some(self.word(*word)?.into());
                Ok(())
            }
            ("heredoc_redirect", _) => self.heredoc(node, effects),
            _ => self.file_redirect(node, effects),
        }
    }

    fn heredoc(&mut self, node: Node<'t>, effects: &mut RedirectEffects<'t, '_>) -> Outcome<()> {
        let delimiter =
            syntax::child(node, "heredoc_start").map(|start| syntax::text(start, self.source));
        let is_quoted = delimiter.is_none_or(|delimiter| delimiter.contains(['\'', '"', '\\']));
        effects.input = Some(match syntax::child(node, "heredoc_body") {
            Some(body) if is_quoted => syntax::text(body, self.source).to_owned().into(),
            Some(body) => self.word(body)?.into(),
            None => "".into(),
        });
        // In `cat <<END | tee`, the parser puts the rest of the line under the heredoc's node.
        effects.arguments.extend(fields(node, "argument"));
        let piped = syntax::child(node, "pipeline").map(children).unwrap_or_default();
        effects.piped_into.extend(piped.into_iter().filter(Node::is_named));
        effects.followed_by.extend(fields(node, "right"));
        for inner in redirections(node) {
            self.descend(|walk| walk.redirect(inner, effects).map(|()| String::new()))?;
        }
        Ok(())
    }

    fn file_redirect(
        &mut self,
        node: Node<'t>,
        effects: &mut RedirectEffects<'t, '_>,
    ) -> Outcome<()> {
        let destinations = fields(node, "destination");
        let Some((file, arguments)) = destinations.split_first() else { return Ok(()) };
        effects.arguments.extend(arguments);
        let file = self.word(*file)?;
        let descriptor = self.field_text(node, "descriptor");
        if syntax::child(node, "<").or(syntax::child(node, "<&")).is_none() {
            effects.is_output_diverted |= matches!(descriptor, "" | "1");
        } else if matches!(descriptor, "" | "0") && file != "0" {
            // `<&0` is left out, because it names the input that the command has already.
            effects.input = (file != "/dev/null").then(|| file.into());
        }
        Ok(())
    }
}
