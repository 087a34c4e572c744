// Fails if a module of src/ imports one that stands above it. scripts/test runs this.
import fs from "node:fs";
import path from "node:path";

// From the top down. docs/architecture.md says what each is for.
const LAYERS = [
  ...["main", "lib", "testing", "cli", "install", "hook", "shell", "report", "relay", "audit", "settings"],
  ...["gate", "lock", "schema", "slop", "client", "wire", "reset", "os", "nearest", "text"],
];

function* rustFiles(folder) {
  for (const entry of fs.readdirSync(folder, { withFileTypes: true })) {
    const file = path.join(folder, entry.name);
    if (entry.isDirectory()) yield* rustFiles(file);
    else if (file.endsWith(".rs")) yield file;
  }
}

// The first name of each path that starts at `code`: "a" for `a::B`, "a" and "c" for `{a::{b}, c}`.
function firstNames(code) {
  if (!code.startsWith("{")) return code.match(/^\w+/) ?? [];
  let group = code.slice(1, code.indexOf(";"));
  while (/\{[^{}]*\}/.test(group)) group = group.replace(/\{[^{}]*\}/, "");
  return [...group.matchAll(/(?:^|,)\s*(\w+)/g)].map((match) => match[1]);
}

const faults = [];
for (const file of rustFiles("src")) {
  const modules = file.slice(0, -".rs".length).split(path.sep).slice(1).filter((name) => name !== "mod");
  const layer = modules[0];
  if (!LAYERS.includes(layer)) {
    faults.push(`${file}: ${layer} has no place in the list in scripts/check-layers.mjs`);
    continue;
  }
  const code = fs.readFileSync(file, "utf8").replace(/^[ \t]*\/\/.*/gm, "");
  const root = new RegExp(`\\b(?:crate::|(?:super::){${modules.length}})`, "g");
  for (const { 0: prefix, index } of code.matchAll(root)) {
    const line = code.slice(0, index).split("\n").length;
    const isInTests = modules.includes("tests") || code.slice(0, index).includes("#[cfg(test)]\nmod tests {");
    for (const name of firstNames(code.slice(index + prefix.length))) {
      // The tests of every layer may use what `testing` offers.
      if (isInTests && name === "testing") continue;
      const isAbove = LAYERS.slice(0, LAYERS.indexOf(layer)).includes(name);
      if (isAbove) faults.push(`${file}:${line}: ${layer} imports ${name}, which stands above it`);
    }
  }
}

for (const fault of faults) console.error(fault);
process.exitCode = faults.length > 0 ? 1 : 0;
