// An MCP server with one tool, `edit`, whose required key is named in the file that it is given.
// It answers with the arguments that it got, and exits if the key's value is "crash".
const fs = require("node:fs");

const methods = {
  initialize: ({ protocolVersion }) => ({
    protocolVersion,
    capabilities: { tools: {} },
    serverInfo: { name: "changeable", version: "1" },
  }),
  "tools/list": () => {
    const key = fs.readFileSync(process.argv[2], "utf8");
    const inputSchema = { type: "object", properties: { [key]: { type: "string" } }, required: [key] };
    return { tools: [{ name: "edit", inputSchema }] };
  },
  "tools/call": ({ arguments: given }) => {
    if (Object.values(given).includes("crash")) process.exit(1);
    return { content: [{ type: "text", text: `ran with ${Object.keys(given)}` }] };
  },
};

require("node:readline").createInterface({ input: process.stdin }).on("line", (line) => {
  const { id, method, params } = JSON.parse(line);
  if (id !== undefined) {
    console.log(JSON.stringify({ jsonrpc: "2.0", id, result: methods[method]?.(params) ?? {} }));
  }
});
