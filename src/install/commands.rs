//! `install` and `uninstall`: save the planned edits, and say what they were.

use super::entry::State;
use super::guard::{Guard, command_line};
use super::host::Places;
use super::page::Page;
use super::setup::Setup;
use super::{HostName, chosen, plan};

pub fn install(hosts: &[HostName], dry_run: bool, options: Vec<String>) -> Result<Page, String> {
    let (places, guard) = (Places::find()?, Guard::this(options)?);
    let (mut page, mut found) = (Page::default(), false);
    for host in chosen(hosts) {
        let mut setup = Setup::read(host, &places, &guard);
        plan::install(&mut setup);
        carry_out(&mut setup, dry_run, &mut page);
        let entries = setup.entries();
        found |= !entries.is_empty();
        if !entries.is_empty() && setup.files.iter().all(|it| it.changes.is_empty()) {
            page.line("ok", "slop-mcp is guarded already");
        }
        let kept = entries.iter().map(|(_, it)| it.parts().0).find(|it| !it.is_empty());
        if let (Some(kept), []) = (kept, &guard.options[..]) {
            let kept = command_line(kept);
            page.line("note", &format!("It keeps {kept}. To drop that, run uninstall first."));
        }
        note_by_hand(&setup, &mut page);
    }
    if !found && !page.failed {
        page.nothing_found();
    } else if dry_run {
        page.paragraph("Nothing was written (--dry-run).");
    } else if !page.failed {
        page.paragraph("To check it, run slop-mcp-guard doctor.");
    }
    Ok(page)
}

pub fn uninstall(hosts: &[HostName], dry_run: bool) -> Result<Page, String> {
    let (places, guard) = (Places::find()?, Guard::this(Vec::new())?);
    let mut page = Page::default();
    for host in chosen(hosts) {
        let mut setup = Setup::read(host, &places, &guard);
        plan::uninstall(&mut setup);
        carry_out(&mut setup, dry_run, &mut page);
        note_by_hand(&setup, &mut page);
    }
    if page.text.is_empty() {
        page.paragraph("The guard is not installed, for this user or in this project.");
    } else if dry_run {
        page.paragraph("Nothing was written (--dry-run).");
    }
    Ok(page)
}

fn carry_out(setup: &mut Setup<'_>, dry_run: bool, page: &mut Page) {
    if !dry_run {
        setup.save();
    }
    page.host(setup.host.title);
    for file in &setup.files {
        let path = setup.places.show(&file.path);
        for change in &file.changes {
            page.line(
                if dry_run { "planned" } else { "changed" },
                &format!("{path}: {}", change.done),
            );
        }
        if let Err(trouble) = &file.config {
            page.problem(
                &format!("{path} {trouble}"),
                "it was left alone; mend it and run this again.",
            );
        }
    }
    if !dry_run && setup.files.iter().any(|it| !it.changes.is_empty()) {
        page.line("next", setup.host.afterwards);
    }
}

fn note_by_hand(setup: &Setup<'_>, page: &mut Page) {
    for (_, entry) in setup.entries().iter().filter(|(_, it)| it.state == State::ByHand) {
        page.line("note", &format!("{} was guarded by hand, and is left as it is.", entry.title()));
    }
}
