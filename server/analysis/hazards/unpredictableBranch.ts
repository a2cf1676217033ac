// A branch that is often mispredicted: as measured, or as inferred from where the time falls after it.

import { formatShare } from "../../base/text";
import { cite } from "../cite";
import type { Op } from "../code";
import type { Block } from "../flow/blocks";
import { isInLoop } from "../flow/loops";
import type { Measurements } from "../measurements";
import { canShow, missEvidence } from "../missEvidence";
import { onlyProducer } from "../values/defUse";
import type { Hazard, Rule } from "./rule";

/** Running both arms of a longer `if` would cost what the branch does. */
const MAX_ARM_LENGTH = 8;

const SORT = "Or sort or partition the data, so that the branch goes the same way many times in a row.";

export const unpredictableBranch: Rule = {
  id: "unpredictable-branch",
  family: "measured",
  place: 3,
  firesOn: "Measured mispredictions, or piles of samples where the pipeline refills after a branch",
  quietOn: "Branches that the branch misses clear; code with no recording",
  find({ ops, measured }) {
    if (!measured) return [];
    return ops.filter(hasChoice).flatMap((branch) => {
      const seen = missEvidence(measured, branch, "branchMiss");
      const evidence = seen ?? inferredEvidence(branch, measured);
      if (!evidence) return [];
      const summary = `This branch is ${seen ? "often" : "probably often"} mispredicted.`;
      const cost = `Each misprediction costs about ${measured.core.mispredictCycles} cycles on this core.`;
      const test = testOf(branch);
      const related = test ? [test] : [];
      return [
        {
          at: branch,
          related,
          touches: [branch, ...branch.next],
          summary,
          evidence: `${evidence} ${cost}`,
          fix: remedy(branch),
        },
      ];
    });
  },
};

function hasChoice({ transfer, instruction }: Op): boolean {
  return (
    transfer === "branch" ||
    ((transfer === "jump" || transfer === "call") && instruction.target === undefined)
  );
}

function inferredEvidence(branch: Op, measured: Measurements): string | undefined {
  const { loop } = branch.block;
  const isInferred = measured.skid(measured.evidence.mainEvent).mispredicted.includes(branch);
  if (!loop || !isInferred || canShow(measured, "branchMiss")) return undefined;
  const share = measured.shareOf([branch]) / measured.shareOf(loop.ops());
  return (
    `An estimated ${formatShare(share, 0)} of its loop's time falls where the pipeline refills after it. ` +
    "The recording has no branch misses to confirm this."
  );
}

function testOf(branch: Op): Op | undefined {
  const flag = branch.effects?.reads.find((register) => branch.code.set.flags.includes(register));
  return flag === undefined ? undefined : onlyProducer(branch, flag);
}

function remedy(branch: Op): Hazard["fix"] {
  const isArm = branch.code.architecture === "aarch64";
  const select = isArm ? "`csel` (or `csinc`, `fcsel`)" : "`cmov` (or `setcc`, `adc`)";
  if (branch.transfer !== "branch") {
    return {
      assembly:
        "Where the cases differ only in a value, load that from a table. Test for the commonest target first, with a direct branch.",
      source: "Group the items by case or by type, and handle each group in a loop of its own.",
    };
  }
  const arms = shortArms(branch);
  if (arms?.some(({ stores }) => stores)) {
    return {
      assembly:
        "Store every time, if the place is yours to write, " +
        `and keep or drop the result by advancing the pointer with ${select}.`,
      source: `Write it without a branch, as in \`out[n] = x; n += condition;\`, with one spare element in \`out\`. ${SORT}`,
    };
  }
  if (arms) {
    const caveat = arms.some(({ loads }) => loads) ? " The loads in it must be safe to run either way." : "";
    return {
      assembly: `Compute both ways, and pick the result with ${select}.${caveat}`,
      source: `${branch.code.idioms.select} ${SORT}`,
    };
  }
  const twin = twinOf(branch);
  if (twin) {
    return {
      assembly: `Join its test with that of ${cite(twin)} by ${isArm ? "`ccmp`" : "`setcc` and `or`"}, and branch once.`,
      source: `Join the conditions with \`&\` or \`|\` in place of \`&&\` or \`||\`, if both are safe to evaluate. ${SORT}`,
    };
  }
  const { loop } = branch.block;
  if (loop && branch.next.some((next) => !isInLoop(next, loop))) {
    return {
      assembly:
        "The number of iterations varies. Run a fixed number with the surplus masked off, or test a whole vector at once.",
      source: "Pad the items to one length, or group them by length.",
    };
  }
  return {
    assembly: "Gather the items for each way into a list of their own without branching, then run each list.",
    source: "Sort or partition the data, so that the branch goes the same way many times in a row.",
  };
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
