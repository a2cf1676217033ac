import assert from "node:assert/strict";
import { merged } from "../../server/engine/explain/merging";

const [parse, print] = ["parse", "print"].map((title) => ({ title, label: title, module: {} }));
const EVEN = { cause: "instructions", kind: "even", count: 30 };
const found = (limit, share, host, rest = {}) => ({
  limit,
  share,
  certainty: "likely",
  place: { host },
  ...rest,
});

describe("merging answers", () => {
  it("sums a cause that has no fix for one line within each function, and says that its place has only a part", () => {
    const summed = merged([found(EVEN, 0.25, print), found(EVEN, 0.125, parse), found(EVEN, 0.1875, parse)]);
    assert.deepEqual(
      summed.map(({ share, parts }) => [share, parts]),
      [
        [0.25, undefined],
        [0.3125, [{ name: "parse", share: 0.3125 }]],
      ],
    );
  });

  it("keeps a branch with a gain of its own apart from the others", () => {
    const branch = { cause: "branch", shape: "select", part: 0.5 };
    const all = [found(branch, 0.25, parse, { saving: { low: 0.3, high: 0.8 } }), found(branch, 0.5, parse)];
    assert.deepEqual(merged(all), all);
  });
});
