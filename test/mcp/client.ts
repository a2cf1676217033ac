// The official client, connected to `asmheat mcp` as an agent's host would connect it.

import assert from "node:assert/strict";
import { Client } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";
import { CLI } from "../support/tools";

const MAX_REPLY_BYTES = 24_000;

export async function connect(project: string, env = {}, options = {}) {
  const client = new Client({ name: "test", version: "1" }, options);
  const args = [CLI, "mcp", "--project", project];
  const transport = new StdioClientTransport({
    command: process.execPath,
    args,
    env: { ...process.env, ...env },
  });
  await client.connect(transport);
  const attempt = async (name: string, args = {}, options = {}) => {
    const result = await client.callTool({ name, arguments: args }, { timeout: 200_000, ...options });
    assert.ok(Buffer.byteLength(JSON.stringify(result)) < MAX_REPLY_BYTES);
    return { isError: result.isError === true, text: result.content[0].text };
  };
  const call = async (name: string, args = {}, options = {}) => {
    const { isError, text } = await attempt(name, args, options);
    assert.ok(!isError, text);
    return JSON.parse(text);
  };
  return { client, attempt, call, pid: transport.pid };
}
