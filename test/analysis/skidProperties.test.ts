// The samples here are synthetic.

import assert from "node:assert/strict";
import fc from "fast-check";
import { runs } from "../support/random";
import { sum } from "../support/tools";
import { analysisOfListing } from "./check";
import { assertWithin, N1, skidIn } from "./skidCheck";

describe("skid correction, of any loop", () => {
  const INSTRUCTIONS = [
    "add x2, x2, x3",
    "ldr x3, [x0], #0x40",
    "ldr x4, [x4]",
    "str x2, [x5, x2]",
    "udiv x2, x2, x3",
    "fadd d0, d0, d1",
  ];
  const loopOf = (lines) => `${lines.map(([text, count]) => `${text} ;; ${count}`).join("\n")}\n b #0`;

  it("leaves a flat loop as it was measured, whatever its instructions", () => {
    const line = fc.tuple(fc.constantFrom(...INSTRUCTIONS), fc.integer({ min: 85, max: 115 }));
    const property = fc.property(
      fc.constantFrom(N1, "cortex-a55"),
      fc.array(line, { minLength: 3, maxLength: 20 }),
      (core, lines) => {
        const skid = skidIn(analysisOfListing(core, loopOf(lines)));
        assert.deepEqual([skid.links, skid.blame], [[], skid.sampled]);
      },
    );
    fc.assert(property, runs(100));
  });

  it("neither makes nor loses blame", () => {
    const text = fc.constantFrom(
      ...INSTRUCTIONS,
      "cbz x3, #0",
      "tbz w2, #3, #8",
      "blr x9",
      "br x9",
      "ret",
      ".inst 0x00010000",
    );
    const line = fc.tuple(
      text,
      fc.constantFrom("0", "0", "3", "400", "30 cache-misses=50", "5 branch-misses=70"),
    );
    const property = fc.property(
      fc.constantFrom(N1, "cortex-a55"),
      fc.array(line, { minLength: 1, maxLength: 20 }),
      (core, lines) => {
        const analysis = analysisOfListing(core, loopOf(lines));
        const { evidence } = analysis.measured;
        for (const event of evidence.events) {
          const { blame } = analysis.measured.skid(event);
          assert.deepEqual(
            blame.filter((amount) => !(amount >= 0)),
            [],
          );
          assertWithin(sum(blame) - evidence.total.periods[event.index], -1e-6, 1e-6);
          for (const { at, related } of analysis.findings(event))
            assert.ok(related.every(({ index }) => index !== at.index));
        }
      },
    );
    fc.assert(property, runs(200));
  });
});
