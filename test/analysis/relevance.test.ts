import assert from "node:assert/strict";
import { conclusionsOf } from "../../server/analysis/conclusions";
import { withoutSkid } from "../../server/api/analysis";
import { analysisOfListing } from "./check";

const rulesOf = (findings) =>
  withoutSkid(findings)
    .map(({ rule }) => rule)
    .sort();

/** What the rules find, and what of that is shown. */
function findingsIn(listing: string) {
  const analysis = analysisOfListing("neoverse-v1", listing);
  const event = analysis.measured?.evidence.mainEvent;
  const { findings } = conclusionsOf(analysis, event);
  return { found: rulesOf(analysis.findings(event)), shown: rulesOf(findings), findings };
}

describe("which findings are shown", () => {
  /** Its multiply could be fused, whatever the load does. */
  const loop = (load: string, samples: string) =>
    `${load} ;; 100\n mul x6, x4, x7 ;; ${samples}\n add x6, x6, x8 ;; 100\n eor x5, x5, x6 ;; 100\n` +
    " eor x9, x6, x4 ;; 100\n eor x10, x6, x7 ;; 100\n subs x1, x1, #1 ;; 100\n b.ne #0 ;; 100\n ret";
  const [STREAM, LOOKUP] = ["ldr x4, [x0], #8", "ldr x4, [x0, x5, lsl #3]"];

  it("saves an instruction where the core is the limit", () => {
    const { findings } = findingsIn(loop(STREAM, "100"));
    const fold = findings.find(({ rule }) => rule === "fusable-multiply");
    assert.ok(["instructions", "not-vectorised"].includes(fold.limit.cause));
  });

  it("saves none in a loop that waits for memory, and keeps the skid flag", () => {
    const { found, findings } = findingsIn(loop(LOOKUP, "9000 cache-misses=4000"));
    assert.ok(found.includes("fusable-multiply"));
    assert.deepEqual(
      withoutSkid(findings).map(({ limit }) => [limit.cause, limit.isNamed]),
      [["memory", true]],
    );
    assert.ok(findings.some(({ rule }) => rule === "skid"));
  });

  it("saves none where the limit is not known", () => {
    const { found, shown } = findingsIn(loop("ldr x4, [x0, x11, lsl #3]\n ror x11, x11, #7", "100"));
    assert.deepEqual([found.includes("fusable-multiply"), shown], [true, []]);
  });

  it("keeps all with no recording", () => {
    const { found, shown } = findingsIn(loop(LOOKUP, "0").replaceAll(/ ;; \d+/g, ""));
    assert.ok(found.includes("fusable-multiply"));
    assert.deepEqual(shown, found);
  });

  it("keeps a slow way to do a job where the limit is not known, if the time is on it", () => {
    const barriers = (on: number, off: number) =>
      `dmb ish ;; ${on}\n dmb ish ;; ${on}\n` + `eor x2, x2, x3 ;; ${off}\n`.repeat(8) + "ret";
    assert.deepEqual(findingsIn(barriers(500, 10)).shown, ["redundant-barrier"]);
    const { found, shown } = findingsIn(barriers(100, 100));
    assert.deepEqual([found, shown], [["redundant-barrier"], []]);
  });

  it("makes one finding of the loads that miss in one loop", () => {
    const miss = (base) => `ldr x4, [${base}], #0x80 ;; 10\n add x5, x5, x4 ;; 900 cache-misses=400\n`;
    const { found, findings } = findingsIn(`${miss("x0")}${miss("x2")} subs x1, x1, #1\n b.ne #0\n ret`);
    const [{ at, related }, ...others] = withoutSkid(findings);
    assert.deepEqual([found, others], [["missing-load", "missing-load"], []]);
    assert.deepEqual([at, ...related].map(({ index }) => index).sort(), [0, 2]);
  });
});
