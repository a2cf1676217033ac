import assert from "node:assert/strict";
import path from "node:path";
import { EXAMPLE } from "../support/files";
import { asmheat, asmheatJson, codesOf } from "../support/tools";

const SAMPLE = [path.join(EXAMPLE, "synthetic/perf.data"), "--sources", EXAMPLE];

describe("the Arm sample", () => {
  it("is of the example's source as it is now, and has SPE that names the slow load", () => {
    const result = asmheatJson("explain", SAMPLE);
    assert.deepEqual([result.answers[0].cause, codesOf(result)], ["memory", ["synthetic"]]);
    assert.match(
      asmheat(["annotate", ...SAMPLE, "-e", "misses"]).stdout,
      /cell = grid.*\n100\.00% +9\d\.\d% .* ldr /,
    );
  });

  it("is called synthetic on every screen", () => {
    for (const args of [["top"], ["annotate"], ["report", "--format", "md"], ["report", "--format", "csv"]])
      assert.match(
        asmheat([...args, ...SAMPLE])
          .stdout.split("\n", 4)
          .join(),
        /synthetic/,
        args.join(" "),
      );
  });
});
