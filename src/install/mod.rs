//! `install`, `uninstall` and `doctor`. What differs between hosts is data, in one file for each.

mod client;
mod commands;
mod config;
mod doctor;
mod entry;
mod guard;
mod hooks;
mod host;
mod hosts;
mod page;
mod plan;
mod plugin;
mod probe;
mod setup;

use std::str::FromStr;

#[allow(unused_imports)]
pub use client::{Client, ClientError};
pub use commands::{install, uninstall};
pub use doctor::doctor;
use host::Host;
use hosts::{claude, claude_desktop, codex, cursor, gemini};
pub use page::Page;

const HOSTS: [&Host; 5] =
    [&claude::HOST, &codex::HOST, &gemini::HOST, &cursor::HOST, &claude_desktop::HOST];

/// The value of `--host`.
#[derive(Clone, Copy)]
pub struct HostName(&'static Host);

impl FromStr for HostName {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let named = HOSTS.into_iter().find(|host| host.flag == text);
        named.map(Self).ok_or_else(|| format!("expected {}", HOSTS.map(|it| it.flag).join(", ")))
    }
}

/// Without a choice, every host. One that is not on this machine has no entries.
fn chosen(names: &[HostName]) -> impl Iterator<Item = &'static Host> {
    let is_chosen = |host: &&Host| names.iter().any(|name| name.0.flag == host.flag);
    HOSTS.into_iter().filter(move |host| names.is_empty() || is_chosen(host))
}
