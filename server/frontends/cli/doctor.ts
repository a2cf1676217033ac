// `doctor`: what a host can record, and how right we are about it.

import type { HostChoice } from "../../api/measuring";
import { printable } from "../../base/text";
import { SHAREABLE, writeWhole } from "../../base/wholeFile";
import { renderCheckup } from "../../report/checkup";
import { selfTestSection } from "../../report/selfTest";
import { command, flag, option, UsageError } from "./command";
import { colorsFor, printJson, printPage } from "./console";
import { HOST_OPTIONS, withMeasurer } from "./host";
import { JSON_OPTION } from "./options";
import { text } from "./parsers";

const SCORES_FILE = "asmheat-self-test.json";

export const doctorCommand = command({
  summary: "Say what a host can record, and how to get the rest",
  usage: ["[options]"],
  options: {
    selfTest: flag(
      "--self-test",
      "Record a few loops with known causes, and score what asmheat says of them",
    ),
    output: option(
      "-o, --output <FILE>",
      `Where the self-test writes its scores (default: ${SCORES_FILE})`,
      text,
    ),
    ...HOST_OPTIONS,
    perfPath: option("--perf <PATH>", "The perf to check", text),
    ...JSON_OPTION,
  },
  async run(values, operands) {
    if (operands.length > 0) throw new UsageError(`Name a host with --host ${operands[0]}.`);
    if (values.selfTest) return runSelfTest(values);
    if (values.output !== undefined) throw new UsageError("--output needs --self-test.");
    const checkup = await withMeasurer((measurer, task) => measurer.checkHost(values, task));
    if (values.json) printJson(checkup);
    else process.stdout.write(renderCheckup(checkup, colorsFor(process.stdout).yellow));
  },
});

async function runSelfTest(
  values: HostChoice & { perfPath?: string; output?: string; json: boolean },
): Promise<void> {
  const { output = SCORES_FILE, json } = values;
  const result = await withMeasurer((measurer, task) => measurer.selfTest(values, task));
  if (json) printJson(result);
  else printPage([selfTestSection(result)]);
  writeWhole(output, `${JSON.stringify(result, undefined, 2)}\n`, SHAREABLE);
  console.error(`Wrote ${printable(output)}, which holds nothing private. Attach it to a bug report.`);
}
