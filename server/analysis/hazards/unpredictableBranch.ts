// A branch that is often mispredicted: as measured, or as inferred from where the time falls after it.

import type { BranchShape, Facts } from "../../api/facts";
import type { Op } from "../code";
import type { Block } from "../flow/blocks";
import { isInLoop } from "../flow/loops";
import type { Measurements } from "../measurements";
import { canShow, missEvidence } from "../missEvidence";
import { refOf } from "../ref";
import { onlyProducer } from "../values/defUse";
import type { Hazard, Rule } from "./rule";

/** Running both arms of a longer `if` would cost what the branch does. */
const MAX_ARM_LENGTH = 8;

export const unpredictableBranch: Rule<"unpredictable-branch"> = {
  id: "unpredictable-branch",
  family: "measured",
  place: 3,
  firesOn: "Measured mispredictions, or piles of samples where the pipeline refills after a branch",
  quietOn: "Branches that the branch misses clear; code with no recording",
  bearsOn: ["branch"],
  namesLimit: true,
  find: ({ ops, measured }) =>
    measured ? ops.filter(hasChoice).flatMap((branch) => hazardOf(branch, measured) ?? []) : [],
};

function hazardOf(branch: Op, measured: Measurements): Hazard<"unpredictable-branch"> | undefined {
  const misses = missEvidence(measured, branch, "branchMiss");
  const seen = misses ? { kind: "measured" as const, misses } : inferredFrom(branch, measured);
  if (!seen) return undefined;
  const test = testOf(branch);
  return {
    at: branch,
    related: test ? [test] : [],
    touches: [branch, ...branch.next],
    facts: { seen, mispredictCycles: measured.core.mispredictCycles, shape: shapeOf(branch) },
    confidence: misses ? "high" : "medium",
  };
}

function inferredFrom(branch: Op, measured: Measurements): Facts["unpredictable-branch"]["seen"] | undefined {
  const { loop } = branch.block;
  const isInferred = measured.skid(measured.evidence.mainEvent).mispredicted.includes(branch);
  if (!loop || !isInferred || canShow(measured, "branchMiss")) return undefined;
  return { kind: "inferred", loopShare: measured.shareOf([branch]) / measured.shareOf(loop.ops()) };
}

export function hasChoice({ transfer, instruction }: Op): boolean {
  return (
    transfer === "branch" ||
    ((transfer === "jump" || transfer === "call") && instruction.target === undefined)
  );
}

function testOf(branch: Op): Op | undefined {
  const flag = branch.effects?.reads.find((register) => branch.code.set.flags.includes(register));
  return flag === undefined ? undefined : onlyProducer(branch, flag);
}

export function shapeOf(branch: Op): BranchShape {
  if (branch.transfer !== "branch") return { kind: "indirect" };
  const arms = shortArms(branch);
  if (arms?.some(({ stores }) => stores)) return { kind: "guardsStore" };
  if (arms) return { kind: "shortArms", hasLoads: arms.some(({ loads }) => loads) };
  const twin = twinOf(branch);
  if (twin) return { kind: "compound", twin: refOf(twin) };
  const { loop } = branch.block;
  return { kind: loop && branch.next.some((next) => !isInLoop(next, loop)) ? "loopExit" : "other" };
}

/** The instructions that only one way runs, if both ways soon meet again and nothing in them calls out. */
function shortArms(branch: Op): Op[] | undefined {
  const { loop, successors } = branch.block;
  if (successors.length !== 2 || successors.some((block) => block.loop !== loop)) return undefined;
  const [left, right] = successors;
  const leadsTo = (from: Block, to: Block): boolean =>
    from.successors.length === 1 && from.successors[0] === to;
  // A compiler may give each arm its own copy of the loop's last test.
  const areParallel = [left, right].every(
    ({ successors: next }) =>
      next.length > 0 &&
      next.every(
        (block) =>
          block.loop !== loop || left.successors.includes(block) === right.successors.includes(block),
      ),
  );
  const arms = leadsTo(left, right)
    ? [left]
    : leadsTo(right, left)
      ? [right]
      : areParallel
        ? [left, right]
        : [];
  const ops = arms.flatMap((arm) => arm.ops);
  const isShort = arms.length > 0 && arms.every((arm) => arm.ops.length <= MAX_ARM_LENGTH);
  return isShort && ops.every(({ effects, transfer }) => effects && transfer !== "call") ? ops : undefined;
}

/** A branch right before or after it that shares one of its targets, as `&&` and `||` give. */
function twinOf({ block }: Op): Op | undefined {
  const isTwin = (first: Block, second: Block): boolean =>
    first !== second &&
    [first, second].every(({ last }) => last.transfer === "branch") &&
    second.ops.length <= MAX_ARM_LENGTH / 2 &&
    second.ops.every(({ stores, transfer }) => !stores && transfer !== "call") &&
    second.successors.some((target) => target !== second && first.successors.includes(target));
  return (
    block.successors.find((next) => isTwin(block, next)) ??
    block.predecessors.find((before) => isTwin(before, block))
  )?.last;
}
