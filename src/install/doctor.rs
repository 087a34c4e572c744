//! `doctor`: what `install` would still change, and proof that each guarded entry refuses.

use std::collections::HashMap;

use super::entry::State;
use super::guard::{Guard, command_line};
use super::host::Places;
use super::page::Page;
use super::probe::{Failure, Probe};
use super::setup::Setup;
use super::{HostName, chosen, plan};

pub fn doctor(hosts: &[HostName]) -> Result<Page, String> {
    let (places, mut guard) = (Places::find()?, Guard::this(Vec::new())?);
    guard.any_copy = true;
    let (mut page, mut found) = (Page::default(), false);
    let mut outcomes = HashMap::new();
    for host in chosen(hosts) {
        page.host(host.title);
        let mut setup = Setup::read(host, &places, &guard);
        probe_entries(&setup, &mut outcomes, &mut page);
        plan::install(&mut setup);
        report_needs(&setup, &mut page);
        if !setup.entries().is_empty() {
            found = true;
            check_hooks(&mut setup, &mut page);
        } else if setup.files.iter().any(|it| it.path.exists() && it.config.is_ok()) {
            page.line("note", "no entry starts slop-mcp");
        }
    }
    if !found && !page.failed {
        page.nothing_found();
    }
    Ok(page)
}

/// A command that several entries share is started once.
fn probe_entries(
    setup: &Setup<'_>,
    outcomes: &mut HashMap<Probe, Result<String, Failure>>,
    page: &mut Page,
) {
    for (at, entry) in setup.entries().iter().filter(|(_, it)| it.state != State::Bare) {
        let subject = format!("{}: {}", setup.places.show(&setup.files[*at].path), entry.title());
        match outcomes.entry(Probe::of(entry)).or_insert_with_key(Probe::run) {
            Ok(rule) => page.line("ok", &format!("{subject} is guarded: a blind call got {rule}")),
            Err(Failure::Forwarded) => page.problem(
                &format!("{subject} let a blind call through"),
                "take --observe, or an --exempt that matches everything, out of its options.",
            ),
            Err(Failure::Broken(why)) => page.problem(
                &format!("{subject} does not work: {why}"),
                &format!("run it yourself to see why: {}", command_line(&entry.words)),
            ),
        }
    }
}

fn report_needs(setup: &Setup<'_>, page: &mut Page) {
    let fix = format!("slop-mcp-guard install --host {}", setup.host.flag);
    for file in &setup.files {
        let path = setup.places.show(&file.path);
        for change in file.changes.iter().filter(|it| !it.needed.is_empty()) {
            page.problem(&format!("{path}: {}", change.needed), &fix);
        }
        if let Err(trouble) = &file.config {
            page.problem(&format!("{path} {trouble}"), &format!("mend the file, then run {fix}"));
        }
    }
    let is_sound = |at: usize| setup.config(at).is_some() && setup.files[at].changes.is_empty();
    if !setup.entries().is_empty() && setup.server_files().all(is_sound) {
        page.line("ok", "no unguarded copy was found");
    }
}

fn check_hooks(setup: &mut Setup<'_>, page: &mut Page) {
    let Some(hooks) = &setup.host.hooks else { return };
    let at = setup.open(&(hooks.file)(setup.places));
    let (Some(config), file) = (setup.config(at), &setup.files[at]) else { return };
    let path = setup.places.show(&file.path);
    if let Some((keys, _)) = hooks.off_switch.filter(|(keys, value)| config.is_set(keys, value)) {
        page.problem(
            &format!("{path}: hooks are turned off"),
            &format!("remove {}.", keys.join(".")),
        );
    } else if file.changes.iter().all(|it| it.needed.is_empty()) {
        page.line("ok", &format!("{path}: the hooks are in place"));
    }
}
