// The stretches of a function that a reader can pass over.

import type { Block } from "../../analysis/flow/blocks";
import type { ProfileEvent } from "../../api/event";
import type { ColdRun } from "../../api/listing";
import { SKIP } from "../../profile/excerpt";
import { type AnalyzedFunction, skidOf } from "../open/analyzedFunction";

/** Folding fewer saves hardly a row. */
const MIN_INSTRUCTIONS = 8;

/** Neighbouring blocks with no samples of any event, no blame and nothing `noted`. None if the whole function is so. */
export function coldRuns(analyzed: AnalyzedFunction, event: ProfileEvent, noted: Set<number>): ColdRun[] {
  const { analysis, instructions, subject } = analyzed;
  if (subject.cost.sampleCount === 0) return [];
  const blame = skidOf(analyzed, event)?.blame;
  const { ops, blocks } = analysis.code;
  const warm = new Set<Block>();
  instructions.forEach(({ cost, mnemonic }, index) => {
    if (cost.sampleCount > 0 || blame?.[index] || noted.has(index) || mnemonic === SKIP)
      warm.add(ops[index].block);
  });
  // Samples bunch up, so a sampled loop keeps its two ends and its usual path.
  for (const diagnosis of analysis
    .diagnoses()
    .filter(({ loop }) => loop.blocks.some((block) => warm.has(block)))) {
    const { loop } = diagnosis;
    const path = diagnosis.estimate ? diagnosis.path : [];
    for (const { block } of [loop.first, loop.last, ...path]) warm.add(block);
  }
  const runs: ColdRun[] = [];
  for (const { first, last } of blocks.filter((block) => !warm.has(block))) {
    const run = runs.at(-1);
    if (run?.last === first.index - 1) run.last = last.index;
    else runs.push({ first: first.index, last: last.index });
  }
  return runs.filter(({ first, last }) => last - first + 1 >= MIN_INSTRUCTIONS);
}
