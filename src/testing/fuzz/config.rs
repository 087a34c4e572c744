//! The fuzz target for the installer's edits to hosts' configs. It uses a home folder in memory.

use std::collections::{BTreeMap, HashSet};
use std::path::PathBuf;
use std::rc::Rc;

use crate::install::apply::apply;
use crate::install::config::{Kind, Node};
use crate::install::plan::plan;
use crate::install::read::{Env, File, GUARD_NAME, Machine, Program, Receipt};
use crate::install::{Goal, Mode, Request};
use crate::os::paths::join;
use crate::settings::Flags;

/// The fuzz input is used as the text of each of these files. They are chosen to cover every file
/// format, and every way in which hosts write their servers and hooks.
const FILES: [&str; 6] = [
    ".claude.json",
    ".codex/config.toml",
    ".gemini/settings.json",
    ".config/opencode/opencode.json",
    ".cursor/hooks.json",
    "project/.cursor/mcp.json",
];

pub fn config(input: &str) {
    let home = HomeInMemory::default();
    home.write(".cursor/mcp.json", r#"{"mcpServers": {"a": {"command": "slop-mcp"}}}"#);
    for name in FILES {
        home.write(name, input);
    }
    // `round_trip` expects an uninstall to restore the files, which fails if they already run the
    // guard. So any guard in the input is uninstalled first.
    home.run(Goal::Uninstall);
    if FILES.iter().any(|name| is_irregular(&home.open(name), &home.open(name).config.root)) {
        home.run(Goal::Install(Box::default()));
        home.run(Goal::Uninstall);
    } else {
        home.round_trip();
    }
}

/// Whether `node` holds a repeated key, or a string with a raw line break. An edit may change the
/// white space of such a file, so `config` checks only that nothing panics.
fn is_irregular(file: &File, node: &Node) -> bool {
    let mut keys = HashSet::new();
    let repeats_key =
        node.kind != Kind::List && !node.children.iter().all(|it| keys.insert(&it.key));
    let breaks_line = node.text().is_some() && file.config.literal(node).contains(['\r', '\n']);
    repeats_key || breaks_line || node.children.iter().any(|child| is_irregular(file, child))
}

/// A home directory whose files exist only in memory. Commands run as if they were started in its
/// subfolder `project`.
pub struct HomeInMemory(pub Env);

impl Default for HomeInMemory {
    fn default() -> Self {
        let home = std::path::absolute("/no-such-folder/home").unwrap();
        let mut env = Env::new(home.clone(), home.join("project"), Vec::new()).unwrap();
        let path = home.with_file_name(GUARD_NAME);
        env.program =
            Program { real_path: path.clone(), path, is_on_path: false, copy_source: None };
        Self(env)
    }
}

impl HomeInMemory {
    pub fn write(&self, name: &str, text: &str) {
        self.0.remember(File::new(&join(&self.0.paths.home, name), Some(text.into())));
    }

    pub fn open(&self, name: &str) -> Rc<File> {
        self.0.open(&join(&self.0.paths.home, name))
    }

    /// Every host's files, and the receipt.
    pub fn files(&self) -> BTreeMap<PathBuf, String> {
        let machine = Machine::read(&self.0, &request(Goal::Check));
        let files = machine.hosts.iter().flat_map(|state| &state.config_files);
        let paths = files.map(|file| file.path.clone()).chain([Receipt::path(&self.0.paths)]);
        let read = |path: PathBuf| {
            Some((path.clone(), String::from_utf8(self.0.open(&path).bytes.clone()?).unwrap()))
        };
        paths.filter_map(read).collect()
    }

    /// Plans and applies `goal` for all hosts, and returns the number of steps. It uses a dry run,
    /// which changes the files in memory and leaves the disk alone.
    pub fn run(&self, goal: Goal) -> usize {
        self.run_request(&request(goal))
    }

    pub fn run_request(&self, request: &Request) -> usize {
        let machine = Machine::read(&self.0, request);
        let plans = plan(&machine);
        apply(&self.0, &machine, &plans, Mode::DryRun).unwrap();
        plans.iter().flat_map(|plan| plan.steps()).count()
    }

    /// Installs and uninstalls, and returns the files as they were while installed. It asserts that
    /// a second install changes nothing, that installing adds no trailing white space, and that
    /// uninstalling restores the original bytes.
    pub fn round_trip(&self) -> BTreeMap<PathBuf, String> {
        let before = self.files();
        self.run(Goal::Install(Box::default()));
        let installed = self.files();
        assert_eq!(self.run(Goal::Install(Box::default())), 0, "{installed:#?}");
        let padded_lines =
            |text: &String| text.lines().filter(|line| line.ends_with([' ', '\t'])).count();
        for (path, text) in &installed {
            assert!(padded_lines(text) <= before.get(path).map_or(0, padded_lines), "{text:?}");
        }
        self.run(Goal::Install(Flags::parse(&["--deny", "a/b"]).unwrap().into()));
        self.run(Goal::Uninstall);
        assert_eq!(self.files(), before, "{installed:#?}");
        installed
    }
}

fn request(goal: Goal) -> Request {
    Request { goal, hosts: Vec::new(), scope: None }
}
