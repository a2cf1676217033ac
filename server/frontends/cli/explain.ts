// `explain`: what limits a program, what to change, and what that would gain.

import type { Answer, Explanation } from "../../api/explain";
import type { View } from "../../api/profile";
import { REMARKS_BY_CAUSE } from "../../api/remarks";
import type { Problem } from "../../base/problem";
import type { Session } from "../../engine/session";
import { explanationSections } from "../../report/explain/sections";
import { explainJson } from "../../report/json/explain";
import { command, option } from "./command";
import { printJson, printPage, printProblems, withProgress } from "./console";
import { openSession, RECORDING_OPTIONS, RULE_OPTIONS, viewOf } from "./options";
import { onlyFile, trimmed } from "./parsers";
import { fetchRemarks, REMARKS_OPTION } from "./remarks";

export const explainCommand = command({
  summary: "Say what limits the program, what to change, and what that would gain",
  usage: ["FILE [options]"],
  options: {
    function: option(
      "-f, --function <F>",
      "Only this function, and the library routines that it calls",
      trimmed,
    ),
    ...REMARKS_OPTION,
    core: RULE_OPTIONS.core,
    ...RECORDING_OPTIONS,
  },
  async run(values, operands) {
    const session = await openSession(onlyFile(operands), values, { allowsExcerpts: true });
    const chosen = values.function === undefined ? undefined : session.findFunction(values.function);
    const view = viewOf(values);
    const explain = (): Promise<Explanation> =>
      withProgress((task) => session.explain(view, chosen?.function.id, task));
    const ofRemarks = values.remarks ? await fetchAll(session, (await explain()).answers, view) : [];
    const explanation = await explain();
    const problems = [...ofRemarks, ...(chosen?.problems ?? []), ...session.problems()];
    if (values.json) return printJson(explainJson(explanation, problems));
    printPage(explanationSections(explanation));
    printProblems(problems);
  },
});

/** Only the functions of answers that a remark could bear on are compiled again. */
async function fetchAll(session: Session, answers: Answer[], view: View): Promise<Problem[]> {
  const hosts = answers.flatMap(({ limit, function: host, source }) =>
    host && source && limit.cause in REMARKS_BY_CAUSE ? host : [],
  );
  const problems: Problem[] = [];
  for (const host of new Set(hosts)) problems.push(...(await fetchRemarks(session, host, view)));
  return problems;
}
