import { DEFAULT_RUNS, DEFAULT_WARM_UPS } from "../../api/constants";
import { countEvents } from "../../measure/capture/count";
import { statSections } from "../../report/counters";
import { type Command, parse, wholeNumber } from "./arguments";
import { measureAndPrint, MEASURING_HELP, MEASURING_OPTIONS } from "./measuring";

const STAT_OPTIONS = {
  ...MEASURING_OPTIONS,
  event: { type: "string", short: "e", multiple: true },
  ratio: { type: "string", multiple: true },
  topdown: { type: "boolean" },
  runs: { type: "string", short: "r" },
  warmup: { type: "string" },
  counters: { type: "string" },
} as const;

export const statCommand: Command = {
  summary: "Count events over repeated runs, with ratios and top-down",
  usage: `asmheat stat [options] -- COMMAND [ARGUMENT…]
       asmheat stat [options] --pid N

  -e, --event EVENTS   perf's names, Arm's or raw codes, joined by commas (default: a general set)
  --ratio PART,WHOLE   Also give one event as a percentage of another (repeatable)
  --topdown            Add top-down to the events of -e. The default set has it
  -r, --runs N         How often to count each event (default: ${DEFAULT_RUNS})
  --warmup N           Runs to make first, and not count (default: ${DEFAULT_WARM_UPS})
  --counters N         Count at most N hardware events at once, beside cycles
  --duration SECONDS   End each run after this long (default with --pid: 1)
${MEASURING_HELP}
  --json               Print JSON, and nothing else, on stdout`,

  async run(args) {
    const { values, positionals } = parse(args, STAT_OPTIONS);
    const choices = {
      events: values.event,
      ratios: values.ratio,
      topDown: values.topdown,
      runs: wholeNumber("--runs", values.runs),
      warmUps: values.warmup === "0" ? 0 : wholeNumber("--warmup", values.warmup),
      counters: wholeNumber("--counters", values.counters),
    };
    await measureAndPrint(
      { values, positionals },
      {
        kind: "counters",
        measure: (host, options, task) => countEvents(host, { ...options, ...choices }, task),
        sections: statSections,
      },
    );
  },
};
