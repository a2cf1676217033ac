// The Model Context Protocol on stdio. This is a bundle of its own, since its library is large.

import { McpServer, type ServerContext } from "@modelcontextprotocol/server";
import { serveStdio } from "@modelcontextprotocol/server/stdio";
import { toStandardJsonSchema } from "@valibot/to-json-schema";
import { version } from "../../../package.json";
import type { Task } from "../../base/task";
import type { Tool } from "./tool";

export interface ServedTool extends Omit<Tool, "run"> {
  call(args: unknown, task: Task): Promise<{ text: string; isError?: boolean }>;
}

const PROGRESS_INTERVAL_MS = 500;

export function serveTools(tools: Record<string, ServedTool>, instructions: string): void {
  serveStdio(() => {
    const server = new McpServer({ name: "asmheat", version }, { instructions });
    for (const [name, tool] of Object.entries(tools)) {
      const { title, description, input, runsPrograms } = tool;
      const annotations = {
        readOnlyHint: !runsPrograms,
        destructiveHint: runsPrograms,
        idempotentHint: !runsPrograms,
        openWorldHint: runsPrograms,
      };
      server.registerTool(
        name,
        { title, description, annotations, inputSchema: toStandardJsonSchema(input) },
        async (args, context) => {
          const { text, isError } = await withProgress(context, title, (task) => tool.call(args, task));
          return { content: [{ type: "text", text }], isError };
        },
      );
    }
    return server;
  });
}

/** Progress is sent by the clock, even while a program runs in silence, since clients give up on a quiet request. */
async function withProgress<T>(
  { mcpReq: request }: ServerContext,
  message: string,
  work: (task: Task) => Promise<T>,
): Promise<T> {
  const progressToken = request._meta?.progressToken;
  let progress = 0;
  const timer = setInterval(() => {
    if (progressToken === undefined || request.signal.aborted) return;
    const params = { progressToken, progress: ++progress, message };
    request.notify({ method: "notifications/progress", params }).catch(() => undefined);
  }, PROGRESS_INTERVAL_MS);
  const report: Task["report"] = (text, fraction) => {
    message = fraction === undefined ? text : `${text}: ${Math.floor(fraction * 100)}%`;
  };
  return work({ signal: request.signal, report }).finally(() => clearInterval(timer));
}
