// `explain`: what limits a program, what to change, and what that would gain.

import { explanationSections } from "../../report/explain/sections";
import { explainJson } from "../../report/json/explain";
import { command, option } from "./command";
import { printJson, printPage, printProblems, withProgress } from "./console";
import { openSession, RECORDING_OPTIONS, RULE_OPTIONS, viewOf } from "./options";
import { onlyFile, trimmed } from "./parsers";

export const explainCommand = command({
  summary: "Say what limits the program, what to change, and what that would gain",
  usage: ["FILE [options]"],
  options: {
    function: option(
      "-f, --function <F>",
      "Only this function, and the library routines that it calls",
      trimmed,
    ),
    core: RULE_OPTIONS.core,
    ...RECORDING_OPTIONS,
  },
  async run(values, operands) {
    const session = await openSession(onlyFile(operands), values);
    const chosen = values.function === undefined ? undefined : session.findFunction(values.function);
    const explanation = await withProgress((task) =>
      session.explain(viewOf(values), chosen?.function.id, task),
    );
    const problems = [...(chosen?.problems ?? []), ...session.problems()];
    if (values.json) return printJson(explainJson(explanation, problems));
    printPage(explanationSections(explanation));
    printProblems(problems);
  },
});
