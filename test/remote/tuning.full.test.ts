import assert from "node:assert/strict";
import path from "node:path";
import { scratch } from "../support/files";
import { asmheatJson, requires, run } from "../support/tools";
import { assertWaits, PHASES } from "../tuning/phases";
import { copyOfProject } from "../tuning/projects";
import { GUEST_NEEDS } from "./guest";
import { folder, guest, json, leftovers, useGuest } from "./guestProject";

describe("the tuning loop on an emulated arm64 host", () => {
  requires(...GUEST_NEEDS, "cmake", "rust for arm64");
  useGuest([]);

  for (const [system, target] of [
    ["cmake", "report"],
    ["cargo", "grows"],
  ]) {
    it(`cross-builds a target of ${system} by its name`, () => {
      const args = [
        ...guest.client.flags("graviton"),
        "-o",
        path.join(scratch(), "perf.data"),
        "--target",
        target,
      ];
      const { functions, ending } = asmheatJson("record", args, { cwd: copyOfProject(system) });
      assert.match(functions[0].name, /tally$/);
      assert.deepEqual([ending, leftovers()], [{ kind: "exited", status: 0 }, []]);
    });
  }

  it("gives each wait its line", async () => {
    run("aarch64-linux-gnu-gcc", ["-O2", "-g", "-pthread", "-DSCALE=8", PHASES, "-o", "phases"], {
      cwd: folder,
    });
    await json("record", "graviton", "--upload", "--", "./phases");
    assertWaits(asmheatJson("timeline", ["perf.data"], { cwd: folder }), 1.8, 8);
  });

  it("times two commands in pairs with its own stopwatch, as a user who may not run perf", async () => {
    const { verdict, ratio } = await json("ab", "as-user", "sleep 0.05", "sleep 0.4");
    assert.deepEqual([verdict, ratio.value > 2 && ratio.value < 8], ["slower", true]);
  });
});
