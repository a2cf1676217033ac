// Bits that are counted by shifts and masks, which is what clang and rustc make for x86-64 unless `popcnt` is allowed.

import { isRegister } from "../../isa/effects";
import type { Op } from "../code";
import { constantIn } from "../values/constants";
import { onlyProducer } from "../values/defUse";
import { type Region, sampledOps, type Verdict } from "./region";
import { TELLING_PART } from "./stalls";

const EVEN_BITS: (bigint | undefined)[] = [0x5555_5555n, 0x5555_5555_5555_5555n];
/** The instructions of one count, with the copies between them. */
const COUNT_LENGTH = 14;

/** Both compilers also know this method where it is written out, so the flag is the fix there too. */
export function softwareBitCount(region: Region): Verdict | undefined {
  const { code } = region.ops[0];
  if (code.architecture !== "x86-64" || !["c", "rust"].includes(code.language)) return undefined;
  const ops = sampledOps(region);
  const starts = ops.filter(startsCount);
  const part = Math.min(1, (COUNT_LENGTH * starts.length) / ops.length);
  if (part < TELLING_PART) return undefined;
  return {
    limit: { cause: "build", kind: "missingInstruction", instruction: "bitCount" },
    certainty: "likely",
    at: starts[0],
    saving: { low: 0.5 * part, high: 0.9 * part },
  };
}

/** A count begins with `x - (x >> 1 & 0x55…)`. Reversing or interleaving bits takes the same mask, but subtracts nothing. */
function startsCount(op: Op): boolean {
  const subtracted = op.opcode === "subtract" ? op.effects?.sources.at(-1) : undefined;
  const mask = isRegister(subtracted) ? onlyProducer(op, subtracted.register) : undefined;
  if (mask?.opcode !== "and") return false;
  return (mask.effects?.sources ?? []).some((source) =>
    EVEN_BITS.includes(
      isRegister(source)
        ? constantIn(mask, source.register)?.value
        : source.kind === "immediate"
          ? source.value
          : undefined,
    ),
  );
}
