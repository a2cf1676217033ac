// The `asmheat` command.

import { type Command, parse } from "./arguments";
import { callersCommand } from "./callers";
import { callsCommand } from "./calls";
import { diffCommand } from "./diff";
import { dispatch } from "./dispatch";
import { doctorCommand } from "./doctor";
import { fetchCommand, recordCommand } from "./record";
import { reportCommand } from "./report";
import { runsCommand } from "./runs";
import { sharingCommand, tiersCommand } from "./sharing";
import { statCommand } from "./stat";
import { tuneForServer } from "./tuning";
import { analyzeCommand, annotateCommand, topCommand } from "./view";

const lspCommand: Command = {
  summary: "Run the language server on stdio",
  usage: "asmheat lsp",
  async run(args) {
    // Language clients pass these two; the server's library reads the second by itself.
    parse(args, { stdio: { type: "boolean" }, clientProcessId: { type: "string" } });
    const { serve } = await import("../lsp/server");
    tuneForServer();
    serve(process.stdin, process.stdout);
  },
};

void dispatch({
  record: recordCommand,
  top: topCommand,
  annotate: annotateCommand,
  analyze: analyzeCommand,
  callers: callersCommand,
  sharing: sharingCommand,
  tiers: tiersCommand,
  stat: statCommand,
  calls: callsCommand,
  runs: runsCommand,
  diff: diffCommand,
  report: reportCommand,
  doctor: doctorCommand,
  fetch: fetchCommand,
  lsp: lspCommand,
});
