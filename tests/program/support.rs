use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use std::{env, fs, thread};

use serde_json::{Value, json};
use slop_mcp_guard::testing::{Connection, TimedReader};
use tempfile::TempDir;

pub const GUARD: &str = env!("CARGO_BIN_EXE_slop-mcp-guard");
/// Only ends a test that would hang.
pub const TIMEOUT: Duration = Duration::from_secs(60);

pub fn node_file(path: &str) -> String {
    let path = format!("{}/tests/node/{path}", env!("CARGO_MANIFEST_DIR"));
    assert!(Path::new(&path).exists(), "{path} is missing: run scripts/install-servers");
    with_drive(&path)
}

/// A cross-compiled test gets its paths without a drive letter, which makes them relative on Windows.
pub fn with_drive(path: &str) -> String {
    std::path::absolute(path).unwrap().display().to_string()
}

pub fn slop_mcp() -> String {
    node_file(if cfg!(windows) {
        "node_modules/@standardbeagle/slop-mcp/binaries/slop-mcp-windows-amd64.exe"
    } else {
        "node_modules/.bin/slop-mcp"
    })
}

pub fn eventually(mut holds: impl FnMut() -> bool) {
    let deadline = Instant::now() + TIMEOUT;
    while !holds() {
        assert!(Instant::now() < deadline, "waited in vain");
        thread::sleep(Duration::from_millis(20));
    }
}

/// A home directory of its own, with the working directory `project` in it.
pub struct Home(TempDir);

pub struct Run {
    pub status: i32,
    pub out: String,
    pub errors: String,
}

impl Home {
    pub fn new() -> Self {
        let home = Self(tempfile::tempdir().unwrap());
        fs::create_dir(home.path("project")).unwrap();
        home
    }

    pub fn path(&self, name: &str) -> PathBuf {
        // On macOS the temporary folder is behind a link. On Windows a canonical path begins with
        // `\\?\`, which Node.js and cmd.exe do not take.
        let root = self.0.path();
        if cfg!(windows) {
            std::path::absolute(root.join(name)).unwrap()
        } else {
            root.canonicalize().unwrap().join(name)
        }
    }

    pub fn write(&self, name: &str, text: impl ToString) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), text.to_string()).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// The records in `project/audit.jsonl` that are of this event.
    pub fn records(&self, event: &str) -> Vec<Value> {
        let text = self.read("project/audit.jsonl");
        let records = text.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
        records.filter(|record| record["event"] == event).collect()
    }

    /// Registers a server with slop-mcp.
    pub fn serve(&self, name: &str, command: &str, argument: &Path) {
        let known = fs::read_to_string(self.path("project/.slop-mcp.kdl")).unwrap_or_default();
        let entry = format!(
            "mcp {name:?} {{\n type \"stdio\"\n command \"node\"\n args {command:?} {argument:?}\n}}\n"
        );
        self.write("project/.slop-mcp.kdl", known + &entry);
    }

    pub fn serve_files(&self) {
        self.serve(
            "files",
            &node_file("node_modules/@modelcontextprotocol/server-filesystem/dist/index.js"),
            &self.path("project"),
        );
    }

    /// A command that sees this home, and nothing of the developer's own.
    pub fn command(&self, program: impl AsRef<Path>, arguments: &[&str]) -> Command {
        let mut command = Command::new(program.as_ref());
        command.args(arguments).current_dir(self.path("project")).env_clear();
        command.env("PATH", env::var_os("PATH").unwrap()).env("HOME", self.path(""));
        if cfg!(windows) {
            // Without `USERPROFILE`, a program asks Windows for the account's real profile.
            command.env("USERPROFILE", self.path(""));
            command.env("APPDATA", self.path("AppData/Roaming"));
            command.env("LOCALAPPDATA", self.path("AppData/Local"));
            // Many programs do not start without these.
            for name in ["SystemRoot", "ComSpec", "TEMP"] {
                command.envs(env::var_os(name).map(|value| (name, value)));
            }
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn run(&self, arguments: &[&str], input: impl AsRef<[u8]>) -> Run {
        finish(self.command(GUARD, arguments), input.as_ref())
    }
}

pub fn finish(mut command: Command, input: &[u8]) -> Run {
    let mut child = command.spawn().unwrap();
    let (mut stdin, input) = (child.stdin.take().unwrap(), input.to_vec());
    thread::spawn(move || stdin.write_all(&input));
    let output = child.wait_with_output().unwrap();
    let [out, errors] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Run { status: output.status.code().unwrap(), out, errors }
}

/// A host that talks to a running guard, and never reads its stderr.
pub struct Client {
    pub guard: Child,
    connection: Connection,
}

impl Client {
    pub fn start(home: &Home, arguments: &[&str]) -> Self {
        let mut guard = home.command(GUARD, arguments).spawn().unwrap();
        let output = TimedReader::spawn(guard.stdout.take().unwrap());
        Self { connection: Connection::new(guard.stdin.take().unwrap(), output), guard }
    }

    /// In front of the real slop-mcp, whose servers may still be starting.
    pub fn initialize(home: &Home, options: &[&str], capabilities: Value) -> Self {
        let command = ["--audit-file", "audit.jsonl", "--", &slop_mcp(), "serve"];
        let mut client = Self::start(home, &[options, &command].concat());
        client.connection.set_timeout(TIMEOUT).initialize("test", capabilities).unwrap();
        client
    }

    /// The same, once all of its servers are connected.
    pub fn connect(home: &Home, options: &[&str]) -> Self {
        let mut client = Self::initialize(home, options, json!({}));
        // Asked in another conversation, so that the test's own has seen nothing.
        let list = json!({"name": "manage_mcps", "arguments": {"action": "list"}, "_meta": {"windowId": "w"}});
        eventually(|| {
            !text(&client.request("tools/call", list.clone())).contains(r#""connected":false"#)
        });
        client
    }

    pub fn last_id(&self) -> u64 {
        self.connection.last_id
    }

    pub fn send(&mut self, line: impl ToString) {
        self.connection.send(&(line.to_string() + "\n"));
    }

    pub fn line(&mut self) -> String {
        let line = self.connection.set_timeout(TIMEOUT).receive().unwrap();
        str::from_utf8(line).unwrap().trim_end_matches('\n').into()
    }

    pub fn message(&mut self) -> Value {
        serde_json::from_str(&self.line()).unwrap()
    }

    pub fn request(&mut self, method: &str, params: Value) -> Value {
        self.connection.set_timeout(TIMEOUT).request(method, params).unwrap()["result"].take()
    }

    pub fn call(&mut self, name: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": name, "arguments": arguments}))
    }

    pub fn execute(&mut self, server: &str, tool: &str, parameters: &Value) -> Value {
        let arguments = json!({"mcp_name": server, "tool_name": tool, "parameters": parameters});
        self.call("execute_tool", arguments)
    }

    pub fn follow(&mut self, refused: &Value) {
        for call in refused["_meta"]["slop-mcp-guard/refusal"]["next"].as_array().unwrap() {
            self.request("tools/call", call.clone());
        }
    }

    /// Ends the input, and returns the guard's status.
    pub fn close(&mut self) -> Option<i32> {
        self.connection.close_input();
        let deadline = Instant::now() + TIMEOUT;
        while self.guard.try_wait().unwrap().is_none() && Instant::now() < deadline {
            thread::sleep(Duration::from_millis(5));
        }
        // A guard that does not end is killed, and so has no status.
        self.guard.kill().unwrap();
        self.guard.wait().unwrap().code()
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.close();
    }
}

pub fn text(result: &Value) -> &str {
    result["content"][0]["text"].as_str().unwrap()
}

pub fn rule(result: &Value) -> Option<&str> {
    result["_meta"]["slop-mcp-guard/refusal"]["rule"].as_str()
}
