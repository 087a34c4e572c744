//! Judges a script before it runs, by applying the rules to every tool that it names.

use super::tally::{Occasion, Tally};
use super::{Judge, ToolFinding};
use crate::gate::held::LookupOutcome;
use crate::gate::input::call::{ScriptOrPath, ScriptRun};
use crate::gate::input::files::{ParsedScript, TemplateVerdict, WantedFiles};
use crate::gate::refusal::{Refusal, Rule};
use crate::gate::settings::Discovery;
use crate::slop::call::CustomTool;
use crate::slop::script::{Call, CountsAsServer, IndirectUse, Script};
use crate::slop::suggestion::Suggestion;
use crate::slop::{CUSTOM, Target, is_builtin_server};
use crate::text::display_name;
use crate::wire::json::Json;

const MAX_TEMPLATE_FILES: usize = 256;

const DIRECT_FORM: &str = "Write each call directly, as server.tool(key: value), and retry.";
const CALL_DIRECTLY: &str = "Under the user's policy, a custom tool runs only if the tools that it \
    calls can be told. Call those directly, or ask the user.";
const TEMPLATE_MAY_RUN_SLOP: &str = "this template could run SLOP. Give it as a string literal, or \
    as a file with a literal path, that does not use the slop function. Pass results in as data.";

impl<'g> Judge<'g> {
    pub(super) fn judge_run(&mut self, run: &ScriptRun) -> (Option<Refusal>, Vec<ToolFinding>) {
        let mut tally = Tally::new(Occasion::Run);
        match (&run.source, &self.pending.script_file) {
            (ScriptOrPath::Text(text), _) | (_, Some(text)) => match text {
                ParsedScript::Read { script, .. } => self.judge_script(script, &mut tally),
                ParsedScript::Unreadable(reason) => tally.add(unreadable(reason)),
            },
            (ScriptOrPath::File(path), None) => {
                self.wanted_files = Some(WantedFiles::Script(path.clone()));
                // The gate normally reads the file and judges the call again. This refusal is sent
                // only if the gate has no room to hold the call meanwhile.
                tally.add(unreadable("could not be read, because too many calls are waiting"));
            }
        }
        let (refusal, tools) = tally.finish();
        (run.field_refusal.clone().or(refusal), tools)
    }

    /// Judges the scripts of the custom tools that a call is about to define.
    pub(super) fn judge_custom_tools(
        &mut self,
        tools: &[CustomTool],
    ) -> (Option<Refusal>, Vec<ToolFinding>) {
        let mut tally = Tally::new(Occasion::CustomToolDefinition);
        for tool in tools {
            tally.script_name = Some(display_name(&tool.name));
            match &tool.body {
                Ok(body) => self.judge_script(body, &mut tally),
                Err(error) => tally.add(unreadable(&error.to_string())),
            }
        }
        tally.finish()
    }

    /// Applies policy and the lock to the tools that a custom tool's script calls. The script is
    /// taken from the catalog, so this also covers a tool that was not defined through the guard.
    pub(super) fn check_custom_body(&mut self, tool: &mut ToolFinding) -> Result<(), Refusal> {
        let mut tally = Tally::new(Occasion::CustomToolRun);
        tally.script_name = Some("its body".into());
        let unreadable_body =
            Refusal::new(Rule::ScriptUnverifiable, "Its body could not be read.", CALL_DIRECTLY);
        if let Some(definition) = self.catalog.current_definition(&tool.target) {
            let schema =
                definition.schema_text().and_then(Json::parse).unwrap_or(Json::EMPTY_OBJECT);
            match Script::read_body(definition.body.as_deref().unwrap_or_default(), schema) {
                Ok(body) => self.judge_script(&body, &mut tally),
                Err(_) => tally.add(unreadable_body),
            }
        } else {
            let is_looked_up = self.look_up_server(CUSTOM) == LookupOutcome::Answered;
            let is_gone = is_looked_up && self.catalog.tool(&tool.target).is_none();
            if !is_gone && self.waits_for_lookups {
                tally.add(unreadable_body);
            }
        }
        let (refusal, called) = tally.finish();
        // Several tools in the script may match a policy glob, but the record has room for one. If
        // the call is refused, use the glob of a tool that caused the refusal. Otherwise use the
        // glob of a tool that needs approval.
        let rule = refusal.as_ref().map(|refusal| refusal.rule);
        let deciding = called.iter().find(|called| called.rule == rule && called.glob.is_some());
        tool.glob = deciding.and_then(|called| called.glob.clone()).or(tool.glob.take());
        tool.denied = called.iter().find_map(|called| called.denied.clone());
        tool.needing_approval.extend(called.into_iter().flat_map(|called| called.needing_approval));
        match refusal {
            Some(refusal) if refusal.rule == Rule::ScriptUnverifiable => {
                Err(Refusal { then: CALL_DIRECTLY.into(), ..refusal })
            }
            refusal => refusal.map_or(Ok(()), Err),
        }
    }

    fn judge_script(&mut self, script: &Script, tally: &mut Tally<'g>) {
        for call in script.calls() {
            let (server, tools) = (&call.target.server, [&call.target.tool]);
            if tally.occasion == Occasion::CustomToolDefinition {
                self.look_up_whether_registered(server);
                if self.catalog.is_absent(server) {
                    continue;
                }
            }
            if self.is_server(call.condition, server, tools) {
                self.judge_script_call(&call, tally);
            }
        }
        for used in &script.indirect_uses {
            if self.is_server(used.condition, &used.server, &script.methods) {
                tally.add(self.indirect_use_refusal(used).at(&tally.place(used.line)));
            }
        }
        for file in &script.template_files {
            self.request_template(&file.path);
        }
        let files = script.template_files.iter().filter(|file| self.is_suspect(&file.path, script));
        for line in files.map(|file| &file.line).chain(&script.unverifiable_templates) {
            let refusal =
                Refusal::new(Rule::ScriptUnverifiable, TEMPLATE_MAY_RUN_SLOP, DIRECT_FORM);
            tally.add(refusal.at(&tally.place(*line)));
        }
        if self.pending.templates.len() > MAX_TEMPLATE_FILES {
            tally
                .add(unreadable(&format!("renders more than {MAX_TEMPLATE_FILES} template files")));
        }
    }

    /// Asks the gate to read a template file, unless the file has already been read or the script
    /// has too many templates.
    fn request_template(&mut self, path: &String) {
        let read = &self.pending.templates;
        if read.len() <= MAX_TEMPLATE_FILES
            && !read.iter().any(|(known, _)| known == path)
            && let WantedFiles::Templates(paths) =
                self.wanted_files.get_or_insert(WantedFiles::Templates(Vec::new()))
            && paths.len() <= MAX_TEMPLATE_FILES
            && !paths.contains(path)
        {
            paths.push(path.clone());
        }
    }

    /// Whether a template file is a reason to refuse the script, because it may run SLOP.
    fn is_suspect(&self, path: &String, script: &Script) -> bool {
        let read = &self.pending.templates;
        match read.iter().find(|(known, _)| known == path) {
            Some((_, TemplateVerdict::Harmless)) => false,
            // One of the script's tool calls could create the file before it is rendered.
            Some((_, TemplateVerdict::Missing)) => script.calls().next().is_some(),
            Some((_, TemplateVerdict::Unverifiable)) => true,
            // An unread file is suspect. But a script with more than `MAX_TEMPLATE_FILES` is
            // refused once for that, and not again for each unread file.
            None => read.len() <= MAX_TEMPLATE_FILES,
        }
    }

    /// Whether a name in a script stands for a server, rather than a variable or a SLOP built-in.
    /// If the catalog cannot tell yet, this asks for lookups. Under `IfToolKnown`, the name is a
    /// server only if that server has one of `tools`.
    fn is_server<'t>(
        &mut self,
        condition: CountsAsServer,
        name: &str,
        tools: impl IntoIterator<Item = &'t String>,
    ) -> bool {
        // `Always` is true whatever a lookup finds, so `strict` skips the lookup, which would delay
        // a correct script. The other modes look up every tool anyway.
        if condition != CountsAsServer::Always || self.discovery != Discovery::Strict {
            self.look_up_whether_registered(name);
        }
        let catalog = self.catalog;
        match condition {
            CountsAsServer::Always => true,
            CountsAsServer::UnlessAbsent => !catalog.is_absent(name),
            CountsAsServer::IfServerKnown => catalog.is_registered(name),
            CountsAsServer::IfToolKnown => {
                let Some(server) = catalog.server(name).filter(|it| it.is_listed) else {
                    return false;
                };
                let is_known = |tool: &String| catalog.tool(&Target::new(name, tool)).is_some();
                let has_one = tools.into_iter().any(is_known);
                if !has_one && !server.has_all_tools {
                    self.look_up_tool_names(name);
                }
                has_one
            }
        }
    }

    fn judge_script_call(&mut self, call: &Call, tally: &mut Tally<'g>) {
        let mut refusal = None;
        if !tally.judged.contains_key(&call.target) {
            let mut tool = ToolFinding::new(call.target.clone());
            let outcome = if tally.occasion == Occasion::CustomToolRun {
                self.apply_policy(&mut tool)
                    .and_then(|()| self.apply_lock(&mut tool, true))
                    .map(|()| None)
            } else {
                let named = Json::parse(call.arguments.named).unwrap_or(Json::EMPTY_OBJECT);
                self.admit(&mut tool, named)
            };
            let admitted = outcome.as_ref().ok().copied().flatten();
            refusal = outcome.err();
            tally.judged.insert(call.target.clone(), (tally.tools.len(), admitted));
            tally.tools.push(tool);
        }
        let (at, admitted) = tally.judged[&call.target];
        let is_full_of_other_refusals = tally.is_full_of_other_refusals();
        let tool = &mut tally.tools[at];
        // Skip the parameter check if this tool is already refused and the script's refusal has no
        // room to list another mistake.
        let adds_nothing = tool.rule.is_some() && is_full_of_other_refusals;
        if let Some(admitted) = admitted.filter(|_| !adds_nothing) {
            refusal = self.check(tool, admitted, |schema, mode, budget| {
                schema.check_script_call(call, mode, budget)
            });
        }
        if let Some(refusal) = refusal {
            tool.rule = tool.rule.or(Some(refusal.rule));
            let (server, tool) =
                (display_name(&call.target.server), display_name(&call.target.tool));
            tally.add(refusal.at(&format!("{}, {server}.{tool}", tally.place(call.line))));
        }
    }

    fn indirect_use_refusal(&self, used: &IndirectUse) -> Refusal {
        let server = display_name(&used.server);
        let tool =
            used.tool.as_deref().map(|tool| format!(".{}", display_name(tool))).unwrap_or_default();
        let why = format!(
            "{server}{tool} is used as a value, so what is called through it cannot be told."
        );
        let mut refusal = Refusal::new(Rule::ScriptUnverifiable, why, DIRECT_FORM);
        if !self.catalog.is_registered(&used.server) && !is_builtin_server(&used.server) {
            refusal.why +=
                &format!(" If \"{server}\" is no server, listing the servers settles that.");
            refusal.next.push(Suggestion::ListServers);
        }
        refusal
    }
}

fn unreadable(reason: &str) -> Refusal {
    let why = format!("The script {reason}, so the tools that it calls cannot be told.");
    Refusal::new(
        Rule::ScriptUnverifiable,
        why,
        "Retry in smaller parts, each as text or in a regular file.",
    )
}
