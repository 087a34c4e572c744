// Written by `slop-mcp-guard install`, which replaces all but the options in `command`.
import { spawnSync } from "node:child_process";
import { homedir } from "node:os";

const command = COMMAND;

export const SlopMcpGuard = async ({ directory }) => {
  const [program, ...words] = command;
  const runHook = (payload) =>
    spawnSync(program.replace(/^~/, homedir), words, {
      input: JSON.stringify({ cwd: directory, ...payload }),
      encoding: "utf8",
      timeout: 10_000,
    });
  const forget = (source) => runHook({ hook_event_name: "SessionStart", source });
  return {
    "tool.execute.before": async ({ tool }, { args }) => {
      if (tool !== "bash") return;
      const answer = runHook({ hook_event_name: "PreToolUse", tool_name: "Bash", tool_input: args });
      // Only a denial stops the command. A guard that is missing or fails does not.
      if (answer.status === 2) throw new Error(answer.stderr);
    },
    event: async ({ event }) => {
      if (event.type === "session.compacted") forget("compact");
      if (event.type === "session.created" && !event.properties.info?.parentID) forget("clear");
    },
  };
};
