import { DEFAULT_TRACE_MEBIBYTES } from "../../api/constants";
import { measureCalls } from "../../measure/capture/calls";
import { callsSections } from "../../report/calls";
import { type Command, oneOf, parse, PROGRAM_OPTIONS, UsageError, wholeNumber } from "./arguments";
import { measureAndPrint, MEASURING_HELP, MEASURING_OPTIONS } from "./measuring";

const CALLS_OPTIONS = {
  ...MEASURING_OPTIONS,
  binaries: PROGRAM_OPTIONS.binaries,
  function: { type: "string", short: "f" },
  object: { type: "string" },
  clock: { type: "string", default: "auto" },
  "max-size": { type: "string" },
} as const;

export const callsCommand: Command = {
  summary: "Measure each call of one function, with uprobes",
  usage: `asmheat calls --function F [options] -- COMMAND [ARGUMENT…]
       asmheat calls --function F [options] --pid N

  -f, --function F     The function, in the program or a library that it links
  --object FILE        The binary on the host that holds it, for a plugin or a program behind a script
  --clock CLOCK        auto (cycles where there is a PMU), cycles or time
  --duration SECONDS   Stop after this long. Ctrl-C also stops, and keeps the calls so far
  --max-size MIB       Stop when the trace is this large (default: ${DEFAULT_TRACE_MEBIBYTES})
  --binaries DIR       Search this folder for debug files, by build id (repeatable)
${MEASURING_HELP}
  --json               Print JSON, and nothing else, on stdout`,

  async run(args) {
    const { values, positionals } = parse(args, CALLS_OPTIONS);
    const name = values.function?.trim();
    if (!name) throw new UsageError("Name the function with --function.");
    const choices = {
      query: { name },
      object: values.object,
      clock: oneOf("--clock", values.clock, ["auto", "cycles", "time"]),
      maxMebibytes: wholeNumber("--max-size", values["max-size"]),
      binaryPaths: values.binaries,
    };
    await measureAndPrint(
      { values, positionals },
      {
        kind: "calls",
        function: name,
        measure: (host, options, task) => measureCalls(host, { ...options, ...choices }, task),
        sections: callsSections,
      },
    );
  },
};
