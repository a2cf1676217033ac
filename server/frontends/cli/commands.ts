// Every command of `asmheat`, by name.

import { abCommand } from "./ab";
import { callersCommand } from "./callers";
import { type Command, command, flag, option } from "./command";
import { diffCommand } from "./diff";
import { doctorCommand } from "./doctor";
import { explainCommand } from "./explain";
import { callsCommand, statCommand } from "./measuring";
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

/** Another front end, which a command can start on stdio. */
type Serve = (input: NodeJS.ReadableStream, output: NodeJS.WritableStream) => void;

/** The language server is loaded only when it is asked for. */
export function commandsWith(loadServer: () => Promise<{ serve: Serve }>): Record<string, Command> {
  const lspCommand = command({
    summary: "Run the language server on stdio",
    usage: [""],
    options: {
      stdio: flag("--stdio", "Accepted because language clients pass it"),
      // The server's library reads it by itself.
      clientProcessId: option("--clientProcessId <PID>", "End when this process does", text),
    },
    async run() {
      const { serve } = await loadServer();
      tuneForServer();
      serve(process.stdin, process.stdout);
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
    runs: runsCommand,
    diff: diffCommand,
    ab: abCommand,
    try: tryCommand,
    report: reportCommand,
    doctor: doctorCommand,
    fetch: fetchCommand,
    lsp: lspCommand,
  };
}
