// `ab`: two commands timed in pairs, and a gate for CI.

import path from "node:path";
import { type Ab, type AbChoices, DEFAULT_AB_SECONDS, DEFAULT_FLOOR_PERCENT } from "../../api/ab";
import { abGateText, abNotes, abSections } from "../../report/ab";
import { command, flag, option, UsageError, type Values } from "./command";
import { printJson, printPage, printProblems } from "./console";
import { enforce, GATE_HELP } from "./gate";
import { HOST_OPTIONS, withMeasurer } from "./host";
import { JSON_OPTION } from "./options";
import { byName, oneOf, percent, seconds } from "./parsers";
import { WORKLOAD_OPTIONS } from "./workload";

export const PAIR_OPTIONS = {
  floor: option("--floor <PERCENT>", "A smaller change counts as none", percent, DEFAULT_FLOOR_PERCENT),
  maxTime: option(
    "--max-time <SECONDS>",
    "Begin no more pairs than fit in this time, after the first six",
    seconds,
    DEFAULT_AB_SECONDS,
  ),
  clock: option(
    "--clock <wall|cpu>",
    "Judge by this time (default: the steadiest that is fair to both)",
    oneOf(["wall", "cpu"]),
  ),
  ignoreOutput: flag("--ignore-output", "Give a verdict even if the two print different results"),
};

export const abCommand = command({
  summary: "Time two commands in pairs, and say whether the second is faster",
  usage: ["CMD_A CMD_B [options]"],
  notes: `Each command is one argument, which /bin/sh reads: asmheat ab 'old/bench 1000' 'new/bench 1000'`,
  options: {
    threshold: option(
      "--threshold <PERCENT>",
      `Pass only if B is shown to be at most this much slower. ${GATE_HELP}`,
      percent,
    ),
    ...PAIR_OPTIONS,
    upload: flag("--upload", "Each command starts with a program on this machine: copy it to the host"),
    cwd: WORKLOAD_OPTIONS.cwd,
    stdin: WORKLOAD_OPTIONS.stdin,
    env: WORKLOAD_OPTIONS.env,
    host: HOST_OPTIONS.host,
    sshConfig: HOST_OPTIONS.sshConfig,
    ...JSON_OPTION,
  },
  async run(values, operands) {
    const { host, sshConfig, upload, cwd = "", threshold } = values;
    if (operands.length !== 2 || operands.some((line) => !line.trim()))
      throw new UsageError("Give two commands, each in quotes: first the old one, and then the new one.");
    if (upload && host === undefined) throw new UsageError("--upload needs --host.");
    const isInputHere = values.stdin !== undefined && (upload || host === undefined);
    const stdin = isInputHere ? path.resolve(values.stdin ?? "") : values.stdin;
    const options = {
      host,
      sshConfig,
      upload,
      cwd,
      stdin,
      env: byName(values.env),
      threshold,
      ...choicesOf(values),
    };
    printAb(
      await withMeasurer((measurer, task) => measurer.ab(operands[0], operands[1], options, task)),
      values,
    );
  },
});

export function choicesOf({ floor, maxTime, clock, ignoreOutput }: Values<typeof PAIR_OPTIONS>): AbChoices {
  return { floor, clock, maxSeconds: maxTime, ignoresOutput: ignoreOutput };
}

function printAb(result: Ab, { json }: Values<typeof JSON_OPTION>): void {
  if (json) printJson(result);
  else {
    printPage(abSections(result));
    printProblems(abNotes(result));
  }
  if (result.gate) enforce(result.gate.outcome, abGateText(result));
}
