// Every command of `asmheat`, by name.

import fs from "node:fs";
import path from "node:path";
import { abCommand } from "./ab";
import { callersCommand } from "./callers";
import { type Command, command, flag, option, UsageError } from "./command";
import { diffCommand } from "./diff";
import { doctorCommand } from "./doctor";
import { explainCommand } from "./explain";
import { HOST_OPTIONS } from "./host";
import { caliperCommand, callsCommand, statCommand } from "./measuring";
import { fieldsCommand, sharingCommand, tiersCommand } from "./memory";
import { text } from "./parsers";
import { fetchCommand, recordCommand } from "./record";
import { reportCommand } from "./report";
import { runsCommand } from "./runs";
import { targetsCommand } from "./targets";
import { timelineCommand } from "./timeline";
import { tuneForServer } from "./tuning";
import { tryCommand } from "./verdict";
import { analyzeCommand, annotateCommand, topCommand } from "./view";

/** The other front ends, which a command can start on stdio. Each is loaded only when it is asked for. */
interface Servers {
  lsp(): Promise<{ serve: (input: NodeJS.ReadableStream, output: NodeJS.WritableStream) => void }>;
  mcp(): Promise<{ serve: (sshConfig: string | undefined) => Promise<void> }>;
}

export function commandsWith(servers: Servers): Record<string, Command> {
  const lspCommand = command({
    summary: "Run the language server on stdio",
    usage: [""],
    options: {
      stdio: flag("--stdio", "Accepted because language clients pass it"),
      // The server's library reads it by itself.
      clientProcessId: option("--clientProcessId <PID>", "End when this process does", text),
    },
    async run() {
      const { serve } = await servers.lsp();
      tuneForServer();
      serve(process.stdin, process.stdout);
    },
  });
  const mcpCommand = command({
    summary: "Serve tools for a coding agent on stdio, by the Model Context Protocol",
    usage: ["[options]"],
    options: {
      project: option("--project <DIR>", "The project's folder (default: the current one)", text),
      sshConfig: HOST_OPTIONS.sshConfig,
    },
    async run({ project, sshConfig }, operands) {
      if (operands.length > 0) throw new UsageError("Name the project's folder with --project.");
      const config = sshConfig && path.resolve(sshConfig);
      if (project !== undefined) process.chdir(fs.realpathSync(project));
      tuneForServer();
      await (await servers.mcp()).serve(config);
    },
  });
  return {
    record: recordCommand,
    targets: targetsCommand,
    explain: explainCommand,
    top: topCommand,
    annotate: annotateCommand,
    analyze: analyzeCommand,
    callers: callersCommand,
    timeline: timelineCommand,
    fields: fieldsCommand,
    sharing: sharingCommand,
    tiers: tiersCommand,
    stat: statCommand,
    calls: callsCommand,
    caliper: caliperCommand,
    runs: runsCommand,
    diff: diffCommand,
    ab: abCommand,
    try: tryCommand,
    report: reportCommand,
    doctor: doctorCommand,
    fetch: fetchCommand,
    mcp: mcpCommand,
    lsp: lspCommand,
  };
}
