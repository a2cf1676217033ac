// The tools that build and run the project's programs.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import * as v from "valibot";
import { type Ab, DEFAULT_AB_SECONDS } from "../../api/ab";
import { fixAmong } from "../../api/buildFix";
import { type Launch, withAdditions } from "../../api/measuring";
import { DEFAULT_VIEW } from "../../api/profile";
import { orRefusal, UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { countOf } from "../../base/text";
import { KeptRuns } from "../../engine/keptRuns";
import { Measurer } from "../../engine/measurer";
import type { Session } from "../../engine/session";
import { listTargets, noTargets } from "../../engine/targets";
import { abNotes, verdictLine } from "../../report/ab";
import { changeLine, NO_VERDICT, triedLine } from "../../report/verdict";
import { type Output, withOutput } from "./output";
import { answersReply, inProject, withSession } from "./reading";
import { described, notesOf, optional, type Reply, type Tool, tool, Words } from "./tool";

/** An agent cannot press Ctrl-C on a program that never ends. */
const DEFAULT_RUN_SECONDS = 300;

const Seconds = v.pipe(v.number(), v.gtValue(0), v.maxValue(86_400));
const SURROUNDINGS = {
  cwd: optional(Words, "The folder to run in"),
  env: optional(v.record(v.string(), v.string()), "Environment variables to add"),
  stdin: optional(Words, "A file for the standard input of each run"),
  host: optional(Words, "A host of the user's SSH config to run on, in place of this machine"),
  upload: optional(v.boolean(), "With a host: the program is on this machine, and is copied there"),
};
const LAUNCH = {
  target: optional(Words, 'A name from "targets". It is built first, optimised and with debug info'),
  command: optional(
    v.array(v.string()),
    "A program that is already built, and its arguments. With a target, only more arguments",
  ),
  ...SURROUNDINGS,
};
const MAX_SECONDS = {
  maxSeconds: optional(Seconds, `Begin no more pairs than fit in this time (default: ${DEFAULT_AB_SECONDS})`),
};

type LaunchArgs = v.InferOutput<v.ObjectSchema<typeof LAUNCH, undefined>> & { sshConfig?: string };

/** There is nobody to answer ssh's questions, so a host that would ask one is refused. */
export function runningTools(sshConfig: string | undefined): Record<string, Tool> {
  const measurer = new Measurer();
  const record = tool({
    title: "Build, run and profile a program",
    description:
      "Runs a target or a command under perf, keeps the run, and says what limits it. " +
      'After an edit, call it again with "verdict" to learn what the edit gained.',
    input: {
      ...LAUNCH,
      build: optional(Words, "A shell command that builds the program first. A target needs none"),
      duration: optional(Seconds, `Stop the program after this long (default: ${DEFAULT_RUN_SECONDS})`),
      verdict: optional(
        v.boolean(),
        "Then time this build against that of the last run of the same command, in many pairs, and check that their output is the same",
      ),
      against: optional(
        Words,
        "Give the verdict against this earlier recording, as after an edit that was not kept",
      ),
      ...MAX_SECONDS,
    },
    runsPrograms: true,
    run: (args, task) =>
      withOutput((output) => recordAndJudge(measurer, { ...args, sshConfig }, output, task)),
  });
  const ab = tool({
    title: "Time two commands against each other",
    description:
      "Runs two commands in pairs until it knows whether B is faster, and gives B's time over A's with its interval. " +
      "A B that prints a different result is never called faster.",
    input: {
      a: described(Words, "The old command, as /bin/sh reads it"),
      b: described(Words, "The new command"),
      ...SURROUNDINGS,
      ...MAX_SECONDS,
      ignoreOutput: optional(v.boolean(), "Give a verdict even if the two print different results"),
    },
    runsPrograms: true,
    async run({ a, b, ignoreOutput: ignoresOutput, ...args }, task) {
      const options = { ...args, ...surroundingsOf(args), sshConfig, ignoresOutput };
      const result = await measurer.ab(a, b, options, task);
      return abReply(verdictLine(result), result);
    },
  });
  const tryFix = tool({
    title: "Try a build flag",
    description:
      "Builds a copy of the recorded program with the flags that an answer suggests, or with yours, and times it against the program. " +
      "The project's files and outputs are left as they are.",
    input: {
      recording: described(Words, 'A run of this target or command, or "last"'),
      flags: optional(
        v.pipe(v.array(Words), v.minLength(1)),
        "Compiler flags. For Go, settings such as GOAMD64=v3",
      ),
      ...LAUNCH,
      ...MAX_SECONDS,
    },
    runsPrograms: true,
    run: (args, task) =>
      withOutput((output) =>
        withSession(args, task, async (session) => {
          const fix = fixAmong(await session.answers(DEFAULT_VIEW, task), args.flags);
          if (!fix) throw new UserError('No answer\'s fix is a build flag. Name your own in "flags".');
          const options = { ...args, sshConfig, onOutput: output.write, folder: process.cwd() };
          const launch = await launchOf(measurer, options, output, task);
          const tried = await measurer.tryFix(session, { ...options, fix, launch }, task);
          return abReply(triedLine(tried), tried.result);
        }),
      ),
  });
  return { targets, record, ab, try: tryFix };
}

const targets = tool({
  title: "List what can be profiled",
  description:
    "Lists the programs, tests and benchmarks of the Cargo, Go, CMake, .NET or Java project. It runs the project's build tool to find them.",
  input: {},
  runsPrograms: true,
  async run(_, task) {
    const { targets, problems } = await listTargets(process.cwd(), undefined, task);
    const none = problems.at(0)?.message ?? noTargets(process.cwd()).message;
    return {
      answer:
        targets.length > 0 ? `${countOf(targets.length, "target")}. Give one's name to "record".` : none,
      notes: notesOf(problems),
      targets: targets.map(({ target }) => target),
    };
  },
});

function abReply(answer: string, result: Ab): Reply {
  const { verdict, ratio, pairs, clock, time, benchmarks } = result;
  return {
    answer,
    verdict,
    ratio,
    pairs,
    clock,
    seconds: time.judged,
    benchmarks,
    notes: notesOf(abNotes(result)),
  };
}

function surroundingsOf({
  cwd = "",
  env = {},
  stdin,
  host,
  upload,
}: LaunchArgs): Omit<Launch, "program" | "args"> {
  if (upload && host === undefined) throw new UserError('"upload" needs a "host".');
  const isInputHere = stdin !== undefined && (upload || host === undefined);
  return { cwd, env, upload, stdin: isInputHere ? path.resolve(stdin) : stdin };
}

async function launchOf(measurer: Measurer, args: LaunchArgs, output: Output, task: Task): Promise<Launch> {
  const { target: name, command = [], host, upload } = args;
  if (name === undefined) {
    const [program, ...rest] = command;
    if (!program) throw new UserError('Give a "target", or a "command".');
    return { ...surroundingsOf(args), program: upload ? path.resolve(program) : program, args: rest };
  }
  const built = await measurer.buildTarget(
    { ...args, name, folder: process.cwd(), onOutput: output.write },
    task,
  );
  output.clear();
  const given = surroundingsOf({ ...args, upload: host !== undefined });
  return withAdditions(built, { ...given, program: name, args: command });
}

async function recordAndJudge(
  measurer: Measurer,
  args: LaunchArgs & {
    build?: string;
    duration?: number;
    verdict?: boolean;
    against?: string;
    maxSeconds?: number;
  },
  output: Output,
  task: Task,
): Promise<Reply> {
  const { host, sshConfig, target, build, duration = DEFAULT_RUN_SECONDS, maxSeconds } = args;
  // It is looked up first, since the new run would become "last".
  const against = args.against === undefined ? undefined : new KeptRuns().get(inProject(args.against)).id;
  const launch = { ...(await launchOf(measurer, args, output, task)), buildCommand: build };
  const options = { host, sshConfig, workload: launch, durationSeconds: duration, onOutput: output.write };
  return withRecordingFile(async (file) => {
    const session = await measurer.record(
      { ...options, output: file, labels: { target }, sourcePaths: [process.cwd()] },
      task,
    );
    try {
      task.signal?.throwIfAborted();
      const reply = await recordedReply(session, output, task);
      if (!args.verdict && against === undefined) return reply;
      const verdict = await orRefusal(() =>
        measurer.verdictOf(session, { host, sshConfig, launch, against, maxSeconds }, task),
      );
      if (!verdict || verdict instanceof UserError)
        return { ...reply, answer: `${verdict?.message ?? NO_VERDICT} ${reply.answer}` };
      const answer = changeLine(verdict, await session.answers(DEFAULT_VIEW, task));
      const timed = verdict.kind === "timed" ? abReply(answer, verdict.result) : { answer };
      return { ...timed, ...reply, answer, notes: [timed.notes ?? [], reply.notes].flat() };
    } finally {
      session.close();
    }
  });
}

async function recordedReply(session: Session, output: Output, task: Task): Promise<Reply> {
  const { profile, answers } = await session.explain(DEFAULT_VIEW, undefined, task);
  const { answer, ...rest } = answersReply(profile, answers, session.problems());
  const { run, origin } = session.identity();
  return { answer, recording: run?.id ?? origin.path, ...rest, output: output.lines() };
}

/** The run has its own copy, so nothing is written into the project. The file stays only if the run could not be kept. */
async function withRecordingFile(work: (file: string) => Promise<Reply>): Promise<Reply> {
  const file = path.join(await fs.promises.mkdtemp(path.join(os.tmpdir(), "asmheat-")), "perf.data");
  let reply: Reply | undefined;
  try {
    return (reply = await work(file));
  } finally {
    if (reply?.recording !== file) await fs.promises.rm(path.dirname(file), { recursive: true, force: true });
  }
}
