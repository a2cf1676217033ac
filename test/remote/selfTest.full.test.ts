import assert from "node:assert/strict";
import { requires } from "../support/tools";
import { GUEST_NEEDS } from "./guest";
import { json, leftovers, useGuest } from "./guestProject";

describe("the self-test on an emulated arm64 host", () => {
  requires(...GUEST_NEEDS);
  useGuest([]);

  it("is cross-built, and scores each loop, though an emulator's costs are no core's", async () => {
    const { architecture, core, loops } = await json("doctor", "graviton", "--self-test");
    assert.deepEqual([architecture, core], ["aarch64", "Neoverse N1"]);
    assert.deepEqual(
      loops.map(({ name, samples, spe }) => [name, samples > 20, spe.score]),
      ["chase", "divide", "accumulate", "guess"].map((name) => [name, true, "untested"]),
    );
    assert.deepEqual(leftovers(), []);
  });
});
