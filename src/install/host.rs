//! What has to be known of a host, and where a user's files are.

use std::env;
use std::path::{Path, PathBuf};

pub struct Host {
    pub flag: &'static str,
    pub title: &'static str,
    /// Its config for all projects.
    pub user_file: fn(&Places) -> PathBuf,
    /// Its config in a project's folder.
    pub project_file: Option<&'static str>,
    /// The key of the table of servers in both.
    pub servers_key: &'static str,
    pub hooks: Option<Hooks>,
    /// Its folder of plugins, where it has those.
    pub plugins: Option<fn(&Places) -> PathBuf>,
    /// What the user has to do for a change to take effect.
    pub afterwards: &'static str,
}

pub struct Hooks {
    pub file: fn(&Places) -> PathBuf,
    pub shell_event: &'static str,
    /// `None` where the event is for the shell alone, and its hooks are a plain list.
    pub shell_tool: Option<&'static str>,
    /// Whether hooks have to tell the guard about conversations.
    pub report_conversations: bool,
    /// The keys and value of a setting that turns all hooks off.
    pub off_switch: Option<(&'static [&'static str], &'static str)>,
}

pub struct Places {
    pub home: PathBuf,
    /// The working directory, and the root of the repository that it is in.
    pub projects: Vec<PathBuf>,
}

impl Places {
    pub fn find() -> Result<Self, String> {
        let home = env::home_dir().ok_or("cannot find the home directory; set HOME")?;
        let here = env::current_dir()
            .map_err(|error| format!("cannot find the working directory: {error}"))?;
        let root = here.ancestors().find(|it| it.join(".git").exists()).filter(|it| *it != here);
        let projects = root.map(Path::to_owned).into_iter().chain([here.clone()]).collect();
        Ok(Self { home, projects })
    }

    /// The folder that `variable` names, or else `default` under the home directory.
    pub fn folder(&self, variable: &str, default: &str) -> PathBuf {
        let named = env::var_os(variable).filter(|it| !it.is_empty());
        named.map_or_else(|| self.home.join(default), PathBuf::from)
    }

    pub fn show(&self, path: &Path) -> String {
        let short = path.strip_prefix(&self.home).map(|rest| Path::new("~").join(rest));
        short.as_deref().unwrap_or(path).display().to_string()
    }
}
