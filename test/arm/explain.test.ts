import assert from "node:assert/strict";
import { DEFAULT_VIEW } from "../../server/api/profile";
import { requires } from "../support/tools";
import { forEachRecording, itExplains, NEEDS, QUICK_CASES } from "./cases";

describe("explain, on synthetic recordings of AArch64 builds", () => {
  requires(...NEEDS);

  QUICK_CASES.forEach(itExplains);

  it("gives a share of latency and no gain from SPE alone", () =>
    forEachRecording("partition.c", async (session, flavour) => {
      const [{ limit, gain, isOfLatency }] = (await session.explain(DEFAULT_VIEW)).answers;
      const isAlone = flavour === "spe alone";
      assert.deepEqual([limit.cause, gain === undefined, isOfLatency === true], ["branch", isAlone, isAlone]);
    }));

  for (const name of ["shortRows.c", "early-exit.cpp"])
    it(`takes no inner loop of ${name} that leaves at once for a stream to prefetch`, () =>
      forEachRecording(name, async (session, flavour) => {
        if (flavour === "cycles") return;
        const [{ limit, function: hot }] = (await session.explain(DEFAULT_VIEW)).answers;
        assert.match(`${limit.cause} ${limit.pattern}`, /^memory (scattered|search)$/);
        const { findings } = (await session.listing(hot.id, DEFAULT_VIEW)).analysis;
        const { address } = findings.find(({ rule }) => rule === "missing-load").facts;
        assert.deepEqual(
          [address.kind, address.isStream, address.stride],
          ["indirect", false, undefined],
          flavour,
        );
      }));
});
