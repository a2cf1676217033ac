// Records loops whose limits are known, and scores what we say of them.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { version } from "../../package.json";
import { shareOf } from "../api/counts";
import type { Launch } from "../api/measuring";
import { DEFAULT_VIEW } from "../api/profile";
import type { LoopScore, SelfTest } from "../api/selfTest";
import { quotientOf, type SpeCounts } from "../api/spe";
import { sumBy } from "../base/collections";
import type { Task } from "../base/task";
import { checkupOf } from "../measure/capture/doctor";
import { gatherFacts } from "../measure/capture/facts";
import type { Host } from "../measure/capture/host/host";
import { perfCommand, record } from "../measure/capture/record";
import { type KnownLoop, knownLoops, withKnownLoops } from "../measure/selfTest/program";
import { Session } from "./session";

/** Each loop spends nearly all of its time on its slow line. */
const LEAST_SHARE = 0.5;
/** Every load of the chase misses, and one branch in four of the guesses goes wrong. The other loops have hardly any. */
const TELLING_RATE = 0.1;

export async function selfTest(host: Host, perfPath: string | undefined, task: Task): Promise<SelfTest> {
  const facts = await gatherFacts(host, perfCommand(host, perfPath), task.signal);
  const checkup = await checkupOf(host, facts, task.signal);
  const { architecture } = facts;
  const loops = await withKnownLoops(host, architecture, task, async (launch) => {
    const scores: LoopScore[] = [];
    for (const loop of knownLoops())
      scores.push(await recordAndScore(host, { ...launch, args: [loop.name] }, perfPath, loop, task));
    return scores;
  });
  const numbersIn = (text: string | null): string | null => /\d+(\.\d+)+/.exec(text ?? "")?.[0] ?? null;
  const { core, kernel, mode } = checkup;
  return {
    format: 1,
    asmheat: version,
    architecture,
    core,
    kernel: numbersIn(kernel),
    perf: numbersIn(checkup.perf),
    mode,
    loops,
  };
}

async function recordAndScore(
  host: Host,
  workload: Launch,
  perfPath: string | undefined,
  loop: KnownLoop,
  task: Task,
): Promise<LoopScore> {
  const folder = await fs.promises.mkdtemp(path.join(os.tmpdir(), "asmheat-"));
  try {
    const session = new Session(
      await record(host, { workload, perfPath, output: path.join(folder, "perf.data") }, task),
    );
    try {
      task.signal?.throwIfAborted();
      return await scoreLoop(session, loop, task);
    } finally {
      session.close();
    }
  } finally {
    await fs.promises.rm(folder, { recursive: true, force: true });
  }
}

export async function scoreLoop(session: Session, loop: KnownLoop, task: Task): Promise<LoopScore> {
  const { id } = session.findFunction(loop.name).function;
  const { code, hotLines, followsEstimate, profile } = await session.listing(id, DEFAULT_VIEW);
  const { index } = profile.event;
  const slow = hotLines.filter(({ frame }) => frame.line === loop.line);
  const sampled = sumBy(slow, ({ counts }) => shareOf(counts, code.counts, index));
  const shown = followsEstimate ? sumBy(slow, ({ blame }) => blame) / code.counts.periods[index] : sampled;
  const answer = (await session.explain(DEFAULT_VIEW, id, task)).answers.at(0);
  const found = answer?.limit.cause ?? null;
  return {
    name: loop.name,
    samples: code.counts.sampleCount,
    attribution: { score: shown >= LEAST_SHARE ? "right" : "wrong", sampled, shown },
    diagnosis: {
      score: found === loop.cause ? "right" : (found ?? "unknown") === "unknown" ? "cannot tell" : "wrong",
      expected: loop.cause,
      found,
      certainty: answer?.certainty ?? null,
    },
    spe: scoreSpe(loop, profile.operations?.source === "spe", code.counts.spe),
    problems: [...new Set(session.problems().map((problem) => problem.code))],
  };
}

function scoreSpe({ cause }: KnownLoop, hasSpe: boolean, counts: SpeCounts | undefined): LoopScore["spe"] {
  if (!hasSpe || !counts)
    return { score: hasSpe ? "wrong" : "untested", missRate: null, mispredictRate: null };
  const [missRate, mispredictRate] = [counts.misses.l1Miss, counts.misses.mispredict].map(quotientOf);
  const isRight =
    missRate >= TELLING_RATE === (cause === "memory") &&
    mispredictRate >= TELLING_RATE === (cause === "branch");
  return { score: isRight ? "right" : "wrong", missRate, mispredictRate };
}
