//! Makes a plan's edits and saves the files, once the machine has been read and the plan made.
//!
//! A dry run saves the edited files only to the cache in [`Env`]. The machine is then read again
//! through that cache, so it shows the edits in either mode.

mod disk;
mod edit;
mod legacy;
mod splice;

use std::io;
use std::path::PathBuf;

use edit::Editor;
use itertools::Itertools;

use super::config::{Config, ConfigError, Format};
use super::hosts::Scope;
use super::plan::{HostPlan, Step};
use super::read::{Env, File, GUARD_NAME, Goal, Machine, Original, Program, Receipt};
use crate::os;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Write,
    DryRun,
}

pub struct Applied {
    /// The machine after the edits. If a file could not be saved, its [`File::error`] says why.
    pub after: Machine,
    /// The result of making or removing the copy of the guard's executable, or `None` if neither
    /// was needed. In a dry run, a needed change gives `Ok`.
    pub copy_change: Option<io::Result<()>>,
    pub receipt_error: Option<io::Error>,
}

/// Applies the plans. Returns `Err` only if the guard's executable cannot be copied out of a
/// package runner's cache. Other errors are returned in [`Applied`].
pub fn apply(
    env: &Env,
    machine: &Machine,
    plans: &[HostPlan<'_>],
    mode: Mode,
) -> io::Result<Applied> {
    let (request, copy) = (&machine.request, Program::copy_path(&env.paths));
    let mut run = Run { env, mode, receipt: Receipt::read(env) };
    let receipt_path = Receipt::path(&env.paths);
    run.receipt.made_folders = run.receipt.made_folders.max(disk::missing_folders(&receipt_path));
    let copy_source = env
        .program
        .copy_source
        .as_ref()
        .filter(|_| plans.iter().any(|plan| !plan.guarded.is_empty()));
    if mode == Mode::Write {
        os::ignore_interruptions();
        let failure = format!("cannot copy this program to {}", env.paths.show(&copy));
        let copied = copy_source.map_or(Ok(()), |source| disk::copy(source, &copy));
        copied.map_err(|error| io::Error::other(format!("{failure}: {error}")))?;
    }

    let steps = plans.iter().flat_map(HostPlan::steps);
    let by_file = steps.filter_map(|step| Some((step.place.file.as_ref()?, step))).into_group_map();
    // Hooks are installed only if the server entry that they serve has been saved, so the files
    // that get hooks go last. Only a step for hooks has `entry_files`.
    let gets_hooks = |steps: &[&Step]| steps.iter().any(|step| !step.entry_files.is_empty());
    let by_file = by_file.into_iter().sorted_by_key(|(path, steps)| (gets_hooks(steps), *path));
    for (path, mut steps) in by_file {
        let file = env.open(path);
        steps.retain(|step| can_be_saved(env, step));
        if !steps.is_empty()
            && let Err(error) = run.change(&file, &steps)
        {
            env.remember(File { error: Some(error), ..File::clone(&file) });
        }
    }

    let after = Machine::read(env, request);
    let is_copy_unused = request.goal == Goal::Uninstall
        && request.scope != Some(Scope::Project)
        && !may_run_copy(&after);
    let copy_removal = (is_copy_unused && copy.exists())
        .then(|| if mode == Mode::Write { disk::remove_copy(&copy) } else { Ok(()) });
    let receipt_error = run.save_receipt(&after, copy.exists()).err();
    Ok(Applied { after, copy_change: copy_removal.or(copy_source.map(|_| Ok(()))), receipt_error })
}

/// Whether the step's file is free of errors. For a step that installs hooks, one of its
/// `entry_files` must be too, since a hook is useless without a guarded entry.
pub fn can_be_saved(env: &Env, step: &Step) -> bool {
    let has_no_error = |path: &PathBuf| env.open(path).error.is_none();
    step.place.file.iter().all(has_no_error)
        && (step.entry_files.is_empty() || step.entry_files.iter().any(has_no_error))
}

struct Run<'r> {
    env: &'r Env,
    mode: Mode,
    receipt: Receipt,
}

impl Run<'_> {
    fn change(&mut self, file: &File, steps: &[&Step]) -> Result<(), ConfigError> {
        let mut original = self.original(file);
        let mut editor = Editor { config: file.config.clone(), original: &mut original };
        editor.edit_all(steps.iter().flat_map(|step| &step.edits).collect())?;
        let config = editor.config;
        let text =
            text_to_save(&config, &original).or(file.path.is_symlink().then_some(&config.text));
        // Parsing stripped the byte order mark, if there was one, so it is put back here.
        let old = file.bytes.as_deref().unwrap_or_default();
        let mark = &old[..old.len() - file.config.text.len()];
        let bytes = text.map(|text| [mark, text.as_bytes()].concat());
        self.save(file, bytes, original.made_folders.unwrap_or(0))
            .map_err(|error| ConfigError::Write(error.to_string()))?;
        self.receipt.files.insert(file.path.clone(), original);
        Ok(())
    }

    /// What is known of the file as it was before the first `install`.
    fn original(&self, file: &File) -> Original {
        let (root, mut original) = (&file.config.root, Original::default());
        let has_our_name = file.path.file_stem().is_some_and(|stem| stem == GUARD_NAME);
        let is_emptied_by_user = file.config.format != Format::Text && root.children.is_empty();
        match self.receipt.files.get(&file.path) {
            _ if file.bytes.is_none() => {
                original.made_folders = Some(disk::missing_folders(&file.path))
            }
            Some(noted) if !is_emptied_by_user => {
                original = noted.clone();
                // The receipt lists the containers that were there, empty, before `install` added
                // to them, so that `uninstall` keeps them. If one is now empty or missing, the user
                // has edited it since, so it is taken off that list.
                original.empty_containers.retain(|(keys, _)| !root.under(keys).is_empty());
            }
            // This file is named after the guard, like `.github/hooks/slop-mcp-guard.json`, but is
            // not in the receipt. So a teammate's `install` or an earlier version wrote it. Assume
            // that `install` created the file and the two folders above it, and added the `version`
            // key. `uninstall` then removes them all, unless something else is left in them.
            None if has_our_name && file.config.text.contains(GUARD_NAME) => {
                original.made_folders = Some(2);
                original.was_blank = true;
                original.lacked_version = true;
            }
            _ => {}
        }
        original
    }

    /// Writes `bytes` to the file. If `bytes` is `None`, removes the file and up to `made_folders`
    /// empty folders above it.
    fn save(&self, file: &File, bytes: Option<Vec<u8>>, made_folders: usize) -> io::Result<()> {
        match &bytes {
            _ if self.mode == Mode::DryRun => {}
            Some(_) if bytes == file.bytes => {}
            Some(bytes) => disk::replace(&file.path, file.bytes.as_deref(), bytes)?,
            None => disk::remove(&file.path, made_folders)?,
        }
        self.env.remember(File::new(&file.path, bytes));
        Ok(())
    }

    /// Drops the notes on files and projects that no longer have the guard, and saves the receipt.
    /// An empty receipt is removed.
    fn save_receipt(mut self, after: &Machine, has_copy: bool) -> io::Result<()> {
        let (env, receipt) = (self.env, &mut self.receipt);
        let wrapped_projects =
            after.wrapped_entries().filter_map(|it| it.file.folder.clone()).collect();
        // The receipt lists the projects that rely on the user's hooks or on the copied executable,
        // so that `uninstall` in another folder keeps those. A project that was installed with
        // `--scope project` has its own hooks, so it is listed only if there is a copy.
        let may_rely_on_user_files = after.request.scope != Some(Scope::Project) || has_copy;
        let is_install = after.request.goal != Goal::Uninstall;
        receipt.projects = if is_install && may_rely_on_user_files {
            wrapped_projects
        } else {
            // Add no project, and drop those that have no wrapped entry left.
            &receipt.projects & &wrapped_projects
        };

        let hooks =
            after.hosts.iter().flat_map(|it| &it.hooks).filter(|hook| !hook.is_handwritten());
        let installed = hooks.map(|it| &it.file).chain(after.wrapped_entries().map(|it| &it.file));
        let installed: Vec<_> = installed.collect();
        for file in after.hosts.iter().flat_map(|state| &state.config_files) {
            if file.error.is_none() && !installed.iter().any(|other| other.is(file)) {
                receipt.files.remove(&file.path);
            }
        }
        receipt
            .files
            .retain(|path, it| *it != Original::default() && env.open(path).bytes.is_some());
        let is_needed = has_copy || !receipt.projects.is_empty() || !receipt.files.is_empty();
        let bytes = is_needed.then(|| serde_json::to_vec_pretty(receipt)).transpose()?;
        let file = env.open(&Receipt::path(&env.paths));
        self.save(&file, bytes, self.receipt.made_folders.max(1))
    }
}

/// The text to save, or `None` if the file should be deleted.
///
/// `install` writes `{}` into a blank or missing file before it adds to it. If `uninstall` has left
/// only those braces, they go too, and so does the file if `install` created it.
fn text_to_save<'c>(config: &'c Config, noted: &Original) -> Option<&'c str> {
    if config.format == Format::Text {
        return Some(config.text.as_str()).filter(|text| !text.is_empty());
    }
    let root_text = config.literal(&config.root);
    let is_empty = root_text.split_whitespace().collect::<String>() == "{}";
    let were_braces_the_users = noted.empty_containers.iter().any(|(keys, _)| keys.is_empty());
    // Whether the file was missing before `install` is noted in the receipt. Versions up to 0.2.0
    // noted it in the file's own white space instead, which `legacy` reads.
    let was_missing = match legacy::was_missing(config).filter(|_| !were_braces_the_users) {
        Some(was_missing) => was_missing,
        None if is_empty && noted.was_blank => noted.made_folders.is_some(),
        None => return Some(&config.text),
    };
    let is_all_ours = was_missing && config.text.trim() == root_text;
    (!is_all_ours).then(|| config.text.strip_suffix(root_text).unwrap_or(&config.text))
}

/// Whether any config mentions the copied executable, or has an error and so might mention it.
fn may_run_copy(machine: &Machine) -> bool {
    let copy = format!("{GUARD_NAME}/bin/{GUARD_NAME}");
    let may_run = |file: &File| {
        file.error.is_some()
            || file.config.text.replace(r"\\", "/").replace('\\', "/").contains(&copy)
    };
    let mut states = machine.hosts.iter();
    states.any(|it| it.config_files.iter().chain(&it.server_files).any(|file| may_run(file)))
}
