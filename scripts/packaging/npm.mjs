// Lays out the npm packages for scripts/package: `node npm.mjs FOLDER TARGET...` makes
// FOLDER/launcher, and FOLDER/TARGET with an empty bin/ for the binary.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";

// npm installs only the optional dependency whose `os`, `cpu` and `libc` fit the machine.
const PLATFORMS = {
  "aarch64-apple-darwin": { os: ["darwin"], cpu: ["arm64"] },
  "aarch64-unknown-linux-gnu": { os: ["linux"], cpu: ["arm64"], libc: ["glibc"] },
  "x86_64-apple-darwin": { os: ["darwin"], cpu: ["x64"] },
  "x86_64-pc-windows-msvc": { os: ["win32"], cpu: ["x64"] },
  "x86_64-unknown-linux-gnu": { os: ["linux"], cpu: ["x64"], libc: ["glibc"] },
};

const [folder, ...targets] = process.argv.slice(2);
const unknown = targets.find((target) => !Object.hasOwn(PLATFORMS, target));
if (unknown !== undefined) {
  console.error(`no package is defined for "${unknown}". The targets: ${Object.keys(PLATFORMS).join(", ")}`);
  process.exit(1);
}

const metadata = execFileSync("cargo", ["metadata", "--no-deps", "--format-version=1"]);
const { name, version, description, license, keywords } = JSON.parse(metadata).packages[0];
const nameFor = ({ os, cpu }) => `${name}-${os[0]}-${cpu[0]}`;

function layOut(subfolder, fields, files) {
  const root = path.join(folder, subfolder);
  fs.mkdirSync(root, { recursive: true });
  const manifest = { name, version, description, license, ...fields };
  fs.writeFileSync(path.join(root, "package.json"), `${JSON.stringify(manifest, null, 2)}\n`);
  for (const file of files) fs.copyFileSync(file, path.join(root, path.basename(file)));
}

const dependencies = Object.values(PLATFORMS).map((platform) => [nameFor(platform), version]);
const launcher = {
  keywords,
  bin: { [name]: "launcher.cjs" },
  engines: { node: ">=16" },
  optionalDependencies: Object.fromEntries(dependencies),
};
layOut("launcher", launcher, ["scripts/packaging/launcher.cjs", "README.md", "LICENSE"]);

for (const target of targets) {
  const platform = PLATFORMS[target];
  // Yarn would otherwise keep the binary in a zip file, from which it cannot be started.
  layOut(target, { name: nameFor(platform), ...platform, preferUnplugged: true }, ["LICENSE"]);
  fs.mkdirSync(path.join(folder, target, "bin"), { recursive: true });
}
