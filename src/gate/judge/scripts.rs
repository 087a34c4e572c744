//! The rules, applied to every tool that a script names before any of them runs.

use std::collections::{HashMap, HashSet};

use crate::gate::judge::{self, Judge, Judgement, Named, SEEN_ELSEWHERE};
use crate::gate::refusal::{Refusal, Rule};
use crate::schema::{Reading, Schema};
use crate::slop::script::{Call, Counts, Escape, Script};
use crate::slop::suggestion::Suggestion;
use crate::slop::{CLI, Target};
use crate::text::display_name;
use crate::wire::json::Json;

/// How many tools of one request may lack discovery before the rest are only counted.
const MAX_UNVERIFIED: usize = 500;
/// How many findings of any other kind are spelled out.
const MAX_OTHERS: usize = 10;

const DIRECT_FORM: &str = "Write each call directly, as server.tool(key: value), and retry.";

/// Gathers the findings on the scripts of one request.
pub struct ScriptJudge<'j> {
    judge: &'j Judge<'j>,
    tools: Vec<Named>,
    /// Each tool's position in `tools`, and its schema if it was admitted.
    admitted: HashMap<Target, (usize, Option<Option<&'j Schema>>)>,
    findings: Vec<Refusal>,
    unverified: usize,
    others: usize,
    seen_elsewhere: bool,
}

impl<'j> ScriptJudge<'j> {
    pub fn new(judge: &'j Judge<'j>) -> Self {
        let (tools, admitted, findings) = Default::default();
        Self { judge, tools, admitted, findings, unverified: 0, others: 0, seen_elsewhere: false }
    }

    /// `place` goes before each line number, where a request has several scripts.
    pub fn read(&mut self, script: &Script, place: &str) {
        for call in &script.calls {
            if self.counts(call.counts, &call.target.server, [&call.target.tool]) {
                self.call(call, &format!("{place}line {}", call.line));
            }
        }
        for escape in &script.escapes {
            if self.counts(escape.counts, &escape.server, &script.methods) {
                self.add(self.escape(escape, place));
            }
        }
        for line in &script.templates {
            let why = format!(
                "{place}line {line}: this template could run SLOP. Give template_render a string literal \
                 that does not use its slop function, and pass results in as data."
            );
            self.add(Refusal::new(Rule::ScriptUnverifiable, why, DIRECT_FORM));
        }
    }

    pub fn unreadable(&mut self, reason: &str) {
        let why = format!("The script {reason}, so the tools that it calls cannot be told.");
        self.add(Refusal::new(
            Rule::ScriptUnverifiable,
            why,
            "Pass a shorter text as \"script\", or in a regular file.",
        ));
    }

    fn counts<'t>(
        &self,
        counts: Counts,
        server: &str,
        tools: impl IntoIterator<Item = &'t String>,
    ) -> bool {
        let ledger = self.judge.ledger;
        match counts {
            Counts::Always => true,
            Counts::UnlessAbsent => !ledger.is_absent(server),
            Counts::IfServerKnown => ledger.server(server).is_some(),
            Counts::IfToolKnown => {
                ledger.server(server).is_some()
                    && tools
                        .into_iter()
                        .any(|tool| ledger.tool(&Target::new(server, tool)).is_some())
            }
        }
    }

    fn add(&mut self, finding: Refusal) {
        let unverified = finding.rule.is_about_discovery();
        let (count, limit) = if unverified {
            (&mut self.unverified, MAX_UNVERIFIED)
        } else {
            (&mut self.others, MAX_OTHERS)
        };
        *count += 1;
        // A finding that would name the refusal is never among those left out.
        if *count <= limit || self.findings.iter().all(|it| finding.rule < it.rule) {
            self.findings.push(finding);
        }
    }

    fn call(&mut self, call: &Call, place: &str) {
        let target = &call.target;
        let mut finding = None;
        let (at, admitted) = *self.admitted.entry(target.clone()).or_insert_with(|| {
            let admitted = self.judge.admit(target, self.unverified < MAX_OTHERS);
            self.seen_elsewhere =
                self.seen_elsewhere || (admitted.is_err() && self.judge.was_seen_elsewhere(target));
            self.tools.push(Named::new(target.clone()));
            (self.tools.len() - 1, admitted.map_err(|refusal| finding = Some(refusal)).ok())
        });
        let tool = &mut self.tools[at];
        // One faulty call site for each tool is enough once the list is full.
        if let Some(schema) = admitted.filter(|_| tool.rule.is_none() || self.others < MAX_OTHERS) {
            finding = arguments(tool, call, schema).err();
        }
        if let Some(mut finding) = finding {
            tool.rule = tool.rule.or(Some(finding.rule));
            let why = finding.why.replace('\n', "\n  ");
            finding.why = format!(
                "{place}, {}.{}: {why}",
                display_name(&target.server),
                display_name(&target.tool)
            );
            self.add(finding);
        }
    }

    fn escape(&self, escape: &Escape, place: &str) -> Refusal {
        let (server, line) = (display_name(&escape.server), escape.line);
        let tool = escape
            .tool
            .as_deref()
            .map(|tool| format!(".{}", display_name(tool)))
            .unwrap_or_default();
        let why = format!(
            "{place}line {line}: {server}{tool} is used as a value, so what is called through it cannot be told."
        );
        let mut refusal = Refusal::new(Rule::ScriptUnverifiable, why, DIRECT_FORM);
        if self.judge.ledger.server(&escape.server).is_none() {
            refusal.why +=
                &format!(" If \"{server}\" is no server, listing the servers settles that.");
            refusal.next.push(Suggestion::ListServers);
        }
        refusal
    }

    pub fn finish(mut self) -> Judgement {
        let Some(first) = self.findings.iter().min_by_key(|it| it.rule) else {
            return Judgement { refusal: None, tools: self.tools };
        };
        let (rule, mut then) = (first.rule, first.then.clone());
        let left_out = self.unverified + self.others - self.findings.len();
        if rule == Rule::Denied {
            self.findings.retain(|it| it.rule == Rule::Denied);
        } else if self.unverified > 1 && rule != Rule::ScriptUnverifiable {
            then = "Then retry, with the names and keys that they show.".into();
        }
        let mut lines = vec!["None of it ran.".to_owned()];
        lines.extend(self.findings.iter().map(|it| format!("- {}", it.why)));
        lines.extend((left_out > 0).then(|| format!("- and {left_out} more")));
        lines.extend(
            (self.seen_elsewhere && rule != Rule::Denied)
                .then(|| format!("A schema was {SEEN_ELSEWHERE}")),
        );
        let mut seen = HashSet::new();
        let next = self
            .findings
            .into_iter()
            .flat_map(|it| it.next)
            .filter(|step| seen.insert(step.clone()));
        let refusal = Refusal { rule, why: lines.join("\n"), next: next.collect(), then };
        Judgement { refusal: Some(refusal), tools: self.tools }
    }
}

fn arguments(tool: &mut Named, call: &Call, schema: Option<&Schema>) -> Result<(), Refusal> {
    let given = &call.arguments;
    // Command-line tools map positions themselves, and of an exempt tool nothing may be known.
    let Some(schema) = schema.filter(|_| tool.target.server != CLI) else { return Ok(()) };
    if given.positional == 0 {
        return judge::check(
            tool,
            schema,
            Json::parse(&given.outline).unwrap_or(Json::EMPTY_OBJECT),
            Reading::KeysOnly,
        );
    }
    let as_input = given.positional == 1 && given.named == 0 && schema.declares("input");
    if as_input || (0..given.positional).all(|at| schema.declares(&format!("arg{at}"))) {
        return Ok(());
    }
    let why = format!(
        "A positional or piped argument reaches the tool as \"arg0\", and a map is not unpacked. \
         Name each one: {}.{}({}).",
        display_name(&tool.target.server),
        display_name(&tool.target.tool),
        schema.call_form()
    );
    let refusal = Refusal::new(Rule::UnknownParameter, why, "Correct the arguments and retry.");
    Err(Refusal { next: vec![Suggestion::Show(tool.target.clone())], ..refusal })
}
