//! Declares every setting except `assist` and `[shell]`. Those two are written directly in the
//! macro in `declare.rs`.
//!
//! Each declaration below produces a flag with its help, a key for the settings files, a field of
//! `Merged`, and a row in the output of the `policy` command. For example, `rpc_errors` becomes the
//! flag `--rpc-errors` and the key `rpc-errors`.

use std::path::PathBuf;

use super::declare::declare_settings;
use super::values::{Chosen, FrameLimit, LogFormat};
use crate::gate::policy::{Glob, Policy, ToolPattern};
use crate::gate::settings::{Discovery, Settings};

// A declaration reads
// `name: type of the flag => type of the merged value`.
//
// It may end with `NotInProject("…")` if a project's file cannot set the key, or `FlagOnly("…")` if
// no file can. The string gives the reason in the error, as in "a file cannot set `config`, which
// would let it choose which file is read".
declare_settings! {
    /// what happens to a call whose schema the agent has not seen: strict (refuse it), assist
    /// (refuse it and show the schema) or auto (run it if it fits); default: strict
    #[argh(option)]
    discovery: Option<Discovery> => Chosen<Discovery>;

    /// tell the agent how to discover tools before its first call
    #[argh(switch)]
    announce: bool => Chosen<bool>;

    /// leave denied tools, and those that differ from the lock, out of discovery replies
    #[argh(switch)]
    hide: bool => Chosen<bool>;

    /// record what would be refused, and forward it
    #[argh(switch)]
    observe: bool => Chosen<bool>, NotInProject("turn the user's policy off");

    /// refuse with a JSON-RPC error, not an isError result
    #[argh(switch, hidden_help)]
    rpc_errors: bool => Chosen<bool>;

    /// never run tools that match this SERVER/TOOL glob; may be repeated
    #[argh(option, arg_name = "glob")]
    deny: Vec<ToolPattern> => Vec<Glob>;

    /// run only tools that match this SERVER/TOOL glob; may be repeated
    #[argh(option, arg_name = "glob")]
    allow: Vec<ToolPattern> => Vec<Glob>;

    /// ask the user before running tools that match this SERVER/TOOL glob; may be repeated
    #[argh(option, arg_name = "glob")]
    ask: Vec<ToolPattern> => Vec<Glob>;

    /// answer yes in advance for tools that match this SERVER/TOOL glob, in a job that has no user
    /// to ask; may be repeated
    #[argh(option, arg_name = "glob")]
    approve: Vec<ToolPattern> => Vec<Glob>, FlagOnly("answer for the user in every session");

    /// run tools that match this SERVER/TOOL glob without discovery; may be repeated
    #[argh(option, arg_name = "glob")]
    exempt: Vec<ToolPattern> => Vec<Glob>;

    /// do not check the parameters of tools that match this SERVER/TOOL glob; may be repeated
    #[argh(option, arg_name = "glob")]
    unchecked: Vec<ToolPattern> => Vec<Glob>;

    /// also append the audit records to this file
    #[argh(option)]
    audit_file: Option<PathBuf> => Chosen<Option<PathBuf>>, NotInProject("choose a file to write to");

    /// json or text; default: text on a terminal, else json
    #[argh(option, hidden_help)]
    log_format: Option<LogFormat> => Chosen<Option<LogFormat>>;

    /// largest message held in memory; default: 64 MiB
    #[argh(option, hidden_help)]
    max_frame_bytes: Option<FrameLimit> => Chosen<FrameLimit>;

    /// read this file in place of ~/.config/slop-mcp-guard/config.toml
    #[argh(option)]
    config: Option<PathBuf> => Chosen<Option<PathBuf>>, FlagOnly("choose which file is read");
}

impl Merged {
    /// The settings that the gate uses, except `lock`, which the caller fills in from the lock
    /// file.
    pub fn gate_settings(&self) -> Settings {
        Settings {
            observe: self.observe.value,
            rpc_errors: self.rpc_errors.value,
            discovery: self.discovery.value,
            announce: self.announce.value,
            hide: self.hide.value,
            lock: None,
            policy: Policy {
                deny: self.deny.clone(),
                allow: self.allow.clone(),
                ask: self.ask.clone(),
                approve: self.approve.clone(),
                exempt: self.exempt.clone(),
                unchecked: self.unchecked.clone(),
            },
        }
    }
}
