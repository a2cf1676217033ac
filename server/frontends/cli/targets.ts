// `targets`: what the project in the current folder can run.

import path from "node:path";
import type { TargetsJson } from "../../api/json/targets";
import { UserError } from "../../base/errors";
import { listTargets, noTargets } from "../../engine/targets";
import { command, UsageError } from "./command";
import { printJson, printPage, printProblems, stoppably } from "./console";
import { JSON_OPTION } from "./options";

export const targetsCommand = command({
  summary: "List the programs, tests and benchmarks of a Cargo, Go, CMake, .NET or Java project",
  usage: ["[options]"],
  notes: 'Run it in the project. "asmheat record --target NAME" then builds and records one.',
  options: JSON_OPTION,
  async run({ json }, operands) {
    if (operands.length > 0) throw new UsageError("Run it in the project's folder, with no operands.");
    const listed = await stoppably((task) => listTargets(process.cwd(), undefined, task));
    const [targets, { problems }] = [listed.targets.map(({ target }) => target), listed];
    if (targets.length === 0)
      throw problems.length > 0 ? new UserError(problems[0].message) : noTargets(process.cwd());
    if (json) return printJson({ targets, problems } satisfies TargetsJson);
    const rows = targets.map(({ name, kind, source }) => [
      name,
      kind,
      source ? `${path.relative("", source.file)}:${source.line}` : "",
    ]);
    const columns = [{ title: "Target" }, { title: "Kind" }, { title: "Source" }];
    printPage([{ title: "", blocks: [{ kind: "table", columns, rows }] }]);
    printProblems(problems);
  },
});
