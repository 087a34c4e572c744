//! How a config is to name this program, and with which options.

use std::env;
use std::fs;
use std::path::Path;

use crate::shell;

const NAME: &str = env!("CARGO_PKG_NAME");

pub struct Guard {
    path: String,
    is_on_path: bool,
    /// Without any, what is installed keeps the options that it has.
    pub options: Vec<String>,
    /// Whether another copy of the program will do, as long as it exists.
    pub any_copy: bool,
}

impl Guard {
    pub fn this(options: Vec<String>) -> Result<Self, String> {
        let own = env::current_exe().map_err(|error| format!("cannot find {NAME}: {error}"))?;
        // A package manager's link outlives the versioned file behind it.
        let is_own = |link: &Path| fs::canonicalize(link).ok() == fs::canonicalize(&own).ok();
        let link = which::which(NAME).ok().filter(|link| link.is_absolute() && is_own(link));
        let path = link.as_ref().unwrap_or(&own);
        let path = path.to_str().ok_or_else(|| format!("{} is not UTF-8", path.display()))?;
        Ok(Self { path: path.into(), is_on_path: link.is_some(), options, any_copy: false })
    }

    /// Whether `program` is some copy of this one.
    pub fn is(&self, program: &str) -> bool {
        program == self.path || shell::program_name(program) == NAME
    }

    /// What is to stand in place of `current`. A file that a team shares gets no absolute path.
    pub fn program<'a>(&'a self, current: Option<&'a str>, shared: bool) -> &'a str {
        match current {
            Some(current) if self.any_copy && which::which(current).is_ok() => current,
            Some(NAME) if self.is_on_path => NAME,
            _ if shared && self.is_on_path => NAME,
            _ => &self.path,
        }
    }

    /// The words that go before slop-mcp's own command, given those that stand there now.
    pub fn prefix(&self, program: Option<&str>, options: &[String], shared: bool) -> Vec<String> {
        [&[self.program(program, shared).into()], self.options_or(options), &["--".into()]].concat()
    }

    pub fn options_or<'a>(&'a self, current: &'a [String]) -> &'a [String] {
        if self.options.is_empty() { current } else { &self.options }
    }
}

/// Each `flag` among `words`, with its value.
pub fn valued(words: &[String], flag: &str) -> Vec<String> {
    let joined = |word: &&String| word.strip_prefix(flag).is_some_and(|it| it.starts_with('='));
    let apart = words.windows(2).filter(|pair| pair[0] == flag).flatten();
    apart.chain(words.iter().filter(joined)).cloned().collect()
}

/// Words as a shell would have to be given them.
pub fn command_line(words: &[String]) -> String {
    shlex::Quoter::new().allow_nul(true).join(words.iter().map(String::as_str)).unwrap_or_default()
}
