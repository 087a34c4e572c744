//! Finds the Git repository that holds a folder. `report` treats each repository as one project.

use std::path::{Path, PathBuf};
use std::{env, fs};

use super::record::{Name, Record};
use crate::{os, settings};

/// Adds the working directory and its repository to a `hello` record, and leaves other records
/// alone. The gate cannot fill these in, because it does no I/O.
pub fn add_directory(record: &mut Record<'static>) {
    if let Record::Hello(hello) = record
        && let Ok(directory) = env::current_dir()
    {
        hello.repository = repository_of(&directory);
        hello.directory = Some(directory.display().to_string().into());
    }
}

/// The root of the repository that holds `folder`. A worktree counts as its main checkout.
pub fn repository_of(folder: &Path) -> Option<Name<'static>> {
    // The shell hook gets `folder` from the host, perhaps through a symbolic link. It is converted
    // to the form that `current_dir` returns, so that the hook and the guard record the same
    // project.
    let folder = os::as_working_directory(folder).ok()?;
    let root = settings::repository_roots(&folder).next()?;
    Some(main_checkout(root).as_deref().unwrap_or(root).display().to_string().into())
}

/// The main checkout of the worktree at `root`, or `None` if `root` is not a worktree. A worktree's
/// `.git` is a file. If it says `gitdir: /shop/.git/worktrees/fix`, the result is `/shop`.
fn main_checkout(root: &Path) -> Option<PathBuf> {
    let link = Some(root.join(".git")).filter(|link| link.is_file())?;
    let text = fs::read_to_string(link).ok()?;
    let target = root.join(text.strip_prefix("gitdir:")?.trim());
    let git_folder = target.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    // A bare repository has no checkout, so its own folder stands for the project.
    let checkout = if git_folder.ends_with(".git") { git_folder.parent()? } else { git_folder };
    // If Git wrote a relative path, as in `gitdir: ../shop/.git/worktrees/fix`, `checkout` contains
    // `..`. Resolve that, so that the worktree and its main checkout get the same project name.
    if checkout.starts_with(root.join("..")) {
        os::as_working_directory(checkout).ok()
    } else {
        Some(checkout.into())
    }
}
