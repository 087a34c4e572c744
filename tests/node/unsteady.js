// A single-threaded MCP server that can be slow, busy or crash. Its one argument is its name.
//
// Files in the working directory steer it. While `NAME.start`, `NAME.list` or `NAME.call` exists, the
// server blocks at that step: for as many milliseconds as the file says, or until it is removed if it
// is empty. The server notes each step as a line of `steps`, such as "a start" or "a call edit".
const fs = require("node:fs");

const name = process.argv[2];
const sleep = (milliseconds) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, milliseconds);

function step(kind, words = [], began = performance.now()) {
  fs.appendFileSync("steps", [name, kind, ...words].join(" ") + "\n");
  const [file, parent] = [`${name}.${kind}`, process.ppid];
  const setting = fs.existsSync(file) ? fs.readFileSync(file, "utf8") : "0";
  if (setting !== "") sleep(began + Number(setting) - performance.now());
  else while (fs.existsSync(file) && process.ppid === parent) sleep(5);
}

const properties = { crash: { type: "boolean" }, dryRun: { type: "boolean" } };
const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name, version: "1" },
  }),
  "tools/list": () => {
    step("list");
    // There are more tools than `search_tools` gives on one page.
    const names = ["edit", "read", ...Array.from({ length: 100 }, (_, number) => `tool_${number}`)];
    return { tools: names.map((name) => ({ name, inputSchema: { type: "object", properties } })) };
  },
  "tools/call": ({ name, arguments: given }) => {
    if (given?.crash) process.exit(1);
    step("call", [name]);
    return { content: [{ type: "text", text: "done" }] };
  },
};

// The start is counted from the process's own, so that Node's loading time does not add noise.
step("start", [], 0);
require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params) ?? {} }));
  }
});
