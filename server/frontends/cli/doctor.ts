// `doctor`: what a host can record.

import { renderCheckup } from "../../report/checkup";
import { command, option, UsageError } from "./command";
import { colorsFor, printJson } from "./console";
import { HOST_OPTIONS, withMeasurer } from "./host";
import { JSON_OPTION } from "./options";
import { text } from "./parsers";

export const doctorCommand = command({
  summary: "Say what a host can record, and how to get the rest",
  usage: ["[options]"],
  options: { ...HOST_OPTIONS, perfPath: option("--perf <PATH>", "The perf to check", text), ...JSON_OPTION },
  async run(values, operands) {
    if (operands.length > 0) throw new UsageError(`Name a host with --host ${operands[0]}.`);
    const checkup = await withMeasurer((measurer, task) => measurer.checkHost(values, task));
    if (values.json) printJson(checkup);
    else process.stdout.write(renderCheckup(checkup, colorsFor(process.stdout).yellow));
  },
});
