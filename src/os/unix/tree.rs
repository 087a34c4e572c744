//! Starts, tracks and signals the tree, which is the child and those of its descendants that have
//! not become daemons.
//!
//! The tree stays in the host's process group, as it would without the guard. That lets a server
//! prompt at the terminal, and lets the host kill everything at once. The guard has to signal the
//! tree's members one by one, since a signal to the group would also hit the host.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::io;
use std::process::Command;

use rustix::process::{
    Pid, Signal, WaitId, WaitIdOptions, WaitOptions, kill_process, wait, waitid, waitpid,
};
use tokio::signal::unix::{self, SignalKind};

use super::processes::{self, Process};

/// `kill_all` lists and kills the tree at most this many times. A process can fork between the
/// listing and the kill, so one round is not enough.
const MAX_KILL_ROUNDS: usize = 8;

pub fn command(program: &OsStr) -> io::Result<Command> {
    Ok(Command::new(program))
}

pub struct Tree {
    family: Family,
    child_status: Option<i32>,
    sigchld: unix::Signal,
}

/// The facts that pick the tree's members out of a listing of all processes.
struct Family {
    guard: i32,
    child: i32,
    /// Children that the guard inherited from the shell that started it, such as `tee` in
    /// `slop-mcp-guard 2> >(tee log)`. They are not in the tree, so they are never signalled.
    strangers: Vec<i32>,
    /// The tree's members at the last listing. On macOS an orphan's parent becomes init, so only
    /// this set shows that the orphan belongs to the tree.
    members: HashSet<i32>,
}

impl Tree {
    pub fn spawn(mut command: Command) -> io::Result<Self> {
        let guard = std::process::id().cast_signed();
        let strangers = if has_children() { children_of(guard) } else { Vec::new() };
        // On Linux, adopt orphaned descendants so that they can still be found. If a sandbox
        // forbids that, the guard relies on `Family::members`, as it does on macOS.
        #[cfg(target_os = "linux")]
        let _ = rustix::process::set_child_subreaper(Some(rustix::process::getpid()));
        let sigchld = unix::signal(SignalKind::child())?;
        let child = command.spawn()?.id().cast_signed();
        let family = Family { guard, child, strangers, members: HashSet::new() };
        Ok(Self { family, child_status: None, sigchld })
    }

    pub fn child_id(&self) -> u32 {
        self.family.child.cast_unsigned()
    }

    /// Waits until the child or an adopted orphan ends. Returns `None` for an orphan. For the
    /// child, returns its exit status, or 128 + N if signal N ended it.
    pub async fn next_death(&mut self) -> Option<i32> {
        // Reap before waiting, because SIGCHLD never arrives if the guard was started with it
        // blocked. The supervisor restarts this method after any other event, such as the end of
        // the child's output, so the child's exit is still noticed here.
        if let Some(status) = self.reap() {
            return Some(status);
        }
        self.sigchld.recv().await;
        self.reap()
    }

    /// Remembers the current members, so that they are still known after their parents have died.
    pub fn remember_members(&mut self) {
        self.list();
    }

    pub fn is_empty(&mut self) -> bool {
        self.child_status.is_some() && self.list().is_empty()
    }

    /// Signals the child. Does nothing once the child is reaped, since its id may have been reused.
    pub fn signal_child(&self, signal: i32) {
        if self.child_status.is_none() {
            send(self.family.child, Signal::from_named_raw(signal).unwrap_or(Signal::TERM));
        }
    }

    /// Kills the child, and every member of the tree whose name starts with `slop-mcp`. If the
    /// child is a launcher such as npx, killing it alone would leave slop-mcp running.
    pub fn kill_child_and_slop_mcp(&mut self) {
        let members = self.list();
        self.signal_child(Signal::KILL.as_raw());
        for member in members.iter().filter(|member| member.name.starts_with("slop-mcp")) {
            send(member.pid, Signal::KILL);
        }
    }

    pub fn terminate_all(&mut self) {
        for member in self.list() {
            send(member.pid, Signal::TERM);
        }
    }

    pub fn kill_all(&mut self) {
        let mut killed = HashSet::new();
        for _ in 0..MAX_KILL_ROUNDS {
            let count_before = killed.len();
            for member in self.list() {
                send(member.pid, Signal::KILL);
                killed.insert(member.pid);
            }
            if killed.len() == count_before {
                break;
            }
        }
    }

    fn list(&mut self) -> Vec<Process> {
        self.family.select(processes::list())
    }

    /// Reaps the processes that have ended. Returns the child's status if this call reaped the
    /// child.
    fn reap(&mut self) -> Option<i32> {
        let was_running = self.child_status.is_none();
        let child = Pid::from_raw(self.family.child);
        // On Linux, reap any process, since the guard adopts orphans. Elsewhere reap only the
        // child, so as not to steal the exit status of a `ps` that the guard is running.
        let next_ended = || {
            if cfg!(target_os = "linux") {
                wait(WaitOptions::NOHANG)
            } else {
                waitpid(child, WaitOptions::NOHANG)
            }
        };
        while let Ok(Some((pid, status))) = next_ended() {
            if Some(pid) == child && self.child_status.is_none() {
                self.child_status =
                    status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
            }
        }
        self.child_status.filter(|_| was_running)
    }
}

impl Family {
    /// Returns the tree's members among `processes`, and stores their ids in `self.members`.
    fn select(&mut self, mut processes: Vec<Process>) -> Vec<Process> {
        let guard = processes.iter().find(|process| process.pid == self.guard);
        let host_group = guard.map(|guard| guard.group);
        let mut descendants = HashSet::new();
        loop {
            let count_before = descendants.len();
            for process in &processes {
                if (process.parent == self.guard && !self.strangers.contains(&process.pid))
                    || self.members.contains(&process.pid)
                    || descendants.contains(&process.parent)
                {
                    descendants.insert(process.pid);
                }
            }
            if descendants.len() == count_before {
                break;
            }
        }
        // Keep the descendants in the host's process group, or in the child's own group, which a
        // launcher such as `timeout` creates. Any other descendant is a daemon, and is left alone.
        processes.retain(|process| {
            descendants.contains(&process.pid)
                && (Some(process.group) == host_group || process.group == self.child)
        });
        self.members = processes.iter().map(|process| process.pid).collect();
        processes
    }
}

fn has_children() -> bool {
    waitid(WaitId::All, WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT)
        .is_ok()
}

fn children_of(parent: i32) -> Vec<i32> {
    let children = processes::list().into_iter().filter(|process| process.parent == parent);
    children.map(|process| process.pid).collect()
}

fn send(pid: i32, signal: Signal) {
    if let Some(pid) = Pid::from_raw(pid) {
        // The error is ignored. It means that the process has ended, or runs as another user.
        let _ = kill_process(pid, signal);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const HOST: i32 = 10;
    const GUARD: i32 = 20;
    const CHILD: i32 = 30;
    const STRANGER: i32 = 21;

    fn family() -> Family {
        Family { guard: GUARD, child: CHILD, strangers: vec![STRANGER], members: HashSet::new() }
    }

    /// Returns the ids of the tree's members in a listing of the host, the guard and `others`. Each
    /// of `others` is `(pid, parent, group)`.
    fn members(family: &mut Family, others: &[(i32, i32, i32)]) -> Vec<i32> {
        let all = [(HOST, 1, HOST), (GUARD, HOST, HOST)].iter().chain(others);
        let listing =
            all.map(|&(pid, parent, group)| Process { pid, parent, group, name: String::new() });
        family.select(listing.collect()).iter().map(|process| process.pid).collect()
    }

    #[test]
    fn descendants_in_the_group_are_members_in_any_order() {
        let adopted = (50, GUARD, HOST);
        let listing = [(5, 31, HOST), (CHILD, GUARD, HOST), (31, CHILD, HOST), adopted];
        assert_eq!(members(&mut family(), &listing), [5, CHILD, 31, 50]);
    }

    #[test]
    fn daemons_strangers_and_the_hosts_other_processes_are_not() {
        let daemons = [(40, CHILD, 40), (41, 40, 40), (42, GUARD, 42)];
        let others =
            [(STRANGER, GUARD, HOST), (22, STRANGER, HOST), (11, HOST, HOST), (12, 1, HOST)];
        let listing = [&[(CHILD, GUARD, HOST)], &daemons[..], &others].concat();
        assert_eq!(members(&mut family(), &listing), [CHILD]);
    }

    #[test]
    fn a_group_that_the_child_leads_is_the_trees() {
        assert_eq!(
            members(&mut family(), &[(CHILD, GUARD, CHILD), (31, CHILD, CHILD)]),
            [CHILD, 31]
        );
    }

    #[test]
    fn a_member_that_goes_to_init_is_remembered() {
        let mut family = family();
        members(&mut family, &[(CHILD, GUARD, HOST), (31, CHILD, HOST)]);
        assert_eq!(members(&mut family, &[(31, 1, HOST), (32, 31, HOST)]), [31, 32]);
    }
}
