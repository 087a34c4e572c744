//! `install`, `uninstall` and `doctor`, each in a home directory of its own.

mod doctor;
mod entries;
mod files;
mod hooks;
mod plugins;
mod round_trip;
mod upgrade;

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{MAIN_SEPARATOR, PathBuf};

use serde_json::{Value, json};

use crate::support::*;

const PROJECT: &str = "project/.mcp.json";
const CLAUDE: &str = ".claude.json";
const SETTINGS: &str = ".claude/settings.json";
const CODEX: &str = ".codex/config.toml";
const GEMINI: &str = ".gemini/settings.json";
const OVERRIDE: &str = "plugin:slop-mcp:slop-mcp";

impl Home {
    fn json(&self, name: &str) -> Value {
        serde_json::from_str(&self.read(name)).unwrap()
    }

    #[track_caller]
    fn succeed(&self, arguments: &[&str]) -> String {
        let run = self.run(arguments, "");
        assert_eq!(run.status, 0, "{arguments:?}: {}{}", run.out, run.errors);
        run.out
    }

    /// Runs a command that has to fail, and checks that it says `finding`, and that each problem
    /// is followed by a fix.
    #[track_caller]
    fn fails_with(&self, arguments: &[&str], finding: &str) {
        let run = self.run(arguments, "");
        assert!(run.status == 1 && run.out.contains(finding), "{}{}", run.out, run.errors);
        for problem in run.out.split("  problem ").skip(1) {
            let mut own_lines = problem.lines().skip(1).take_while(|line| line.starts_with("    "));
            assert!(own_lines.any(|line| line.trim_start().starts_with("Fix: ")), "{}", run.out);
        }
    }

    /// A copy of the guard, at this path under the home.
    #[cfg(unix)]
    fn copy_guard(&self, name: &str) -> PathBuf {
        let copy = self.path(name);
        fs::create_dir_all(copy.parent().unwrap()).unwrap();
        // A file that this process had open for writing could be too busy to run.
        assert!(self.command("cp", &[GUARD, copy.to_str().unwrap()]).status().unwrap().success());
        copy
    }

    #[cfg(unix)]
    fn write_script(&self, name: &str, lines: &str) {
        self.write("script", format!("#!/bin/sh\n{lines}\n"));
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        let [from, to] = ["script", name].map(|name| self.path(name).display().to_string());
        assert!(self.command("install", &[&from, &to]).status().unwrap().success());
    }

    /// Every file and folder in the home.
    fn paths(&self) -> BTreeSet<PathBuf> {
        let (mut found, mut folders) = (BTreeSet::new(), vec![self.path("")]);
        while let Some(folder) = folders.pop() {
            for path in fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()) {
                folders.extend(path.is_dir().then(|| path.clone()));
                found.insert(path);
            }
        }
        found
    }

    /// The text files in the home.
    fn files(&self) -> BTreeMap<PathBuf, String> {
        let read = |path: PathBuf| fs::read_to_string(&path).ok().map(|text| (path, text));
        self.paths().into_iter().filter_map(read).collect()
    }

    /// Returns the files as they were while the guard was installed.
    fn round_trip(&self) -> BTreeMap<PathBuf, String> {
        let (before, paths) = (self.files(), self.paths());
        self.succeed(&["install", "--dry-run"]);
        assert_eq!(self.files(), before);
        self.succeed(&["install"]);
        let installed = self.files();
        self.succeed(&["install"]);
        assert_eq!(self.files(), installed);
        self.succeed(&["install", "--deny", "a/b", "--observe"]);
        self.succeed(&["uninstall"]);
        assert_eq!(self.files(), before, "{installed:#?}");
        assert_eq!(self.paths(), paths);
        installed
    }

    fn add_plugin(&self, version: &str, arguments: Value) {
        let root = format!(".claude/plugins/cache/tools/slop-mcp/{version}");
        let manifest = json!({"name": "slop-mcp", "mcpServers": "./mcp.json"});
        self.write(&format!("{root}/.claude-plugin/plugin.json"), manifest);
        self.write(
            &format!("{root}/mcp.json"),
            servers(json!({"command": "npx", "args": arguments})),
        );
        let record = json!({"scope": "user", "installPath": self.path(&root)});
        let installed = json!({"version": 2, "plugins": {"slop-mcp@tools": [record]}});
        self.write(".claude/plugins/installed_plugins.json", installed);
    }
}

/// Writes the paths in a command's output as on Unix: `~\.claude.json` becomes `~/.claude.json`.
fn with_slashes(output: &str) -> String {
    output.replace(MAIN_SEPARATOR, "/")
}

fn servers(entry: Value) -> Value {
    json!({"mcpServers": {"slop-mcp": entry}})
}

fn bare() -> Value {
    servers(json!({"command": slop_mcp(), "args": ["serve"]}))
}

fn codex_entry() -> String {
    format!("[mcp_servers.slop]\ncommand = {:?}\nargs = ['serve']\n", slop_mcp())
}
