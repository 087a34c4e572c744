//! Starting processes apart from the user's own settings, and asking Linux about them.

use std::process::{self, Command};
use std::{env, fs};

/// A command whose home is the working directory, which is an empty folder of the benchmark's.
pub fn isolated(program: &str) -> Command {
    let mut command = Command::new(program);
    command.env_clear().env("PATH", env::var_os("PATH").unwrap());
    command.env("HOME", env::current_dir().unwrap());
    command
}

/// Runs `work` in a new, empty working directory.
pub fn in_empty_folder<T>(work: impl FnOnce() -> T) -> T {
    let (before, folder) = (env::current_dir().unwrap(), tempfile::tempdir().unwrap());
    env::set_current_dir(&folder).unwrap();
    let result = work();
    env::set_current_dir(before).unwrap();
    result
}

/// Runs `work` with this thread, and every thread and process that it starts, on one core.
pub fn on_one_core<T>(work: impl FnOnce() -> T) -> T {
    let allowed = status_field(process::id(), "Cpus_allowed_list:");
    set_cores(allowed.split([',', '-']).next().unwrap());
    let result = work();
    set_cores(&allowed);
    result
}

fn set_cores(list: &str) {
    let output = Command::new("taskset").args(["-pc", list, &process::id().to_string()]).output();
    assert!(output.expect("taskset is needed").status.success());
}

/// The most memory that a running process has had resident, in MiB.
pub fn peak_mib(pid: u32) -> f64 {
    status_field(pid, "VmHWM:").parse::<f64>().unwrap() / 1024.0
}

fn status_field(pid: u32, name: &str) -> String {
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let (_, rest) = status.split_once(name).unwrap();
    rest.split_whitespace().next().unwrap().into()
}
