// An MCP server whose tools take anything, and append their names to the file it is given.
const fs = require("node:fs");
const tools = ["one", "two", "get-three", "keys"].map((name) => ({ name, inputSchema: { type: "object" } }));

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "recorder", version: "1" },
  }),
  "tools/list": () => ({ tools }),
  "tools/call": ({ name }) => {
    fs.appendFileSync(process.argv[2], `${name}\n`);
    return { content: [{ type: "text", text: "done" }] };
  },
};

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params) ?? {} }));
  }
});
