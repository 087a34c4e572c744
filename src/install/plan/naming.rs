//! Chooses the name or path by which a config starts the guard, and the guard's options.

use std::fmt;
use std::path::{MAIN_SEPARATOR, Path};

use crate::install::hosts::{Host, Scope};
use crate::install::quoting::ShellKind;
use crate::install::read::{Executable, GUARD_NAME, Goal, Machine};
use crate::settings::Flags;

pub struct Prefix {
    pub program: String,
    pub flags: Flags,
}

impl Prefix {
    pub fn words(&self) -> Vec<String> {
        [vec![self.program.clone()], self.flags.to_args(), vec!["--".into()]].concat()
    }
}

/// Shows the guard and its options, without the `--`.
impl fmt::Display for Prefix {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let words = self.words();
        out.write_str(&ShellKind::Posix.join(&words[..words.len() - 1]))
    }
}

/// What [`program`] needs to know about an entry or a hook to choose its command's first word.
pub struct ProgramSite<'m> {
    pub scope: Scope,
    /// If the command already runs the guard, this holds its first word and the executable that the
    /// word starts.
    pub current: Option<(&'m str, Executable)>,
    /// Whether the guard is on the `PATH` that the config sets. `None` if it sets no `PATH`.
    pub is_on_configured_path: Option<bool>,
    /// The config's way to write the home directory, such as `${HOME}` or `~`, if it has one.
    pub home_variable: Option<String>,
}

/// Chooses the name or path by which a command starts the guard. Returns `None` if the only choice
/// would put the user's home path into a project's file, which a team may share.
pub fn program(machine: &Machine, site: &ProgramSite<'_>) -> Option<String> {
    let (program, is_shared) = (&machine.program, site.scope == Scope::Project);
    if let Some((word, executable)) = site.current {
        // A team's file keeps the plain `slop-mcp-guard` even if this user's PATH lacks it, since a
        // teammate's may have it. But if the config sets PATH itself, everyone gets that PATH, so
        // the guard has to be found there.
        let is_shared_plain_name =
            word == GUARD_NAME && is_shared && site.is_on_configured_path.is_none();
        let is_working_short_name =
            executable == Executable::This && !Path::new(word).is_absolute();
        let is_doctor_and_any_guard_runs =
            machine.request.goal == Goal::Check && executable != Executable::Missing;
        if is_shared_plain_name || is_working_short_name || is_doctor_and_any_guard_runs {
            return Some(word.into());
        }
    }
    if is_shared && program.is_on_path && site.is_on_configured_path != Some(false) {
        return Some(GUARD_NAME.into());
    }
    let may_be_written = |path: &&Path| !is_shared || machine.paths.below_home(path).is_none();
    let full_path = [&*program.path, &program.real_path].into_iter().find(may_be_written);
    full_path
        .map(|path| path.display().to_string())
        .or_else(|| from_home(machine, site.home_variable.as_ref()?, &program.path))
}

/// The guard options on `install`'s command line, if any. They replace those in an entry.
pub fn given_flags(machine: &Machine) -> Option<&Flags> {
    let Goal::Install(flags) = &machine.request.goal else { return None };
    (**flags != Flags::default()).then_some(flags)
}

/// The options for a new entry or hook: those given to `install`, or else those of a wrapped entry.
pub fn flags_for_new(machine: &Machine, host: &Host, scope: Scope) -> Flags {
    let entries = machine.hosts.iter().flat_map(|it| it.entries().map(|entry| (it.host, entry)));
    let entry_to_copy = entries
        .filter_map(|(owner, entry)| Some((owner, entry.file.scope(), entry.flags()?)))
        // A project may be someone else's, so its options are never copied to the user's files.
        .filter(|(_, its_scope, _)| scope == Scope::Project || *its_scope == Scope::User)
        // Prefer an entry of this host or of one that shares its hooks, then an entry in this
        // scope, then one whose options are not empty.
        .min_by_key(|(owner, its_scope, flags)| {
            (
                owner.name_in_hook() != host.name_in_hook(),
                *its_scope != scope,
                **flags == Flags::default(),
            )
        });
    let flags = given_flags(machine).or(entry_to_copy.map(|(.., flags)| flags));
    flags_for_scope(machine, flags.cloned().unwrap_or_default(), scope)
}

/// If `scope` is a project, rewrites the options' paths to begin with `~` in place of the user's
/// home directory, since the file may be shared.
pub fn flags_for_scope(machine: &Machine, mut flags: Flags, scope: Scope) -> Flags {
    for path in [&mut flags.audit_file, &mut flags.config].into_iter().flatten() {
        if let Some(short) = from_home(machine, "~", path).filter(|_| scope == Scope::Project) {
            *path = short.into();
        }
    }
    flags
}

/// Rewrites `path` with the text `home` in place of the home directory, as in `${HOME}/bin/guard`.
fn from_home(machine: &Machine, home: &str, path: &Path) -> Option<String> {
    let rest = machine.paths.below_home(path)?.display().to_string();
    Some(format!("{home}/{}", rest.replace(MAIN_SEPARATOR, "/")))
}
