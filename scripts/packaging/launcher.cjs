#!/usr/bin/env node
// The npm package's command. It starts this platform's binary on its own streams, and ends as that does.
"use strict";

const { spawn } = require("node:child_process");
const { signals } = require("node:os").constants;

const isWindows = process.platform === "win32";
const nativePackage = `slop-mcp-guard-${process.platform}-${process.arch}`;

function fail(status, message) {
  console.error(`slop-mcp-guard: ${message}`);
  process.exit(status);
}

function findBinary() {
  try {
    return require.resolve(`${nativePackage}/bin/slop-mcp-guard${isWindows ? ".exe" : ""}`);
  } catch {
    return fail(
      127,
      `the package ${nativePackage}, which holds the program, is not installed.\n` +
        "Install again without --omit=optional. Packages exist for macOS, Windows on x64 and Linux\n" +
        "with glibc; on another system, build the guard with Cargo.",
    );
  }
}

const binary = findBinary();

// The handlers come first: a signal between the start and them would leave the binary running.
// On Windows the console tells the binary itself, and `kill` would end it without its cleanup.
for (const signal of ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"]) {
  process.on(signal, () => {
    if (!isWindows) guard.kill(signal);
  });
}

const guard = spawn(binary, process.argv.slice(2), { stdio: "inherit" });
guard.on("error", (error) => fail(126, `cannot start ${binary}: ${error.code}`));
guard.on("exit", (status, signal) => process.exit(status ?? 128 + signals[signal]));
