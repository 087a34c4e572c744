//! The servers that are registered with slop-mcp, and which commands start them.
//!
//! The text of a command is not always enough: `firebase mcp` starts a server, while `tree mcp`
//! lists a folder. Only slop-mcp's config, which has each server's command, tells the two apart.

use super::arguments::{
    self, could_be_subcommand, is_maintenance_flag, is_serving_flag, says_mcp, says_serve,
};
use super::identity::Identity;
use super::{guess, names};
use crate::shell::launch::{self, Kind, Launch};
use crate::shell::trace::{self, Environment, Invocation, Source};
use crate::slop::config::{Server, Transport};

#[derive(Default)]
pub struct Registry {
    servers: Vec<Registered>,
}

struct Registered {
    name: String,
    /// The server's URL, or the URL that its command connects to, as in `mcp-remote URL`.
    url: Option<String>,
    command: Option<ServerCommand>,
}

/// A registered server's command, without launchers such as `npx` or `sudo` before it.
struct ServerCommand {
    identity: Identity,
    kind: Kind,
    arguments: Vec<String>,
    /// The operands that a shell command must begin with to count as this server, such as
    /// `aw mcp-server` for `gh aw mcp-server`. There may be none.
    subcommand: Vec<String>,
}

impl Registry {
    /// `environment` is the one in which slop-mcp starts its servers.
    pub fn new(servers: Vec<Server>, environment: &Environment) -> Self {
        let register = |Server { name, transport }| match transport {
            Transport::Url(url) => Registered { name, url: Some(url), command: None },
            Transport::Command(words) => {
                let command = ServerCommand::read(&words, environment);
                let url = command.as_ref().and_then(|command| proxied_url(&command.arguments));
                Registered { name, url: url.map(String::from), command }
            }
        };
        Self { servers: servers.into_iter().map(register).collect() }
    }

    /// Whether `invocation` starts a registered server.
    pub(super) fn has_server_started_by(&self, invocation: &Invocation<'_>) -> bool {
        self.servers_with_same_program(invocation)
            .any(|(_, command)| command.is_started_by(&invocation.launch))
    }

    /// The name of the registered server that `invocation` most resembles, for the denial's message
    /// and for `exempt`. This does not check that `invocation` starts a server.
    pub(super) fn name_of(&self, invocation: &Invocation<'_>) -> Option<&str> {
        let launch = &invocation.launch;
        if let Some(name) = proxied_url(launch.arguments).and_then(|url| self.name_for_url(url)) {
            return Some(name);
        }
        // One program can be registered several times, as for two databases. A server that `launch`
        // starts is preferred, and then the server that shares the most arguments with `launch`.
        let likeness = |command: &ServerCommand| {
            let shared = command.arguments.iter().filter(|word| launch.arguments.contains(word));
            (command.is_started_by(launch), shared.count())
        };
        let best =
            self.servers_with_same_program(invocation).max_by_key(|(_, command)| likeness(command));
        best.map(|(name, _)| name)
    }

    pub(super) fn find_name(&self, name: &str) -> Option<&str> {
        self.servers.iter().map(|server| server.name.as_str()).find(|known| *known == name)
    }

    pub(super) fn name_for_url(&self, url: &str) -> Option<&str> {
        let has_url = |server: &&Registered| {
            server.url.as_deref().is_some_and(|known| is_same_url(known, url))
        };
        self.servers.iter().find(has_url).map(|server| server.name.as_str())
    }

    /// The registered servers that run the same program as `invocation`, even with other arguments.
    /// For a proxy such as `mcp-remote URL`, a server with a different URL is left out.
    fn servers_with_same_program(
        &self,
        invocation: &Invocation<'_>,
    ) -> impl Iterator<Item = (&str, &ServerCommand)> {
        let identity = Identity::of(invocation);
        let url = proxied_url(invocation.launch.arguments);
        self.servers.iter().filter_map(move |server| {
            let command = server.command.as_ref()?;
            let is_same = command.identity.is_same(&identity)
                || (command.says_mcp() && command.identity.is_same_product(&identity));
            let has_other_url =
                url.zip(server.url.as_deref()).is_some_and(|(url, known)| !is_same_url(url, known));
            (is_same && !has_other_url).then_some((server.name.as_str(), command))
        })
    }
}

impl ServerCommand {
    /// Finds the server's program in a command from slop-mcp's config. The command can be a shell
    /// line that runs other programs too, such as `sh -c 'cd /srv && notes'`.
    fn read(words: &[String], environment: &Environment) -> Option<Self> {
        // Each command that `trace` finds is located in this line, to see whether another follows
        // it. `trace` turns `\` into `/` in cmd.exe code, so the same is done to both texts here.
        let line = words.join(" ").replace('\\', "/");
        trace::find(Source::Words(words), environment, |invocation| {
            let text = invocation.text.replace('\\', "/");
            let rest =
                line.rsplit_once(&text).map(|(_, rest)| rest.trim_end_matches([';', ' ', '\n']));
            let is_last_command = rest.is_some_and(|rest| {
                !rest.contains("&&") && !rest.contains([';', '|', ')', '`', '\n'])
            });
            let is_only_command = text == line;
            // A command that stands alone is the server. Among several, the server is the first
            // that looks like one, or else the last, unless that is an everyday program such as
            // `tee`.
            let is_server = is_only_command
                || guess::serves(invocation)
                || (is_last_command && !names::is_everyday(invocation.launch.program()));
            is_server.then(|| Self::of(invocation))
        })
    }

    fn of(invocation: &Invocation<'_>) -> Self {
        let Launch { kind, arguments, .. } = invocation.launch;
        let operands = arguments::operands(arguments);
        let is_serving_word_or_script = |word: &&str| says_serve(word) || names::is_script(word);
        let runs_command = operands.iter().any(|word| launch::is_launcher_name(word))
            || (kind == Kind::Image && arguments.first().is_some_and(|word| word.starts_with('/')));
        let subcommand_length = match operands.iter().rposition(is_serving_word_or_script) {
            // The subcommand ends at the last operand that is a script or a word such as `serve`.
            Some(last) => last + 1,
            // The program runs another command, as in `my-sandbox node app`. Only that command
            // identifies the server, so all operands have to match.
            None if runs_command => operands.len(),
            None => usize::from(operands.first().is_some_and(|word| could_be_subcommand(word))),
        };
        Self {
            identity: Identity::of(invocation),
            kind,
            arguments: arguments.to_vec(),
            subcommand: operands[..subcommand_length].iter().map(|&word| word.into()).collect(),
        }
    }

    /// Whether `launch` starts this server, rather than asking for another job such as `login`.
    /// Callers must first check, with `servers_with_same_program`, that `launch` runs this server's
    /// program.
    fn is_started_by(&self, launch: &Launch<'_>) -> bool {
        let is_new = |word: &str| !self.arguments.iter().any(|known| known == word);
        let operands = arguments::operands(launch.arguments);
        let Some((subcommand, further)) = operands.split_at_checked(self.subcommand.len()) else {
            return false;
        };
        let new_operands = further.iter().copied().filter(|word| is_new(word));
        let mut serving_flags = self.arguments.iter().filter(|word| is_serving_flag(word));
        let is_same_word = |(given, known): (&&str, &String)| {
            given.trim_start_matches("./") == known.trim_start_matches("./")
        };
        subcommand.iter().zip(&self.subcommand).all(is_same_word)
            && serving_flags.all(|flag| launch.arguments.contains(flag))
            && !arguments::has_non_serving_subcommand(new_operands)
            && !launch.arguments.iter().any(|word| is_maintenance_flag(word) && is_new(word))
            && !(launch.arguments == ["-v"] && is_new("-v"))
            && (self.is_unmistakable(launch) || self.has_similar_arguments(launch))
    }

    /// Whether the program and subcommand are enough to identify this server. `firebase mcp` is
    /// enough, for example, but `dotnet run` could run anything.
    fn is_unmistakable(&self, launch: &Launch<'_>) -> bool {
        let says_serve = self.subcommand.iter().any(|word| says_serve(word) && word != "run")
            || self.arguments.iter().any(|word| is_serving_flag(word));
        // A compound name, such as `notes-db` or the package `@acme/notes`, is unlikely to belong
        // to an unrelated program too. A path such as `/usr/bin/notes` does not count as compound.
        let is_compound_name = launch.name.contains('/') && launch.kind != Kind::Command
            || launch.program().contains(['-', '_', '.']);
        match launch.kind {
            _ if self.says_mcp() => true,
            Kind::Task | Kind::MakeTarget => says_mcp(launch.name),
            _ if matches!(self.identity, Identity::File(_)) => true,
            _ if names::is_everyday(launch.program()) && launch.kind == Kind::Command => false,
            Kind::Package | Kind::Module if self.kind == launch.kind => true,
            _ => says_serve || is_compound_name,
        }
    }

    /// Whether the arguments show that `launch` starts this server: they include all of the
    /// registered arguments, or they ask for `stdio`.
    fn has_similar_arguments(&self, launch: &Launch<'_>) -> bool {
        let given = launch.arguments;
        let is_everyday = names::is_everyday(launch.program());
        if given.is_empty() {
            // A command with no arguments matches a server that was registered with none, or one
            // that was registered as a package. An everyday program such as `ssh` never matches
            // this way.
            let needs_none = self.arguments.is_empty() || self.kind == Kind::Package;
            return needs_none && !is_everyday;
        }
        let has_all =
            !self.arguments.is_empty() && self.arguments.iter().all(|word| given.contains(word));
        has_all || (arguments::mentions_stdio(given) && !is_everyday)
    }

    fn says_mcp(&self) -> bool {
        self.subcommand.iter().any(|word| says_mcp(word))
            || self.arguments.iter().any(|word| word == "--mcp")
    }
}

/// The first operand, if it is a URL. A proxy such as `mcp-remote` connects to that URL.
fn proxied_url(arguments: &[String]) -> Option<&str> {
    let first = arguments::operands(arguments).first().copied();
    first.filter(|word| word.starts_with("http://") || word.starts_with("https://"))
}

/// Compares URLs, ignoring the scheme, which `curl` does not need, and the query, which often holds
/// only an API key.
fn is_same_url(one: &str, other: &str) -> bool {
    let endpoint = |url: &str| {
        let address = url.split_once("://").map_or(url, |(_, address)| address);
        let address = address.split(['?', '#']).next().unwrap_or(address);
        address.trim_end_matches('/').replacen("127.0.0.1", "localhost", 1)
    };
    endpoint(one) == endpoint(other)
}
