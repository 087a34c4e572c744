//! What can be wrong with an entry or a hook, and what the user can do about it.

use serde_json::json;

use crate::install::read::State;

/// What is wrong with an entry or a hook. If the flaw concerns one server, its message is printed
/// after the server's name, as in `"slop" starts slop-mcp unguarded`.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Flaw {
    #[error("starts slop-mcp unguarded")]
    Unguarded,
    #[error("runs {0}, which is not there")]
    GuardGone(String),
    /// The wrapped command and its arguments are one string, as in `"--", "npx slop-mcp"`.
    #[error("gives the guard a whole line as one word")]
    LineAsOneWord,
    #[error("was guarded by hand, and is left as it is")]
    GuardedByHand,
    #[error("has options that this version cannot read")]
    UnreadableOptions,
    #[error("is left as it is, since a team's file must not hold your home path")]
    OnlyPathIsInHome,
    #[error("gets --observe, which turns the guard off for all who share this file")]
    ObserveInSharedFile,
    #[error("cannot be guarded: {0} replaces only one of its command and args")]
    PartlyReplacedBy(String),
    #[error("cannot be guarded: {key} would not let it run through the guard")]
    BanStopsGuard { key: &'static str, prefix: Vec<String> },
    #[error("is stopped by a rule in {0}, and the guard would lift that")]
    GuardLiftsBan(&'static str),
    #[error("starts slop-mcp unguarded, in a file that install does not edit")]
    InReadOnlyFile,
    #[error("has slop-mcp serve on a port, where the guard refuses to start it")]
    OnPort,
    #[error("seems to reach slop-mcp, but not by a command that install understands")]
    MayReachSlopMcp,
    #[error("mentions slop-mcp, but seems to start something else")]
    OnlyMentionsSlopMcp,
    /// Something outside the host's list of servers seems to start slop-mcp. The field names it,
    /// such as "this subagent" or "mcp.serverCommand".
    #[error("{0} seems to start slop-mcp unguarded")]
    SlopMcpOutsideServerTable(String),
    #[error("{0} names the guard, and was not checked")]
    GuardOutsideServerTable(String),

    #[error("starts slop-mcp unguarded, with variables that only a plugin gets")]
    PluginNeedsVariables,
    #[error("is a plugin's server, and has no guarded entry in its place")]
    OverrideMissing,
    #[error("stands in for a plugin that has changed or gone")]
    OverrideStale,
    #[error("runs here, although this project turns its plugin off")]
    OverrideUnwanted,
    #[error("an earlier version has blocked the slop-mcp plugin's server")]
    PluginBanned,

    #[error("the shell hook is missing, or cannot deny")]
    ShellHookMissing,
    #[error("the hooks for /clear and compaction are missing")]
    ResetHooksMissing,
    #[error("lacks its conversation hooks")]
    ConversationHooksMissing,
    #[error("the hook, as it is written, may not be able to deny")]
    MayFailToDeny,
    #[error("this is not a script that install wrote")]
    ForeignJavaScript,
    #[error("the guard's hook here was written by hand, so it is neither checked nor changed")]
    HookByHand,
    #[error("the shell hook only observes")]
    HookOnlyObserves,
    #[error("the shell hook's matcher leaves out {0}")]
    MatcherLeavesOut(String),
    #[error("hooks are turned off")]
    AllHooksOff { key: String },
    #[error("the guard's hook is turned off")]
    GuardHookOff,
    #[error("the hooks stay for {0}; run uninstall there too, or with --scope user")]
    HooksStay(String),
    #[error("{0} still has the guard, and is now without these hooks")]
    HooksGone(String),
}

impl Flaw {
    /// The flaw of a command that serves on a port or is not understood, and so cannot be wrapped.
    pub fn of_command(state: &State) -> Option<Self> {
        match state {
            State::OnPort => Some(Self::OnPort),
            State::MayReachSlopMcp => Some(Self::MayReachSlopMcp),
            _ => None,
        }
    }

    /// Advice on what the user can do about the flaw, if there is any to give.
    pub fn fix(&self, host: &str) -> Option<String> {
        let then_install = |first: &str| format!("{first}, and run install again.");
        let by_hand = "put `slop-mcp-guard --` before its command by hand.";
        Some(match self {
            Self::GuardGone(_) => "put slop-mcp-guard on PATH, or correct that path.".into(),
            Self::OnlyPathIsInHome => {
                then_install("put slop-mcp-guard on the PATH that the entry runs with")
            }
            Self::ObserveInSharedFile => {
                "do not commit it, or set observe in your own settings.".into()
            }
            Self::PartlyReplacedBy(file) => then_install(&format!("give both keys in {file}")),
            Self::BanStopsGuard { prefix, .. } => then_install(&format!(
                "add a rule for that command with {} before it",
                json!(prefix)
            )),
            Self::GuardLiftsBan(_) => then_install("have the rule name the server instead"),
            Self::InReadOnlyFile | Self::SlopMcpOutsideServerTable(_) => by_hand.into(),
            Self::OnPort => then_install("take --port out of its arguments"),
            Self::MayReachSlopMcp => format!("see that it starts slop-mcp on stdio, and {by_hand}"),
            Self::OverrideUnwanted => format!("disable that server for this project in {host}."),
            Self::ForeignJavaScript => then_install("rename or remove it"),
            Self::HookOnlyObserves => "take --observe out of its command.".into(),
            Self::AllHooksOff { key } => format!("remove {key}."),
            Self::GuardHookOff => format!("turn it on again in {host}."),
            _ => return None,
        })
    }
}
