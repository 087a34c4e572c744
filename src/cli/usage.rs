//! Help and usage errors, which end a command before it has done anything.

use argh::{EarlyExit, FromArgs};

use super::output::NAME;

/// The help that the user asked for, or what is wrong with the arguments.
#[derive(Debug, thiserror::Error)]
#[error("{}", .0.output.trim_end())]
pub struct Usage(pub EarlyExit);

impl Usage {
    pub fn error(message: impl Into<String>) -> anyhow::Error {
        Self(message.into().into()).into()
    }

    pub fn is_help(&self) -> bool {
        self.0.status.is_ok()
    }

    pub fn with_more_help(mut self, text: &str) -> Self {
        if self.is_help() {
            self.0.output += text;
        }
        self
    }
}

/// Parses the words that follow the name of `command`.
pub fn parse<T: FromArgs>(command: &str, words: &[&str]) -> Result<T, Usage> {
    T::from_args(&[NAME, command], words).map_err(Usage)
}
