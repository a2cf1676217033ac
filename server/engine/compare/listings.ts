// A function's code on both sides of a comparison, with matching instructions level.

import { type ComparedListings, mapPair } from "../../api/comparison";
import { groupBy, sumBy } from "../../base/collections";
import type { AnnotatedInstruction, Annotation } from "../../profile/annotation";
import { ownFrames } from "../../profile/sourceCost";
import { shortName } from "../../read/binary/shortName";
import { disassemblyOf } from "../functions/disassembly";
import { alignCode } from "./code";
import type { Comparison } from "./comparison";
import type { PairedFunction } from "./functions";

/** Undefined if neither side has code for it. */
export async function compareListings(
  comparison: Comparison,
  row: PairedFunction,
): Promise<Omit<ComparedListings, "function"> | undefined> {
  const gauges = mapPair(comparison.measure.gauges, ([shown]) => shown);
  const [before, after] = await Promise.all(
    (["before", "after"] as const).map(async (side) => {
      const subject = row.parts[side].at(0) ?? comparison.hostOf(row, side);
      const analyzed = subject && (await comparison.analyze(gauges[side], subject));
      return (
        analyzed && {
          analyzed,
          code: await disassemblyOf(gauges[side].open.handles, analyzed, undefined, "intel"),
        }
      );
    }),
  );
  if (!before && !after) return undefined;
  const sides = { before, after };
  return {
    panes: mapPair(sides, (side) => side && { code: side.code, inlined: mainInlined(side.analyzed) }),
    rows: alignCode(before?.analyzed, after?.analyzed).map(({ indexes, isSame }) => ({
      indexes,
      isSame,
      amounts: mapPair(sides, (own, side) => {
        const index = indexes[side];
        return own && index !== undefined ? gauges[side].amountOf(own.analyzed.instructions[index].cost) : 0;
      }),
    })),
  };
}

/** A caller's name says little where most of its time is in one function that was inlined into it. */
function mainInlined({ instructions, subject }: Annotation): string | undefined {
  const byInlined = groupBy(instructions, ({ frames }) => ownFrames(frames).at(-2)?.symbol);
  const holdsMost = (group: AnnotatedInstruction[]): boolean =>
    sumBy(group, ({ cost }) => cost.sampleCount) > subject.cost.sampleCount / 2;
  const symbol = [...byInlined].find(([, group]) => holdsMost(group))?.[0];
  return symbol ? shortName(symbol) : undefined;
}
