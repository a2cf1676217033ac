// `try`, and the verdict that `record --verdict` ends with: what a flag or an edit gained.

import { split } from "shlex";
import { fixAmong, sideEffectOf } from "../../api/buildFix";
import type { HostChoice, Launch } from "../../api/measuring";
import { DEFAULT_VIEW } from "../../api/profile";
import { UserError } from "../../base/errors";
import { printable } from "../../base/text";
import { Session } from "../../engine/session";
import { abNotes, abSections } from "../../report/ab";
import { changeLine, NO_VERDICT, triedLine } from "../../report/verdict";
import { choicesOf, PAIR_OPTIONS } from "./ab";
import { command, option, type Parse, UsageError } from "./command";
import { printJson, printPage, printProblems, withProgress } from "./console";
import { HOST_OPTIONS, withMeasurer } from "./host";
import { JSON_OPTION, SEARCH_OPTIONS, searchPaths } from "./options";
import { WORKLOAD_OPTIONS, workloadOf } from "./workload";

const shellWords: Parse<string[]> = (given, flag) => {
  try {
    if (given.trim()) return split(given);
  } catch {
    // The message below covers it.
  }
  throw new UsageError(`${flag} takes flags as a shell would read them, such as ${flag}='-O3 -mcpu=native'.`);
};

const { target, upload, cwd, stdin, env } = WORKLOAD_OPTIONS;

export const tryCommand = command({
  summary: "Build a copy with the flags that an answer suggests, and measure what they gain",
  usage: ["FILE [options] -- COMMAND [ARGUMENT…]", "FILE [options] --target NAME"],
  notes:
    "FILE is a recording of that command or target. Run it in the project, whose files and outputs are left as they are.",
  options: {
    flags: option(
      "--flags <FLAGS>",
      "Try these in place of the answer's. For Go, they are settings such as GOAMD64=v3",
      shellWords,
    ),
    ...PAIR_OPTIONS,
    ...{ target, upload, cwd, stdin, env, host: HOST_OPTIONS.host, sshConfig: HOST_OPTIONS.sshConfig },
    ...SEARCH_OPTIONS,
    ...JSON_OPTION,
  },
  async run(values, [file, ...operands]) {
    if (!file || (operands.length === 0 && values.target === undefined))
      throw new UsageError(
        "Name the recording, and then the command that it is of after --, or its --target.",
      );
    const prepare = workloadOf(operands, {
      ...values,
      pid: undefined,
      container: undefined,
      build: undefined,
      perfPath: undefined,
    });
    const session = await withProgress((task) => Session.open({ path: file, ...searchPaths(values) }, task));
    const fix = fixAmong(await withProgress((task) => session.answers(DEFAULT_VIEW, task)), values.flags);
    if (!fix) throw new UserError("No answer's fix is a build flag. Name your own with --flags.");
    const tried = await withMeasurer(async (measurer, task, progress) => {
      const launch = (await prepare(measurer, task, progress)) as Launch;
      const trial = {
        ...choicesOf(values),
        host: values.host,
        sshConfig: values.sshConfig,
        fix,
        launch,
        folder: process.cwd(),
      };
      return measurer.tryFix(session, { ...trial, onOutput: progress.relayTo(process.stderr) }, task);
    });
    const about = { flags: fix.label, promised: fix.promised ?? null, sideEffect: sideEffectOf(fix) ?? null };
    if (values.json) return printJson({ ...tried.result, fix: about });
    printPage(abSections(tried.result, triedLine(tried)));
    printProblems(abNotes(tried.result));
  },
});

export async function printVerdict(
  session: Session,
  options: HostChoice & { launch: Launch },
  stream: NodeJS.WriteStream,
): Promise<void> {
  const { host, sshConfig, sudo, launch } = options;
  const verdict = await withMeasurer((measurer, task) =>
    measurer.verdictOf(session, { host, sshConfig, sudo, launch }, task),
  );
  const line = verdict ? changeLine(verdict, await session.answers(DEFAULT_VIEW)) : NO_VERDICT;
  stream.write(`\n${printable(line)}\n`);
}
