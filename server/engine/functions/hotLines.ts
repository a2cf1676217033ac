// The hottest source lines of one function.

import type { ProfileEvent } from "../../api/event";
import { type Disassembly, frameToChange, type FunctionListing, type ListedFrame } from "../../api/listing";
import { getOrCreate } from "../../base/collections";
import { Cost } from "../../model/cost";
import { type AnalyzedFunction, skidOf } from "../open/analyzedFunction";

const MAX_LINES = 5;

interface Line {
  frame: ListedFrame;
  cost: Cost;
  blame: number;
}

/** With `isEstimate` they are ranked by blame. Whichever figure ranks them, the other's hottest line is among them. */
export function hotLines(
  analyzed: AnalyzedFunction,
  code: Disassembly,
  event: ProfileEvent,
  isEstimate: boolean,
): FunctionListing["hotLines"] {
  if (!analyzed.subject.cost.hasEnough(event.index)) return [];
  const measuredOf = ({ cost }: Line): number => cost.periods[event.index];
  const peakOf = (line: Line): number => Math.max(measuredOf(line), line.blame);
  return costByLine(analyzed, code, event)
    .sort((a, b) => peakOf(b) - peakOf(a))
    .slice(0, MAX_LINES)
    .sort((a, b) =>
      isEstimate
        ? b.blame - a.blame
        : measuredOf(b) - measuredOf(a) || b.cost.sampleCount - a.cost.sampleCount,
    )
    .map(({ frame, cost, blame }) => ({ frame, counts: cost.counts(), blame }));
}

function costByLine(analyzed: AnalyzedFunction, code: Disassembly, event: ProfileEvent): Line[] {
  const skid = skidOf(analyzed, event);
  const lines = new Map<string, Line>();
  analyzed.instructions.forEach(({ cost }, index) => {
    const measured = cost.periods[event.index];
    const blame = skid?.status === "corrected" ? skid.blame[index] : measured;
    const frame = measured || blame ? frameToChange(code.instructions[index].frames) : undefined;
    if (!frame) return;
    const line = getOrCreate(lines, `${frame.line}:${frame.file}`, () => ({
      frame,
      cost: new Cost(cost.samples.length),
      blame: 0,
    }));
    line.cost.add(cost);
    line.blame += blame;
  });
  return [...lines.values()];
}
