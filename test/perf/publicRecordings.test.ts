import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { openProfile } from "../../server/measure/runs/openProfile";
import { tally } from "../oracle/compare";
import { SHARED } from "../support/files";
import { requires } from "../support/tools";

describe("public recordings from other machines and versions of perf", () => {
  requires("shared");

  it("open, with perf's count for each event and each user-space module", async () => {
    const expectations = JSON.parse(fs.readFileSync(path.join(SHARED, "recordings/expected.json"), "utf8"));
    // Versions of perf disagree on which kernel addresses are unknown, so those two are compared as one.
    const merged = ([module]) => (module === "[unknown]" ? "[kernel.kallsyms]" : module);
    assert.ok(Object.keys(expectations).length > 40);
    for (const [name, { events, modules }] of Object.entries(expectations)) {
      const profile = await openProfile(path.join(SHARED, "recordings", name));
      const ours = profile.functions().map(({ module, cost }) => [module.recorded.path, cost.sampleCount]);
      profile.close();
      if (!events) continue;
      assert.deepEqual(
        tally(
          profile.events,
          ({ name }) => name,
          ({ samples }) => samples,
        ),
        events,
        name,
      );
      assert.deepEqual(
        tally(ours, merged, ([, count]) => count),
        tally(Object.entries(modules), merged, ([, count]) => count),
        name,
      );
    }
  });
});
