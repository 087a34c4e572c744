// Runs the command that it is given, a server of an older MCP, and presents it as one of 2026-07-28.
// slop-mcp speaks that version itself once it is built with a newer Go SDK.
const { spawn } = require("node:child_process");
const { createInterface } = require("node:readline");

const server = spawn(process.argv[2], process.argv.slice(3), { stdio: ["pipe", "pipe", "inherit"] });
const write = (stream, message) => stream.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);
const complete = (id, result) => write(process.stdout, { id, result: { ...result, resultType: "complete" } });

function serveHost({ capabilities, serverInfo }) {
  write(server.stdin, { method: "notifications/initialized" });
  const input = createInterface({ input: process.stdin }).on("close", () => server.stdin.end());
  input.on("line", (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id !== undefined && !params?._meta?.["io.modelcontextprotocol/protocolVersion"]) {
      write(process.stdout, { id, error: { code: -32602, message: "_meta names no version" } });
    } else if (method === "server/discover") {
      const _meta = { "io.modelcontextprotocol/serverInfo": serverInfo };
      complete(id, { supportedVersions: ["2026-07-28"], capabilities, _meta, ttlMs: 0, cacheScope: "private" });
    } else {
      write(server.stdin, { id, method, params });
    }
  });
}

const clientInfo = { name: "stateless", version: "1" };
write(server.stdin, { id: "start", method: "initialize", params: { protocolVersion: "2025-11-25", capabilities: {}, clientInfo } });
createInterface({ input: server.stdout }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.id === "start") serveHost(message.result);
  else if (message.result) complete(message.id, message.result);
  else write(process.stdout, message);
});
