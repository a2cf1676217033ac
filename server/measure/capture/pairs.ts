// Runs two programs in pairs, here or on a host, until their times show whether one is faster.
// One script on the host runs them all, and waits at each look to hear whether it should go on.

import { randomInt } from "node:crypto";
import { type Ab, type AbChoices, DEFAULT_AB_SECONDS, LOOKS } from "../../api/ab";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { printable, splitLines, truncate } from "../../base/text";
import { areHarnessArguments } from "../../profile/harness";
import { Experiment, type Side } from "../ab/experiment";
import { STOPWATCH_ARGUMENTS, stopwatchFor, timingOf } from "../ab/stopwatch";
import { checkUpload } from "./checks";
import {
  type Contender,
  copiesOf,
  localProgramOf,
  namesOf,
  setupScript,
  timedScript,
  wordsIn,
} from "./contenders";
import { gatherFacts } from "./facts";
import type { Host } from "./host/host";
import { commandLine, printBytes, quote } from "./host/shell";
import { supervise } from "./host/supervise";
import { EXEC, JOB_FOLDER } from "./host/supervisor";
import { upload } from "./host/transfer";
import { signalOfStatus } from "./signals";
import { checked, refuse } from "./workloadJob";

type Contenders = Record<Side, Contender>;

const ACTION = "time the programs";
const SIDES = ["a", "b"] as const;
/** Beyond this much, outputs are compared by their checksums. */
const MAX_OUTPUT_BYTES = 2 ** 16;
const MAX_ERROR_BYTES = 2 ** 10;
const MAX_SAID_LENGTH = 300;
/** The size of the environment moves the stack, which can sway a program's speed. It varies over a page between pairs. */
const MAX_PADDING = 4096;

/** Throws a `UserError` if a side fails. The task's signal ends it early, with the result so far if there is one. */
export async function runPairs(
  host: Host,
  contenders: Contenders,
  choices: AbChoices,
  task: Task,
): Promise<Ab> {
  const facts = await gatherFacts(host, "perf", task.signal);
  const stopwatch = stopwatchFor(facts.architecture);
  if (!stopwatch)
    throw new UserError(
      `Timing in pairs needs Linux on x86-64 or AArch64, and ${host.name} is ${facts.architecture}.`,
    );
  for (const program of Object.values(contenders).flatMap((each) => localProgramOf(each) ?? []))
    checkUpload(program, facts);
  const log = new PairLog(host, contenders, choices, task);
  const prepare = async (folder: string): Promise<void> => {
    await host.ask(`cd ${quote(folder)} && mkdir a b && mkfifo next`, task.signal);
    for (const side of SIDES)
      for (const { from, name } of copiesOf(contenders[side]))
        await upload(host, from, `${folder}/${side}/${name}`, task);
  };
  const job = { script: pairsScript(contenders, stopwatch), prepare, onReport: log.hear, onOutput: log.take };
  const { errors } = await checked(host, supervise(host, { ...job, stop: task.signal }), ACTION);
  return log.result(errors);
}

function pairsScript(contenders: Contenders, stopwatch: Buffer): string {
  const [watch, reading, output, errors] = ["stopwatch", "reading", "output", "errors"].map(
    (name) => `${JOB_FOLDER}/${name}`,
  );
  const noExec = refuse(
    "No program can run from its temporary folder, which is mounted noexec. Set TMPDIR to another one.",
  );
  const sides = SIDES.map(
    (side) => `asmheat_${side}() (
${setupScript(contenders[side], side)}
${EXEC} ${watch} ${commandLine([...STOPWATCH_ARGUMENTS, timedScript(contenders[side], side)])} 3>${reading} 4>&- 5>&- >${output} 2>${errors}
)`,
  );
  return `${printBytes(stopwatch)} > ${watch} && chmod +x ${watch} && [ -x ${watch} ] || ${noExec}
export asmheat_folder
${sides.join("\n")}
asmheat_run() {
  asmheat_$1 || exit
  report reading "$1 $(od -An -v -tx1 ${reading} | tr -d ' \\n')"
  [ -s ${output} ] && asmheat_printed=${output} || asmheat_printed=${errors}
  head -c ${MAX_OUTPUT_BYTES} "$asmheat_printed"
  report output "$(cksum < "$asmheat_printed")"
  asmheat_status=$(od -An -j32 -N4 -tu4 ${reading})
  [ $asmheat_status = 0 ] || { tail -c ${MAX_ERROR_BYTES} ${errors}; exit; }
}
asmheat_pairs() {
  for asmheat_pair; do
    export ASMHEAT_PADDING="$(printf "%\${asmheat_pair#??}s" '')"
    case $asmheat_pair in ab*) asmheat_run a; asmheat_run b ;; *) asmheat_run b; asmheat_run a ;; esac
  done
}
asmheat_run a; asmheat_run b
exec 6<> ${JOB_FOLDER}/next
while report look && read -r asmheat_round <&6 && [ "$asmheat_round" ]; do asmheat_pairs $asmheat_round 6<&-; done`;
}

/** Each is an order and a padding. Of every two pairs, one at random starts with A, so that neither side is first more often. */
function roundOf(pairs: number): string[] {
  return Array.from({ length: pairs / 2 })
    .flatMap(() => (randomInt(2) ? ["ab", "ba"] : ["ba", "ab"]))
    .map((order) => `${order}${randomInt(1, MAX_PADDING)}`);
}

/** Follows the script, and answers it at each look. */
class PairLog {
  private readonly experiment: Experiment;
  private readonly startedMs = performance.now();
  private folder = "";
  private printed = "";
  private run?: { side: Side; timing: ReturnType<typeof timingOf> };
  private runCount = 0;
  private judged?: Ab;

  constructor(
    private readonly host: Host,
    private readonly contenders: Contenders,
    private readonly choices: AbChoices,
    private readonly task: Task,
  ) {
    const both = Object.values(contenders);
    this.experiment = new Experiment(
      choices,
      namesOf(both),
      both.some((each) => areHarnessArguments(wordsIn(each))),
    );
  }

  readonly take = (text: string, stream: string): void => {
    if (stream === "stdout") this.printed += text;
  };

  readonly hear = (name: string, value: string): void => {
    // A run that ends after Stop may have been cut short.
    if (this.task.signal?.aborted) return;
    const [first, second = ""] = value.split(" ");
    if (name === "folder") this.folder = value;
    if (name === "reading") this.run = { side: first as Side, timing: timingOf(Buffer.from(second, "hex")) };
    if (name === "output") this.endRun(value, Number(second) <= MAX_OUTPUT_BYTES);
    if (name === "look") this.answer(this.nextRound());
  };

  /** `errors` are the script's own. */
  result(errors: string): Ab {
    const { run, judged, task } = this;
    if (run && run.timing?.status !== 0) throw this.failure(run.side, run.timing?.status);
    if (judged) return judged;
    task.signal?.throwIfAborted();
    throw new UserError(
      `Cannot ${ACTION} on ${this.host.name}: ${errors.trim() || "its shell ended early"}.`,
    );
  }

  private endRun(checksum: string, isWhole: boolean): void {
    const { run, experiment } = this;
    if (run?.timing?.status !== 0) return;
    const output = { checksum, text: this.printed, isWhole, seconds: run.timing.wall };
    this.printed = "";
    experiment.add(run.side, output, ++this.runCount > SIDES.length ? run.timing : undefined);
    this.task.report?.(`Pair ${experiment.pairs + 1}`);
  }

  /** Empty if the answer is known, or another round would take too long. */
  private nextRound(): string[] {
    const { pairs } = this.experiment;
    if (pairs === 0) return roundOf(LOOKS[0]);
    const { result, isKnown } = this.experiment.judge();
    this.judged = result;
    const next = LOOKS.find((look) => look > pairs);
    const secondsEach = (performance.now() - this.startedMs) / 1000 / (pairs + 1);
    const fits =
      next !== undefined && (next + 1) * secondsEach <= (this.choices.maxSeconds ?? DEFAULT_AB_SECONDS);
    return fits && !isKnown ? roundOf(next - pairs) : [];
  }

  /** The job itself reports a link that is lost. Opening the pipe for reading too never waits for a reader. */
  private answer(round: string[]): void {
    this.host.ask(`echo ${round.join(" ")} 1<> ${quote(`${this.folder}/next`)}`).catch(() => undefined);
  }

  private failure(side: Side, status: number | undefined): UserError {
    const signal = signalOfStatus(status ?? 0);
    const how =
      status === undefined
        ? "could not be started"
        : signal
          ? `was killed by ${signal.name}`
          : `failed with exit status ${status}`;
    const last = splitLines(this.printed.trim()).at(-1);
    const said = last ? ` It last printed: ${printable(truncate(last, MAX_SAID_LENGTH))}` : "";
    return new UserError(`${this.contenders[side].label} ${how}, so there is no verdict.${said}`);
  }
}
