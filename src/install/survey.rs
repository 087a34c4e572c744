//! All hosts, as one run finds them.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::entry::Entry;
use super::files::Files;
use super::hosts;
use super::output::{Finding, Status};
use super::plan::Plan;
use super::receipt::Receipt;
use super::setup::{Context, Setup};

pub struct Survey<'c> {
    /// Hosts that were not chosen are here too: they may share a file, or have options to pass on.
    pub setups: Vec<Setup<'c>>,
    pub files: Files,
    pub receipt: Receipt,
}

impl<'c> Survey<'c> {
    pub fn read(context: &'c Context) -> Self {
        let (receipt, mut files) =
            (Receipt::read(&Receipt::path(&context.paths)), Files::default());
        let setups = hosts::ALL
            .iter()
            .map(|host| Setup::read(host, context, &receipt, &mut files))
            .collect();
        Self { setups, files, receipt }
    }

    pub fn chosen(&self) -> impl Iterator<Item = &Setup<'c>> {
        self.setups.iter().filter(|setup| setup.context.chooses(setup.host))
    }

    /// Makes a pass over each chosen host, and returns the plans in the order of [`Self::chosen`].
    pub fn plan(
        &mut self,
        pass: impl Fn(&Setup<'c>, &[Setup<'c>], &mut Files, &mut Plan),
    ) -> Vec<Plan> {
        let mut plans = Vec::new();
        for setup in self.setups.iter().filter(|setup| setup.context.chooses(setup.host)) {
            let mut plan = Plan::default();
            pass(setup, &self.setups, &mut self.files, &mut plan);
            plans.push(plan);
        }
        plans
    }

    /// The folders whose files have a guarded entry.
    pub fn guarded_projects(&self) -> BTreeSet<PathBuf> {
        let entries = self.setups.iter().flat_map(|setup| setup.all_entries(&self.files));
        entries.filter(Entry::is_wrapped).filter_map(|entry| entry.source.folder).collect()
    }
}

pub fn nothing_found() -> Finding {
    Finding::new(
        Status::Problem,
        "No entry that starts slop-mcp was found, for this user or in this project.",
    )
    .with_fix("add slop-mcp to a host, then run slop-mcp-guard install.")
}
