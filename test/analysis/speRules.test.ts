// What skid correction and the rules make of SPE records. The records here are synthetic, and go through a real recording.

import assert from "node:assert/strict";
import { requires } from "../support/tools";
import { analysisOf, fires, staysQuiet } from "./check";
import { ASSEMBLER } from "./linked";
import { assertWithin, skidOf } from "./skidCheck";

const N1 = "neoverse-n1";
const counted = (body) => `1: ${body}\n subs x1, x1, #1\n b.ne 1b\n ret`;

describe("skid and rules, with SPE records", () => {
  requires(...ASSEMBLER);

  it("lets SPE's latencies decide between two loads", async () => {
    const loop = (first, second) =>
      `1: ldr x2, [x0], #128 ;; ${first}=50\n ldr x3, [x6], #128 ;; ${second}=50\n add x4, x4, #1 ;; 500\n nop\n subs x1, x1, #1\n b.ne 1b\n ret`;
    assertWithin((await skidOf(N1, loop("miss", "hit"))).shareOf("ldr x2"), 0.9, 1);
    assertWithin((await skidOf(N1, loop("hit", "miss"))).shareOf("ldr x3"), 0.9, 1);
  });

  it("takes misses and latency from SPE", async () => {
    const loop = (kind) =>
      counted(`ldr x2, [x0] ;; ${kind}=60 hit=40\n add x3, x3, x2 ;; op=100\n add x0, x0, #512 ;; op=100`);
    await fires("missing-load", N1, loop("miss"), {
      says: /the cache and the TLB.*60 of its 100 sampled operations missed L1.*182 cycles.*huge pages/,
    });
    await staysQuiet("missing-load", N1, loop("hit"));
  });

  it("keeps the stride of an inner loop only if it takes many trips for each entry", async () => {
    const rows = (entries) =>
      counted(
        `ldr x2, [x0], #8 ;; hit=${entries}\n mov x5, x6\n 2: ldr x3, [x2], #128 ;; miss=60 hit=40\n subs x5, x5, #1\n b.ne 2b`,
      );
    await fires("missing-load", N1, rows(2), { says: /moves by 128 bytes/ });
    await fires("missing-load", N1, rows(90), { says: /comes from `ldr x2/ });
  });

  it("counts a loop's trips by the records of its body and of the code before it", async () => {
    const tripsOf = async (entries) => {
      const before = `mov x5, x6 ;; op=${entries}\n mov x7, x6 ;; op=${entries}`;
      const analysis = await analysisOf(
        N1,
        `${before}\n 1: subs x5, x5, #1 ;; op=900\n b.ne 1b ;; op=900\n ret ;; op=${entries}`,
      );
      return analysis.diagnoses()[0].trips;
    };
    assert.deepEqual([await tripsOf(60), await tripsOf(3)], [15, undefined]);
  });

  it("takes mispredictions from SPE", async () => {
    const loop = (kind) =>
      counted(
        `ldr w2, [x0], #4 ;; hit=100\n tbz w2, #0, 2f ;; ${kind}=45 predicted=55\n add x3, x3, x2 ;; op=50\n 2: nop`,
      );
    await fires("unpredictable-branch", N1, loop("mispredicted"), {
      says: /45 of its 100 sampled operations were mispredicted/,
    });
    await staysQuiet("unpredictable-branch", N1, loop("predicted"));
  });
});
