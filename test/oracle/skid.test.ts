// Grades skid correction on real samples, which were recorded once and kept. skid.full.test.ts records afresh.

import assert from "node:assert/strict";
import { assertScore, grade, keptLoops } from "./skidScore";

describe("skid correction on kept recordings", () => {
  let grades;
  before(async () => (grades = await Promise.all(keptLoops().map(grade))));

  it("finds 90% of the planted culprits, and more than raw perf or one instruction back", () =>
    assertScore(grades));

  it("flags no skid in the flat loops", () => {
    assert.deepEqual(
      grades.filter(({ isFlat }) => isFlat).map(({ flags }) => flags),
      Array(14).fill(0),
    );
  });

  for (const [loop, rule] of [
    ["sum_list", "pointer-chase"],
    ["hash_lookups", "missing-load"],
    ["filter", "unpredictable-branch"],
  ]) {
    it(`names ${rule} behind the culprit of ${loop}, from both compilers`, () => {
      const found = grades.filter(({ name }) => name === loop).map(({ rules }) => rules.includes(rule));
      assert.deepEqual(found, [true, true]);
    });
  }
});
