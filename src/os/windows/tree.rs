//! The child and all of its descendants, held in a job object.

use std::io;
use std::process::Command;
use std::sync::LazyLock;

use tokio::process::Child;
use win32job::{ExtendedLimitInfo, Job, JobError};

/// The guard joins this job before it starts the child. Windows then ends every descendant when the
/// guard exits, even if the guard is killed.
static GUARD_JOB: LazyLock<Result<Job, JobError>> = LazyLock::new(|| {
    let job = new_job()?;
    job.assign_current_process()?;
    Ok(job)
});

pub struct Tree {
    child: Child,
    child_id: u32,
    has_child_ended: bool,
    /// The job object that holds the child and its descendants. Dropping it kills them all. It is
    /// `None` after `kill_all`, or if the child could not be added to a job.
    job: Option<Job>,
}

impl Tree {
    pub fn spawn(command: Command) -> io::Result<Self> {
        GUARD_JOB.as_ref().map_err(|error| io::Error::other(error.to_string()))?;
        let child = tokio::process::Command::from(command).spawn()?;
        let job = child.raw_handle().and_then(|handle| {
            let job = new_job().ok()?;
            job.assign_process(handle as isize).ok()?;
            Some(job)
        });
        Ok(Self { child_id: child.id().unwrap_or_default(), child, has_child_ended: false, job })
    }

    pub fn child_id(&self) -> u32 {
        self.child_id
    }

    /// Waits until the child ends, and returns its status. After that it waits forever, since
    /// Windows does not report the end of any other descendant.
    pub async fn next_death(&mut self) -> Option<i32> {
        if self.has_child_ended {
            return std::future::pending().await;
        }
        let status = self.child.wait().await;
        self.has_child_ended = true;
        Some(status.ok().and_then(|status| status.code()).unwrap_or(1))
    }

    /// Does nothing, because on Windows the job object already tracks the tree's processes.
    pub fn remember_members(&mut self) {}

    pub fn is_empty(&mut self) -> bool {
        let members = self.job.as_ref().and_then(|job| job.query_process_id_list().ok());
        self.has_child_ended && members.unwrap_or_default().is_empty()
    }

    /// Does nothing, since Windows has no signals. A console event such as Ctrl+C reaches the child
    /// directly, and the only other way to ask the child to stop is to close its input.
    pub fn signal_child(&self, _signal: i32) {}

    /// Kills only the child. On Unix this also finds slop-mcp by its process name, but a Windows
    /// job gives no names. So behind a launcher such as npx, slop-mcp lives until `kill_all`.
    pub fn kill_child_and_slop_mcp(&mut self) {
        // This fails only if the child has ended.
        let _ = self.child.start_kill();
    }

    /// Does nothing, since Windows has no SIGTERM with which to ask the processes to stop.
    pub fn terminate_all(&mut self) {}

    pub fn kill_all(&mut self) {
        self.job = None;
    }
}

fn new_job() -> Result<Job, JobError> {
    Job::create_with_limit_info(ExtendedLimitInfo::new().limit_kill_on_job_close())
}
