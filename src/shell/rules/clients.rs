//! Recognizes general-purpose clients, which can call any MCP server, and finds the server that
//! they call. Examples are `mcporter call`, the MCP Inspector with `--cli`, and `curl`.

use super::registry::Registry;
use super::{arguments, names};
use crate::shell::launch::{self, Kind, Launch, split_flag};
use crate::shell::trace::Invocation;
use crate::shell::word_list::WordList;

const HTTP_CLIENTS: WordList =
    WordList("curl wget http https xh invoke-restmethod invoke-webrequest irm iwr");
/// Subcommands that make a client connect to a server. `mcporter call` connects, for example, and
/// `mcporter config` does not.
const CALLING_VERBS: WordList = WordList(
    "call call-tool cmd get-prompt invoke list list-tools prompts read-resource resources shell \
     tools web",
);
/// Flags whose value is a server's whole command line.
const COMMAND_FLAGS: WordList = WordList("--command --stdio --stdio-server-cmd");

pub enum Callee<'r> {
    /// The client calls this registered server, by its name or its URL.
    Registered(&'r str),
    /// The client starts a server with this command.
    Command(Vec<String>),
}

/// The server that a client calls. Returns `None` if the program is not a client, or if the server
/// is neither registered nor started by the client.
pub fn callee<'r>(invocation: &Invocation<'_>, registry: &'r Registry) -> Option<Callee<'r>> {
    let launch = &invocation.launch;
    let named_by_url = |words: &[String]| {
        let mut urls = words.iter().map(|word| {
            if word.starts_with('-') { split_flag(word).1.unwrap_or(word) } else { word }
        });
        urls.find_map(|url| registry.name_for_url(url)).map(Callee::Registered)
    };
    if HTTP_CLIENTS.contains(&launch.lower_case_program()) {
        let request = launch.arguments.join(" ") + invocation.input.unwrap_or_default();
        return named_by_url(launch.arguments).filter(|_| arguments::is_mcp_request(&request));
    }
    let words = words_of_call(launch)?;
    // A tool can be given with its server, as `server.tool`, `server/tool` or `server:tool`.
    let first_operand = arguments::operands(words).first().copied();
    let name = flag_value(words, WordList("--server")).or(first_operand).unwrap_or_default();
    let mut spellings = [name].into_iter().chain(name.split(['.', '/', ':']).next());
    (spellings.find_map(|name| registry.find_name(name)).map(Callee::Registered))
        .or_else(|| named_by_url(words))
        // A tool can also follow a URL, as in `https://example.com/mcp.search`.
        .or_else(|| registry.name_for_url(name.rsplit_once('.')?.0).map(Callee::Registered))
        .or_else(|| started_command(invocation, words, registry).map(Callee::Command))
}

/// The arguments that say what to call, such as `notes.search` in `mcporter call notes.search`.
/// Returns `None` unless `launch` is an MCP client that is told to connect to a server.
fn words_of_call<'w>(launch: &Launch<'w>) -> Option<&'w [String]> {
    let Launch { kind, name, arguments, .. } = *launch;
    let mentions_mcp =
        launch.program().contains("mcp") || name.starts_with("@modelcontextprotocol/");
    if !mentions_mcp
        || !matches!(kind, Kind::Command | Kind::Package)
        || arguments::has_maintenance_flag(arguments)
    {
        return None;
    }
    if arguments.iter().any(|word| word == "--cli")
        || flag_value(arguments, WordList("--stdio-server-cmd")).is_some()
    {
        return Some(arguments);
    }
    let verb = arguments::operands(arguments)
        .first()
        .copied()
        .filter(|verb| CALLING_VERBS.contains(verb))?;
    Some(&arguments[arguments.iter().position(|word| word == verb)? + 1..])
}

/// The command with which a client starts its server. It is either a flag's value, as in
/// `--stdio "node app.js"`, or the client's last arguments, as in `--cli node app.js`.
fn started_command(
    invocation: &Invocation<'_>,
    words: &[String],
    registry: &Registry,
) -> Option<Vec<String>> {
    /// How many words are tried as the start of the server's command. Each try reads the rest of
    /// the line, so trying every word would take quadratic time.
    const MAX_WORDS_BEFORE: usize = 32;
    if let Some(line) = flag_value(words, COMMAND_FLAGS) {
        return shlex::split(line);
    }
    let operands = arguments::operands(words);
    let starts_server = |tail: &&[String]| {
        let first = tail[0].as_str();
        let is_file = operands.first() == Some(&first)
            && (names::is_script(first) || first.starts_with(['.', '/']))
            && !invocation.resolve(first).is_dir();
        let is_program = !first.contains(['=', '{']) && !first.contains("://");
        is_program
            && invocation.with_command(tail).is_some_and(|started| {
                is_file
                    || launch::is_launcher_name(first)
                    || (arguments::could_be_subcommand(first) && names::is_server_command(first))
                    || registry.has_server_started_by(&started)
            })
    };
    let mut tails = (0..words.len().min(MAX_WORDS_BEFORE)).map(|start| &words[start..]);
    tails.find(starts_server).map(<[String]>::to_vec)
}

fn flag_value(words: &[String], flags: WordList) -> Option<&str> {
    let position = words.iter().position(|word| flags.contains(split_flag(word).0))?;
    let next = words.get(position + 1).map(String::as_str).filter(|next| !next.starts_with('-'));
    split_flag(&words[position]).1.or(next)
}
