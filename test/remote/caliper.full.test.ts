import assert from "node:assert/strict";
import path from "node:path";
import { buildKernels, byName, NAMES, SUM } from "../caliper/kernels";
import { requires } from "../support/tools";
import { GUEST_NEEDS } from "./guest";
import { guest, json, leftovers, useGuest } from "./guestProject";

describe("the caliper on an emulated arm64 host", () => {
  requires(...GUEST_NEEDS);
  useGuest([]);
  let program;
  before(() => (program = path.join(buildKernels("aarch64-linux-gnu-gcc"), "kernels")));

  for (const [access, paranoid, clock] of [
    [0, 2, "kernel"],
    [1, 2, "user"],
    [1, 3, "timer"],
  ])
    it(`uses the ${clock} clock with perf_user_access ${access} and perf_event_paranoid ${paranoid}`, async () => {
      const settings = `cd /proc/sys/kernel; echo ${access} > perf_user_access; echo ${paranoid} > perf_event_paranoid`;
      guest.client.ssh("graviton", settings);
      const result = await json("caliper", "as-user", "--upload", "--", program);
      assert.deepEqual(
        result.regions.map((region) => [region.name, region.clock]),
        NAMES.map((name) => [name, clock]),
      );
      assert.equal(byName(result)[SUM].loops[0].core, "Neoverse N1");
      assert.deepEqual(leftovers(), []);
    });
});
