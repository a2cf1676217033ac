import assert from "node:assert/strict";
import { compiledClasses } from "../runtime/managed";
import { asmheatJson, requires, run } from "../support/tools";
import { GUEST_NEEDS } from "./guest";
import { folder, guest, json, leftovers, useGuest } from "./guestProject";

describe("Java on an emulated arm64 host", () => {
  requires(...GUEST_NEEDS, "arm64 java", "javac");
  useGuest(["java"]);

  it("gets AArch64 assembly, tiers and lines from the agent", async () => {
    const input = run("tar", ["-c", "tally"], { cwd: compiledClasses(), encoding: "buffer" });
    guest.client.ssh("graviton", "busybox tar -x", { input });
    await json("record", "graviton", "--", "java", "-XX:+UseSerialGC", "-Xbatch", "tally.Report", "3000");
    const listing = asmheatJson("annotate", ["perf.data", "-f", "tally"], { cwd: folder });
    assert.match(listing.function.name, /^tally\.Sums\.tally\(long\[\], long\) \[C[12]/);
    const divides = listing.instructions.filter(({ text }) => text.startsWith("sdiv"));
    // C2 gives some unrolled copies of the division to the line of the loop.
    const lines = new Set(divides.map(({ source }) => source[0].line));
    lines.delete(10);
    assert.deepEqual([listing.architecture, [...lines]], ["aarch64", [11]]);
    assert.deepEqual(leftovers(), []);
  });
});
