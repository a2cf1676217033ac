// Holds the compiler's remarks against a function's hot code. A compiler speaks of every copy of a line and of each of its
// passes, so a remark is believed only where an instruction bears it out.

import { isBoundsCheck } from "../../analysis/boundsChecks";
import type { Op } from "../../analysis/code";
import type { Loop } from "../../analysis/flow/loops";
import type { LimitedRegion } from "../../analysis/limits/limits";
import { isVector } from "../../analysis/limits/regularLoops";
import type { RemarkKind } from "../../api/remarks";
import { getOrCreate, groupBy } from "../../base/collections";
import type { PrintedRemark } from "../../measure/remarks/parse";
import { nameParts } from "../../read/binary/names";

/** A hot instruction, with the lines of its inline chain. Their files are real paths. */
export interface HotOp {
  op: Op;
  lines: { file: string; line: number; isOwn: boolean }[];
}

export interface CheckedRemark {
  kind: RemarkKind;
  message: string;
  op: Op;
  /** The line of the user's that the compiler named, if it named one. */
  line?: HotOp["lines"][number];
}

const GO_ALLOCATOR = /^runtime\.(new|make|malloc|conv[A-Z]|concatstring|\w*tostring|stringtoslice|growslice)/;
const SERIAL_SUM =
  "its floating-point sum is still added up in order, though the compiler calls it vectorized";

export function checkedRemarks(
  printed: PrintedRemark[],
  hot: HotOp[],
  regions: LimitedRegion[],
): CheckedRemark[] {
  const byLine = groupBy(printed, ({ file, line }) => `${file}:${line}`);
  const ofAllCalls = printed.filter(({ isOfAllCalls }) => isOfAllCalls);
  const loops = new LoopFacts(regions);
  const found = hot.flatMap(({ op, lines }): CheckedRemark[] => [
    ...lines.flatMap((line) => {
      const said = byLine.get(`${line.file}:${line.line}`)?.filter(({ isOfAllCalls }) => !isOfAllCalls) ?? [];
      const sure = line.isOwn ? said : unanimous(said);
      return sure
        .flatMap((remark) => borneOut(remark, op, loops) ?? [])
        .map((remark) => ({ ...remark, line: line.isOwn ? line : undefined }));
    }),
    ...ofAllCalls.flatMap((remark) => borneOut(remark, op, loops) ?? []),
    // Only Go can list these, and the code shows them in any language.
    ...(isBoundsCheck(op)
      ? [{ kind: "bounds-check" as const, message: "an index is checked against its bounds", op }]
      : []),
  ]);
  return withReasons(found);
}

/** All loops over an iterator share the library's lines. What is said there is of this loop only if it is said of all. */
function unanimous(said: PrintedRemark[]): PrintedRemark[] {
  const ofLoops = said.filter(({ kind, message }) => kind === "not-vectorised" && message);
  const isAgreed = new Set(ofLoops.map(({ message }) => message)).size <= 1;
  return isAgreed ? said : said.filter((remark) => !ofLoops.includes(remark));
}

function borneOut(remark: PrintedRemark, op: Op, loops: LoopFacts): CheckedRemark | undefined {
  const { kind, message, callee = "" } = remark;
  const { loop } = op.block;
  const called = op.transfer === "call" ? op.instruction.destination?.name : undefined;
  if (kind === "escape") return GO_ALLOCATOR.test(called ?? "") ? { kind, message, op } : undefined;
  if (kind === "not-inlined") {
    const name = called && !called.endsWith("@plt") ? nameParts(called).at(-1) : undefined;
    const isNamed = name && RegExp(`(^|\\W|\\d)${name.replace(/\W/g, "\\$&")}(?![a-z_])`).test(callee);
    return isNamed ? { kind, message: `${name} is not inlined: ${message}`, op } : undefined;
  }
  // gcc can vectorise an outer loop, but that it did not is no news.
  if (!loop || (kind === "vectorised" ? !loops.isVector(loop) : !loop.isInnermost || loops.isVector(loop)))
    return undefined;
  return kind === "vectorised" && loops.hasSerialSum(loop)
    ? { kind: "not-vectorised", message: SERIAL_SUM, op }
    : { kind, message, op };
}

/** "Could not vectorize" is left out beside a remark that says why. */
function withReasons(found: CheckedRemark[]): CheckedRemark[] {
  const explained = new Set(
    found.flatMap(({ kind, message, op }) => (kind === "not-vectorised" && message ? [op.block.loop] : [])),
  );
  return found.flatMap((remark) => {
    if (remark.message) return remark;
    return explained.has(remark.op.block.loop) ? [] : { ...remark, message: "the compiler gives no reason" };
  });
}

class LoopFacts {
  private readonly vectors = new Map<Loop, boolean>();

  constructor(private readonly regions: LimitedRegion[]) {}

  isVector(loop: Loop): boolean {
    return getOrCreate(this.vectors, loop, () => isVector({ path: loop.ops() }));
  }

  hasSerialSum(loop: Loop): boolean {
    return this.regions.some(
      ({ at, limit }) => at.block.loop === loop && limit.cause === "chain" && limit.kind === "floatSum",
    );
  }
}
