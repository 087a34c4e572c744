//! The tools that a SLOP script can reach, told from its text.
//!
//! A server enters a script only as a global name, and a tool only as a literal name after a dot.
//! So it is enough to look at the names that the script has not certainly bound itself. Which of
//! those are servers is for the caller to say, and each finding tells what that depends on.

mod arguments;
mod builtins;
mod calls;
mod findings;
mod lexer;
mod limits;
mod modules;
mod scan;
mod scanner;
mod scope;
mod template;
#[cfg(test)]
mod tests;
mod tokens;
mod usage;

use std::collections::{BTreeSet, HashSet};

pub use arguments::{Arguments, is_computed};
use calls::Calls;
pub use findings::{Call, Certainty, IndirectUse, TemplateFile};
pub use limits::{MAX_PACK_FIELDS, MAX_PACK_FINDINGS, MAX_TOKENS, MAX_TOOLS, SizeError};
pub use scan::Inputs;
pub use template::runs_slop as template_runs_slop;
use template::{Template, Templates};
use tokens::Tokens;
use usage::{Usage, Uses};

/// One more than this is taken to be a server, in place of all that follow it.
const MAX_INDIRECT_USES: usize = 10_000;

#[derive(Debug, Default)]
pub struct Script {
    calls: Calls,
    pub indirect_uses: Vec<IndirectUse>,
    /// The lines that render a template which runs SLOP, or whose text or path is computed.
    pub unverifiable_templates: Vec<usize>,
    pub template_files: Vec<TemplateFile>,
    /// The methods of SLOP's own values that it calls. A tool can have such a name too.
    pub methods: BTreeSet<String>,
    pub token_count: usize,
    /// How many different tools it calls.
    pub tool_count: usize,
}

impl Script {
    pub fn read(source: &str, inputs: &Inputs<'_>) -> Result<Self, SizeError> {
        Self::analyse(source, inputs, false)
    }

    /// As [`Self::read`], for a script that is sent with a recipe. The recipe can call a tool that
    /// the script only gave a name.
    pub fn read_before_recipe(source: &str) -> Result<Self, SizeError> {
        Self::analyse(source, &Inputs::default(), true)
    }

    /// The calls in the order of the text.
    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.calls.iter()
    }

    fn analyse(source: &str, inputs: &Inputs<'_>, has_recipe: bool) -> Result<Self, SizeError> {
        let tokens = Tokens::read(source)?;
        let scan = scanner::scan(&tokens, inputs)?;
        let uses = Uses { tokens: &tokens, scan: &scan };
        let mut indirection = uses.indirection();
        if has_recipe {
            indirection.allow_for_unseen_code();
        }
        let mut templates = Templates::new(&tokens, &scan);
        let mut script = Self::default();
        let (mut tools, mut reported) = (HashSet::new(), HashSet::new());
        for reference in &scan.references {
            let (name, at) = (reference.name(&tokens), reference.at());
            match uses.usage(at) {
                Usage::Call(site) => {
                    if tools.insert((name, site.tool)) && tools.len() > MAX_TOOLS {
                        return Err(SizeError::Tools);
                    }
                    let certainty = uses.certainty_of_call(reference, site);
                    script.calls.push(&tokens, name, site, tokens.line(at), certainty);
                }
                _ if matches!(name, template::RENDER | template::RENDER_FILE) => {
                    script.add_template(templates.judge(name, at), tokens.line(at));
                }
                _ if reported.len() > MAX_INDIRECT_USES => {}
                usage => {
                    // Each name and member is reported where it is first used so.
                    if let Some(mut found) = uses.indirect_use(reference, &usage, &indirection)
                        && reported.insert((name, usage.member(), found.certainty))
                    {
                        if reported.len() > MAX_INDIRECT_USES {
                            found.certainty = Certainty::Always;
                        }
                        script.indirect_uses.push(found);
                    }
                }
            }
        }
        let (token_count, tool_count) = (tokens.len(), tools.len());
        Ok(Self { methods: indirection.methods, token_count, tool_count, ..script })
    }

    fn add_template(&mut self, template: Template, line: usize) {
        match template {
            Template::Harmless | Template::Repeated => {}
            Template::File(path) => self.template_files.push(TemplateFile { path, line }),
            Template::Unverifiable => self.unverifiable_templates.push(line),
        }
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
