//! Finds the tools that a SLOP script can call, without running it.
//!
//! In a script, a server is a global name, and a tool is written `server.tool`. `scanner` collects
//! every name that could be a server, and `usage` works out how it is used. Only the gate knows
//! which servers are registered, so each use carries a [`CountsAsServer`]: the condition under
//! which the gate treats the name as a server.

mod arguments;
mod builtins;
mod calls;
mod lexer;
mod limits;
mod modules;
mod reach;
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
pub use limits::{MAX_PACK_FIELDS, MAX_PACK_USES, MAX_TOKENS, MAX_TOOLS, SizeError};
pub use reach::{Call, CountsAsServer, IndirectUse, TemplateFile};
use template::RenderRisk;
pub use template::runs_slop as template_runs_slop;
use tokens::Tokens;
use usage::{Usage, UsageAnalysis};

use crate::wire::json::Json;

/// How many different [`IndirectUse`]s a script may have. The gate refuses any indirect use of a
/// server. So to get a script over the limit refused, one more use is kept and marked
/// [`CountsAsServer::Always`]. Later uses are dropped.
const MAX_INDIRECT_USES: usize = 10_000;

#[derive(Debug, Default)]
pub struct Script {
    calls: Calls,
    pub indirect_uses: Vec<IndirectUse>,
    /// The lines that render a template whose tool calls cannot be checked, because the template
    /// runs SLOP code, or the script computes the template's text or path.
    pub unverifiable_templates: Vec<usize>,
    pub template_files: Vec<TemplateFile>,
    /// The built-in methods that the script calls on variables, such as `keys` in `x.keys()`. If
    /// the script also has `x = files`, then `x.keys()` would run the tool `files/keys`. So the
    /// gate checks whether a server that is used indirectly has a tool with one of these names.
    pub methods: BTreeSet<String>,
    pub token_count: usize,
    /// The number of different tools that the script calls.
    pub tool_count: usize,
}

impl Script {
    pub fn read(source: &str) -> Result<Self, SizeError> {
        Self::analyse(source, None, false)
    }

    /// Reads a custom tool's body, which can use each key of `schema` as a variable.
    pub fn read_body(body: &str, schema: Json<'_>) -> Result<Self, SizeError> {
        Self::analyse(body, Some(schema), false)
    }

    /// Reads a script that is sent with a recipe. The recipe runs afterwards and sees the script's
    /// variables, so it could call a tool that the script only stores, as in `f = files.write`.
    pub fn read_before_recipe(source: &str) -> Result<Self, SizeError> {
        Self::analyse(source, None, true)
    }

    /// The calls in the order of the text.
    pub fn calls(&self) -> impl Iterator<Item = Call<'_>> {
        self.calls.iter()
    }

    fn analyse(
        source: &str,
        schema: Option<Json<'_>>,
        has_recipe: bool,
    ) -> Result<Self, SizeError> {
        let tokens = Tokens::read(source)?;
        let scan = scanner::scan(&tokens, schema)?;
        let analysis = UsageAnalysis { tokens: &tokens, scan: &scan };
        let ways_to_call = analysis.ways_to_call_a_value(has_recipe);
        let mut judged_templates = HashSet::new();
        let mut script = Self::default();
        let (mut tools, mut reported) = (HashSet::new(), HashSet::new());
        for reference in &scan.references {
            let (name, at) = (reference.name(&tokens), reference.at());
            match analysis.usage(at) {
                Usage::ToolCall(site) => {
                    if tools.insert((name, site.tool)) && tools.len() > MAX_TOOLS {
                        return Err(SizeError::Tools);
                    }
                    let condition = analysis.condition_of_call(reference, site);
                    script.calls.push(&tokens, name, site, tokens.line(at), condition);
                }
                _ if matches!(name, template::RENDER | template::RENDER_FILE) => {
                    let line = tokens.line(at);
                    match template::render_risk(&tokens, &scan, name, at, &mut judged_templates) {
                        Some(RenderRisk::File(path)) => {
                            script.template_files.push(TemplateFile { path, line })
                        }
                        Some(RenderRisk::Unverifiable) => script.unverifiable_templates.push(line),
                        None => {}
                    }
                }
                _ if reported.len() > MAX_INDIRECT_USES => {}
                usage => {
                    // A script may use the same server or tool as a value many times, so repeats
                    // are dropped.
                    if let Some(mut found) = analysis.indirect_use(reference, &usage, &ways_to_call)
                        && reported.insert((name, found.tool.clone(), found.condition))
                    {
                        if reported.len() > MAX_INDIRECT_USES {
                            found.condition = CountsAsServer::Always;
                        }
                        script.indirect_uses.push(found);
                    }
                }
            }
        }
        let (token_count, tool_count) = (tokens.len(), tools.len());
        Ok(Self { methods: ways_to_call.methods, token_count, tool_count, ..script })
    }
}

/// Decodes a script file as SLOP does: an invalid UTF-8 byte and the two bytes after it become one
/// replacement character. Ordinary lossy decoding would keep a quote among those bytes, so the
/// guard and SLOP would disagree on where a string ends.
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
