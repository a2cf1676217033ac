// `callers`: who calls a function, whom it calls, and what each of those calls costs.

import { callersPage } from "../../report/callers";
import { callersJson } from "../../report/json/profile";
import { command, option } from "./command";
import { printJson, printPage, printProblems } from "./console";
import { EVENT_OPTION, FUNCTION_OPTION, openSession, RECORDING_OPTIONS } from "./options";
import { onlyFile, wholeNumber } from "./parsers";

export const callersCommand = command({
  summary: "Show a function's callers and callees, with self and total cost",
  usage: ["FILE [options]"],
  options: {
    ...FUNCTION_OPTION,
    limit: option("--limit <N>", "How many callers, and callees, to list. JSON has all", wholeNumber, 15),
    ...EVENT_OPTION,
    ...RECORDING_OPTIONS,
  },
  async run(values, operands) {
    const session = await openSession(onlyFile(operands), values);
    const chosen = session.findOnStacks(values.function, values);
    const report = await session.callers(chosen.function.id, values);
    const problems = [...chosen.problems, ...report.stacks.problems, ...session.problems()];
    if (values.json) return printJson(callersJson(report, problems));
    const { sections, title } = callersPage(report, values.limit);
    printPage(sections, title);
    printProblems(problems);
  },
});
