import assert from "node:assert/strict";
import { requires } from "../support/tools";
import { followTutorial } from "../support/tutorial";
import { GUEST_NEEDS } from "./guest";
import { guest, useGuest } from "./guestProject";

describe("the tutorial on an emulated arm64 host", () => {
  requires(...GUEST_NEEDS, "perf", "gcc");
  useGuest([]);

  it("checks the host, records there, and ends with a verdict", () => {
    const [recorded, proved] = followTutorial(guest.client.flags("graviton")).slice(-2);
    assert.match(recorded, /Neoverse N1[^]*columns-arm +total/);
    assert.match(proved, /^([\d.]+x (faster|slower)|The same speed|Cannot tell)/m);
  });
});
