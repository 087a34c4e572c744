//! Asks the system about processes: through /proc on Linux, and through `ps` elsewhere.

use std::fs;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Process {
    pub pid: i32,
    pub parent: i32,
    pub group: i32,
    /// The name of the process's program file. Linux truncates it to 15 bytes.
    pub name: String,
}

/// Every running process. The list is empty if its source, /proc on Linux and `ps` elsewhere,
/// cannot be used.
pub fn list() -> Vec<Process> {
    if cfg!(target_os = "linux") { from_proc() } else { from_ps() }.unwrap_or_default()
}

pub fn parent_id() -> Option<u32> {
    Some(std::os::unix::process::parent_id())
}

/// Returns the parent id and the command line of process `pid`. Spaces join the arguments.
pub fn parent_and_command_line(pid: u32) -> Option<(u32, String)> {
    if !cfg!(target_os = "linux") {
        let line = ps(&["-ww", "-p", &pid.to_string()], &["ppid=", "args="])?;
        let (parent, command_line) = line.trim().split_once(' ')?;
        return Some((parent.parse().ok()?, command_line.trim().into()));
    }
    let pid = i32::try_from(pid).ok().filter(|_| proc_shows_this_namespace())?;
    let parent = parse_stat(pid, &read_proc(pid, "stat")?)?.parent.cast_unsigned();
    Some((parent, read_proc(pid, "cmdline")?.replace('\0', " ").trim().into()))
}

fn from_proc() -> Option<Vec<Process>> {
    let entries = fs::read_dir("/proc").ok().filter(|_| proc_shows_this_namespace())?;
    let processes = entries.flatten().filter_map(|entry| {
        let pid = entry.file_name().to_str()?.parse().ok()?;
        parse_stat(pid, &read_proc(pid, "stat")?)
    });
    Some(processes.collect())
}

/// Whether /proc belongs to this process's PID namespace. A sandbox can leave another namespace's
/// /proc mounted, and the ids in it would name the wrong processes.
fn proc_shows_this_namespace() -> bool {
    fs::read_link("/proc/self").is_ok_and(|id| id.as_os_str() == &*std::process::id().to_string())
}

fn read_proc(pid: i32, file: &str) -> Option<String> {
    Some(String::from_utf8_lossy(&fs::read(format!("/proc/{pid}/{file}")).ok()?).into())
}

/// Parses `PID (NAME) STATE PARENT GROUP …`, in which the name can hold any character.
fn parse_stat(pid: i32, stat: &str) -> Option<Process> {
    const THREAD_COUNT_FIELD: usize = 17;
    let (name, fields) = stat.split_once('(')?.1.rsplit_once(')')?;
    let fields: Vec<&str> = fields.split_whitespace().collect();
    let [state, parent, group, ..] = fields[..] else { return None };
    // Skip a zombie, unless it has more than one thread. Linux shows a process as a zombie once its
    // main thread has ended, even while other threads still run.
    if state == "Z"
        && fields.get(THREAD_COUNT_FIELD).is_none_or(|count| matches!(*count, "0" | "1"))
    {
        return None;
    }
    Some(Process {
        pid,
        parent: parent.parse().ok()?,
        group: group.parse().ok()?,
        name: name.into(),
    })
}

fn from_ps() -> Option<Vec<Process>> {
    let listing = ps(&["-A"], &["pid=", "ppid=", "pgid=", "state=", "ucomm="])?;
    Some(listing.lines().filter_map(parse_ps_line).collect())
}

fn ps(options: &[&str], columns: &[&str]) -> Option<String> {
    let mut ps = Command::new("/bin/ps");
    ps.args(options).args(columns.iter().flat_map(|column| ["-o", column]));
    // `ps` runs in a new process group. In the guard's group it would count as a member of the
    // tree, and could be signalled with it.
    let output = ps.stdin(Stdio::null()).process_group(0).output().ok()?;
    Some(String::from_utf8_lossy(&output.stdout).into())
}

fn parse_ps_line(line: &str) -> Option<Process> {
    let words: Vec<&str> = line.split_whitespace().collect();
    let [pid, parent, group, state, ref name @ ..] = words[..] else { return None };
    if state.starts_with('Z') {
        return None;
    }
    Some(Process {
        pid: pid.parse().ok()?,
        parent: parent.parse().ok()?,
        group: group.parse().ok()?,
        name: name.join(" "),
    })
}

#[cfg(test)]
mod tests {
    use std::io::{BufRead, BufReader};

    use super::*;

    #[test]
    fn a_child_is_listed_with_its_parent_and_group() {
        let mut shell = Command::new("/bin/sh");
        shell.args(["-c", "echo; read line"]).stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut child = shell.process_group(0).spawn().unwrap();
        BufReader::new(child.stdout.take().unwrap()).skip_until(b'\n').unwrap();
        let (pid, parent) = (child.id().cast_signed(), std::process::id().cast_signed());
        let listed = list().into_iter().find(|process| process.pid == pid).unwrap();
        assert_eq!((listed.parent, listed.group), (parent, pid));
        assert!(listed.name.ends_with("sh"), "{}", listed.name);
        let described = (std::process::id(), "/bin/sh -c echo; read line".into());
        assert_eq!(parent_and_command_line(child.id()), Some(described));
        child.wait().unwrap();
        assert_eq!(parent_and_command_line(child.id()), None);
    }

    #[test]
    fn a_name_cannot_pass_for_other_fields() {
        let process = Process { pid: 7, parent: 5, group: 6, name: "a) Z 1 (b".into() };
        assert_eq!(parse_stat(7, "7 (a) Z 1 (b) S 5 6 6 0"), Some(process.clone()));
        assert_eq!(parse_ps_line("    7     5     6 S+   a) Z 1 (b  "), Some(process));
    }

    #[test]
    fn a_zombie_is_listed_only_while_one_of_its_threads_runs() {
        let stat = |threads| format!("7 (a) Z 5 6 6 0 -1 0 0 0 0 0 0 0 0 0 20 0 {threads} 0");
        assert!(parse_stat(7, &stat(1)).is_none() && parse_stat(7, &stat(2)).is_some());
        assert_eq!(parse_ps_line("7 5 6 Z a"), None);
    }
}
