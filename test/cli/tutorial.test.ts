import assert from "node:assert/strict";
import { requires } from "../support/tools";
import { followTutorial } from "../support/tutorial";

describe("the tutorial", () => {
  requires("perf", "gcc");

  it("takes its program from an answer to a proven gain", () => {
    const [recorded, read, proved] = followTutorial();
    assert.match(recorded, /of the run, in total at columns\.c:10\nWhy .*(memory|its loads)/);
    assert.match(read, /Evidence[^]*; total in columns/);
    assert.match(proved, /^[\d.]+x faster/m);
  });
});
