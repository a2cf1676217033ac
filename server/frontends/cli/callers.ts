// `callers`: who calls a function, whom it calls, and what each of those calls costs.

import { chooseOnStacks, requireCallGraph } from "../../profile/stacks/choice";
import { callersJson, callersPage, callersReport } from "../../report/callers";
import { type Command, onlyFile, parse, VIEW_HELP, VIEW_OPTIONS, wholeNumber } from "./arguments";
import { printJson, printPage, printProblems } from "./console";
import { chosenEvent, FUNCTION_OPTION, open, THREAD_HELP, THREAD_OPTIONS } from "./view";

const DEFAULT_LIMIT = 15;

export const callersCommand: Command = {
  summary: "Show a function's callers and callees, with self and total cost",
  usage: `asmheat callers FILE [options]

  -f, --function F     A mangled, demangled or short name, or an address (default: the hottest)
  --limit N            How many callers, and callees, to list (default: ${DEFAULT_LIMIT}; JSON has all)
${THREAD_HELP}
${VIEW_HELP}`,

  async run(args) {
    const { values, positionals } = parse(args, {
      ...VIEW_OPTIONS,
      ...THREAD_OPTIONS,
      ...FUNCTION_OPTION,
      limit: { type: "string" },
    });
    const limit = wholeNumber("--limit", values.limit) ?? DEFAULT_LIMIT;
    const profile = await open(onlyFile(positionals), values);
    const event = chosenEvent(profile, values);
    const graph = requireCallGraph(profile, event);
    const report = await callersReport(graph, chooseOnStacks(graph, values.function?.trim(), event), event);
    if (values.json) return printJson(callersJson(report));
    const { sections, title } = callersPage(report, limit);
    printPage(sections, title);
    printProblems([...report.problems, ...profile.problems]);
  },
};
