import assert from "node:assert/strict";
import path from "node:path";
import { tally } from "../oracle/compare";
import { codesOf, requires } from "../support/tools";
import { GUEST_NEEDS } from "./guest";
import {
  folder,
  footprintLeftIn,
  guest,
  guestCounts,
  json,
  leftovers,
  ROUNDS,
  useGuest,
} from "./guestProject";

const [ROW_BYTES, GRID_BYTES] = [2 ** 13, 2 ** 24];

describe("an emulated arm64 host", () => {
  requires(...GUEST_NEEDS);
  useGuest([]);

  it("has its core, counters and lack of SPE reported by the doctor", async () => {
    const checkup = await json("doctor", "graviton");
    const { core, events, spe, mode, perf, kernel } = checkup;
    assert.deepEqual(
      { core, events, spe, mode },
      { core: "Neoverse N1", events: ["cycles"], spe: false, mode: "counters" },
    );
    assert.equal(`${perf}\n${kernel}\n`, guest.client.ssh("graviton", "perf --version; uname -r"));
    assert.equal(
      checkup.counters,
      Number(/(\d+) counters available/.exec(guest.client.ssh("graviton", "busybox dmesg"))[1]),
    );
    assert.deepEqual(codesOf(checkup), ["events-missing", "spe-not-described"]);
  });

  it("gives the counts of the guest's perf for a cross-built program, and footprints in place of its registers", async () => {
    const { instructions, events, architecture, problems } = await json(
      "record",
      "graviton",
      "--upload",
      "-f",
      "sum_by_columns",
      "--",
      "./grid",
      ROUNDS,
    );
    assert.deepEqual(
      [architecture, events.length, events[0].precise, codesOf({ problems })[0]],
      ["aarch64", 1, false, "events-missing"],
    );
    assert.match(events[0].name, /^cycles/);
    const ours = tally(
      instructions,
      ({ address }) => address,
      ({ samples }) => samples[events[0].name],
    );
    assert.deepEqual(ours, guestCounts(path.join(folder, "perf.data"), "sum_by_columns").samples);
    assert.deepEqual(leftovers(), []);

    const { bytes, stride } = footprintLeftIn("perf.data");
    assert.ok(bytes > GRID_BYTES / 4 && bytes < GRID_BYTES * 4, `${bytes}`);
    assert.equal(stride, ROW_BYTES);
  });
});
