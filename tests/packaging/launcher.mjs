// The npm launcher, in the layout that npm gives it. A shell stands in for the guard's binary, so
// these need Unix.
import assert from "node:assert/strict";
import { spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import test from "node:test";

function install(context) {
  const project = fs.mkdtempSync(path.join(os.tmpdir(), "guard launcher "));
  context.after(() => fs.rmSync(project, { recursive: true }));
  const launcher = `${project}/node_modules/slop-mcp-guard/launcher.cjs`;
  const binary = `${project}/node_modules/slop-mcp-guard-${process.platform}-${process.arch}/bin/slop-mcp-guard`;
  fs.cpSync(new URL("../../scripts/packaging/launcher.cjs", import.meta.url), launcher);
  fs.mkdirSync(path.dirname(binary), { recursive: true });
  fs.writeFileSync(binary, '#!/bin/sh\nexec sh -c "$@"\n', { mode: 0o755 });
  return { launcher, binary };
}

const run = (words, input) => spawnSync(process.execPath, words, { input, encoding: "utf8" });

test("arguments, streams and the exit status pass unchanged", (context) => {
  const code = 'cat; printf "[%s]" "$@" >&2; exit 7';
  const { status, stdout, stderr } = run([install(context).launcher, code, "sh", "--", "a b", "", "$HOME"], "in");
  assert.deepEqual([status, stdout, stderr], [7, "in", "[--][a b][][$HOME]"]);
});

test("a binary that is killed gives 128 plus the signal", (context) => {
  assert.equal(run([install(context).launcher, "kill -KILL $$"]).status, 137);
});

for (const signal of ["HUP", "INT", "QUIT", "TERM"]) {
  test(`SIG${signal} reaches the binary, and the launcher waits for it`, async (context) => {
    const code = `trap 'sleep 0.1; exit 42' ${signal}; echo ready; for _ in $(seq 200); do sleep 0.05; done`;
    const launcher = spawn(process.execPath, [install(context).launcher, code], { detached: true });
    await once(launcher.stdout, "data");
    launcher.kill(`SIG${signal}`);
    assert.deepEqual(await once(launcher, "exit"), [42, null]);
  });
}

test("a binary that cannot be run, or is missing, is named", (context) => {
  const { launcher, binary } = install(context);
  fs.chmodSync(binary, 0o644);
  const unrunnable = run([launcher]);
  assert.equal(unrunnable.status, 126);
  assert.match(unrunnable.stderr, /cannot start .*slop-mcp-guard: EACCES/);

  fs.rmSync(binary);
  const missing = run([launcher]);
  assert.equal(missing.status, 127);
  assert.match(missing.stderr, /slop-mcp-guard-\w+-\w+, which holds the program, is not installed/);
});
