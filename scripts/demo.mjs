// Plays a careless agent. Start it through scripts/demo.
import assert from "node:assert/strict";
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import readline from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";

const guard = path.resolve(process.argv[2]);
const bin = path.resolve("tests/node/node_modules/.bin");
const home = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "guard-demo-")));
process.on("exit", () => fs.rmSync(home, { recursive: true, force: true }));
const notes = path.join(home, "notes.txt");
fs.writeFileSync(notes, "ship on Friday\n");
const server = [`${bin}/mcp-server-filesystem`, home].map((word) => JSON.stringify(word));
fs.writeFileSync(
  path.join(home, ".slop-mcp.kdl"),
  `mcp "files" {\n type "stdio"\n command ${server[0]}\n args ${server[1]}\n}\n`,
);

const place = { cwd: home, env: { PATH: process.env.PATH, HOME: home }, timeout: 120_000 };
const options = ["--log-format", "text", "--audit-file", "audit.jsonl"];
const child = spawn(guard, [...options, "--", `${bin}/slop-mcp`, "serve"], place);
const replies = readline.createInterface({ input: child.stdout })[Symbol.asyncIterator]();
let stderr = "";
child.stderr.on("data", (chunk) => (stderr += chunk));

const send = (message) => child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const show = (mark, text) => console.log(text.trimEnd().replaceAll(`${home}/`, "").replace(/^/gm, `  ${mark} `));
const heading = (text) => console.log(`\n${text}\n`);

let lastId = 0;
async function request(method, params) {
  send({ id: ++lastId, method, params });
  for (;;) {
    const { value, done } = await replies.next();
    assert(!done, `the guard ended early:\n${stderr}`);
    const reply = JSON.parse(value);
    if (reply.id === lastId) return reply.result;
  }
}

async function call(params, expectedRule) {
  show(">", `${params.name} ${JSON.stringify(params.arguments)}`);
  const result = await request("tools/call", params);
  const refusal = result._meta?.["slop-mcp-guard/refusal"];
  const { text } = result.content[0];
  show("|", !refusal && text.length > 400 ? `${text.slice(0, 160)}…` : text);
  assert.equal(refusal?.rule, expectedRule);
  assert.equal(result.isError ?? false, expectedRule !== undefined);
  return { text, next: refusal?.next };
}

const edit = (more) => ({
  name: "execute_tool",
  arguments: {
    mcp_name: "files",
    tool_name: "edit_file",
    parameters: { path: notes, edits: [{ oldText: "Friday", newText: "Monday" }], ...more },
  },
});

function showUntouched() {
  const content = fs.readFileSync(notes, "utf8");
  console.log(`\n  notes.txt is untouched: ${content.trim()}`);
  assert.equal(content, "ship on Friday\n");
}

const clientInfo = { name: "demo", version: "1" };
await request("initialize", { protocolVersion: "2025-06-18", capabilities: {}, clientInfo });
send({ method: "notifications/initialized" });
// A reply that goes to a file teaches the guard nothing, so this only waits for the server.
const summary = { name: "get_metadata", arguments: { file_path: path.join(home, "tools.json") } };
while (!/"tool_count":[1-9]/.test((await request("tools/call", summary)).content[0].text)) await sleep(100);

heading("1. The agent calls a tool whose schema it has never seen.");
const { next } = await call(edit({ dry_run: true }), "server-unverified");
heading("2. It makes the suggested call.");
await call(next[0]);
heading("3. It still misspells dryRun. Bare slop-mcp would really edit the file.");
await call(edit({ dry_run: true }), "unknown-parameter");
showUntouched();
heading("4. With the right key it gets its preview.");
assert.match((await call(edit({ dryRun: true }))).text, /\+ship on Monday/);
showUntouched();

child.stdin.end();
await once(child, "close");
heading("5. The guard's audit lines, from stderr.");
const audit = stderr.split("\n").filter((line) => /^\d\d:\d\d:\d\d\.\d+ /.test(line));
show(" ", audit.join("\n"));
assert.equal(audit.filter((line) => line.includes(" refused ")).length, 2);
heading("6. slop-mcp-guard report audit.jsonl");
const report = execFileSync(guard, ["report", "audit.jsonl"], { ...place, encoding: "utf8" });
show(" ", report);
assert.match(report, /stopped 2 of 3 calls; 2 succeeded on a retry/);
