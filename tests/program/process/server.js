// An MCP server whose one tool never answers. It leaves files that tell how far it got.
// With the argument "stubborn" it outlives the end of its input, and ignores signals.
const fs = require("node:fs");

const results = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "hanging", version: "1" },
  }),
  "tools/list": () => ({ tools: [{ name: "hang", inputSchema: { type: "object" } }] }),
};

const lines = require("node:readline").createInterface({ input: process.stdin });
lines.on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (method === "tools/call") {
    fs.writeFileSync("hanging", "");
  } else if (id !== undefined) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: results[method]?.(params) ?? {} }));
  }
});
lines.on("close", () => fs.writeFileSync("saved", ""));

if (process.argv[2] === "stubborn") {
  process.on("SIGTERM", () => {});
  setTimeout(() => {}, 120_000);
}
