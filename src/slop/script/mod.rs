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
pub use scan::Inputs;
#[allow(unused_imports)]
pub use scope::MAX_NESTING;
#[allow(unused_imports)]
pub use template::runs_slop as template_runs_slop;
use template::{Template, Templates};
pub use tokens::MAX_TOKENS;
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
}

/// What runs after a script, with its variables.
#[derive(PartialEq, Eq)]
enum Sequel {
    Nothing,
    Recipe,
}

impl Script {
    /// `None` for a script of more than [`MAX_TOKENS`], or nested deeper than [`MAX_NESTING`].
    pub fn read(source: &str, inputs: &Inputs) -> Option<Self> {
        Self::read_before(Sequel::Nothing, source, inputs)
    }

    /// As [`Self::read`], for a script that is sent with a recipe. The recipe can call a tool that
    /// the script only gave a name.
    #[allow(dead_code)]
    pub fn read_before_recipe(source: &str) -> Option<Self> {
        Self::read_before(Sequel::Recipe, source, &Inputs::default())
    }

    /// The calls in the order of the text.
    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.calls.iter()
    }

    fn read_before(sequel: Sequel, source: &str, inputs: &Inputs) -> Option<Self> {
        let tokens = Tokens::read(source)?;
        let scan = scanner::scan(&tokens, inputs)?;
        let uses = Uses { tokens: &tokens, scan: &scan };
        let mut indirection = uses.indirection();
        if sequel == Sequel::Recipe {
            indirection.allow_for_unseen_code();
        }
        let mut templates = Templates::new(&tokens, &scan);
        let (mut script, mut reported) = (Self::default(), HashSet::new());
        for reference in &scan.references {
            let (name, at) = (reference.name(&tokens), reference.at());
            match uses.usage(at) {
                Usage::Call(site) => {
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
        Some(Self { methods: indirection.methods, ..script })
    }

    fn add_template(&mut self, template: Template, line: usize) {
        match template {
            Template::Harmless => {}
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
