import { checkHost } from "../../measure/capture/doctor";
import { perfCommand } from "../../measure/capture/record";
import { renderCheckup } from "../../report/checkup";
import { type Command, parse, UsageError } from "./arguments";
import { colorsFor, printJson } from "./console";
import { HOST_HELP, HOST_OPTIONS, onHost } from "./host";

export const doctorCommand: Command = {
  summary: "Say what a host can record, and how to get the rest",
  usage: `asmheat doctor [options]

${HOST_HELP}
  --perf PATH          The perf to check
  --json               Print JSON, and nothing else, on stdout`,

  async run(args) {
    const { values, positionals } = parse(args, {
      ...HOST_OPTIONS,
      perf: { type: "string" },
      json: { type: "boolean" },
    });
    if (positionals.length > 0) throw new UsageError(`Name a host with --host ${positionals[0]}.`);
    const checkup = await onHost(values, (host, task) => {
      task.report?.(`Checking ${host.name}`);
      return checkHost(host, perfCommand(host, values.perf), task.signal);
    });
    if (values.json) printJson(checkup);
    else process.stdout.write(renderCheckup(checkup, colorsFor(process.stdout).yellow));
  },
};
