import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { coreOf } from "../../server/isa/cores/ids";
import { armCodeOf } from "../../server/measure/counters/armEvents";
import { planGroups } from "../../server/measure/counters/groups";
import { selectEvents } from "../../server/measure/counters/selection";
import { summarize } from "../../server/measure/counters/summary";
import { SHARED } from "../support/files";
import { runs } from "../support/random";
import { requires } from "../support/tools";

const MIDRS = { n1: 0x414fd0c1, v1: 0x411fd402, n2: 0x410fd492, v2: 0x410fd4f0, v3: 0x410fd840 };

/** Synthetic counts, by Arm's names. Each group's run has a length of its own. */
function topDownOf(midr, counts, { counters = 6, hasCycleCounter = true, hasSpe = false } = {}) {
  const selection = selectEvents({}, { architecture: "aarch64", cores: [coreOf(midr)] });
  const nameOf = ({ name }) => ({ cycles: "CPU_CYCLES", instructions: "INST_RETIRED" })[name] ?? name;
  const events = selection.events.filter((event) => nameOf(event) in counts);
  const passes = planGroups(events, selection.bundles, { counters, hasCycleCounter }).map((group, index) => ({
    events: group,
    runs: [
      group.map((event) => ({
        name: event.spec,
        value: counts[nameOf(event)] * (index + 1),
        unit: "",
        coverage: 1,
      })),
    ],
  }));
  const armEvents = events.map(({ armCode }) => armCode);
  return { ...summarize(selection, passes, { armEvents, hasSpe }).topDown, passes };
}

const percents = ({ metrics }) => metrics.map(({ percent }) => percent && Number(percent.toFixed(6)));

describe("top-down", () => {
  describe("against Arm's published files", () => {
    requires("shared");
    const published = (core) =>
      JSON.parse(fs.readFileSync(path.join(SHARED, `arm-telemetry/neoverse-${core}.json`), "utf8"));

    for (const [core, midr] of Object.entries(MIDRS)) {
      it(`gives every first-stage metric of Neoverse ${core.toUpperCase()}, with any number of counters`, () => {
        const { events, metrics, groups, methodologies } = published(core);
        const names = methodologies.topdown_methodology.metric_grouping.stage_1.flatMap(
          (group) => groups.metrics[group].metrics,
        );
        const counts = fc.record(
          Object.fromEntries(Object.keys(events).map((name) => [name, fc.integer({ min: 1e6, max: 1e9 })])),
        );
        const check = (counts, counters, hasCycleCounter) => {
          const ours = topDownOf(midr, counts, { counters, hasCycleCounter }).metrics;
          assert.deepEqual(ours.map(({ name }) => name).sort(), names.toSorted());
          for (const { name, percent } of ours) {
            const expected = new Function(...Object.keys(counts), `return ${metrics[name].formula}`)(
              ...Object.values(counts),
            );
            assert.ok(
              percent !== null && Math.abs(percent - expected) <= 1e-6 * (1 + Math.abs(expected)),
              `${name}: ${percent} for ${expected}`,
            );
          }
        };
        fc.assert(fc.property(counts, fc.integer({ min: 2, max: 8 }), fc.boolean(), check), runs(20));
      });
    }

    it("knows the code of every event that is not particular to one core", () => {
      for (const core of Object.keys(MIDRS))
        for (const [name, { code }] of Object.entries(published(core).events))
          assert.equal(armCodeOf(name), name.startsWith("IMP_") ? undefined : Number(code), name);
    });
  });

  const SLOTS = {
    CPU_CYCLES: 1000,
    STALL_SLOT: 4000,
    STALL_SLOT_FRONTEND: 1600,
    STALL_SLOT_BACKEND: 2400,
    BR_MIS_PRED: 10,
    OP_RETIRED: 900,
    OP_SPEC: 1000,
  };

  it("matches figures worked out on paper, and counts the first level as one group", () => {
    const v2 = topDownOf(MIDRS.v2, SLOTS);
    // 20 - 1, 30 - 3, a tenth of 50 + 4, and nine tenths of 50.
    assert.deepEqual(percents(v2), [19, 27, 9, 45]);
    assert.equal(v2.passes.length, 1);
    assert.deepEqual(percents(topDownOf(MIDRS.v1, SLOTS)), [16, 30, 9, 45]);
  });

  it("corrects the stalled slots of N2 only before r0p3", () => {
    assert.deepEqual(percents(topDownOf(0x410fd492, SLOTS)), [11, 45, 8, 36]);
    assert.deepEqual(percents(topDownOf(0x410fd493, SLOTS)), [31, 45, 6, 18]);
  });

  it("ends in what bounds the program, and what to record next", () => {
    const stalled = {
      ...SLOTS,
      STALL_SLOT: 7000,
      STALL_SLOT_FRONTEND: 600,
      STALL_SLOT_BACKEND: 6400,
      INST_RETIRED: 1000,
    };
    const misses = (count) => ({ L1D_CACHE_REFILL: count, L2D_CACHE_REFILL: count, DTLB_WALK: 0 });
    const v3 = {
      ...stalled,
      STALL_FRONTEND_FLUSH: 1,
      STALL_BACKEND: 500,
      STALL_BACKEND_MEMBOUND: 100,
      STALL_BACKEND_CPUBOUND: 400,
    };
    const n1 = (front, back) => ({ CPU_CYCLES: 100, STALL_FRONTEND: front, STALL_BACKEND: back });
    const cases = [
      [MIDRS.v2, SLOTS, {}, /how many instructions it runs \(45% of slots retire\); next, record cycles/],
      [
        MIDRS.v2,
        { ...stalled, ...misses(30) },
        { hasSpe: true },
        /back end \(77% of slots\), probably waiting for memory \(30.0 L2.*--mode spe/,
      ],
      [MIDRS.v2, { ...stalled, ...misses(30) }, {}, /--mode counters.*cache-misses/],
      [MIDRS.v2, { ...stalled, ...misses(1) }, { hasSpe: true }, /in the core itself.*record cycles/],
      [MIDRS.v2, { ...SLOTS, OP_RETIRED: 200 }, {}, /bad speculation \(44% of slots\).*branch-misses/],
      [MIDRS.v3, v3, {}, /the core itself in 80% of its stalls/],
      [MIDRS.n1, n1(50, 10), {}, /front end \(50% of cycles\)/],
      [MIDRS.n1, n1(5, 10), {}, /neither end stalls for over 10% of cycles/],
      [MIDRS.n1, n1(0, 0), {}, /cannot say/],
      [MIDRS.v1, { CPU_CYCLES: 1000, STALL_SLOT_BACKEND: 800 }, {}, /cannot say/],
    ];
    for (const [midr, counts, pmu, expected] of cases)
      assert.match(topDownOf(midr, counts, pmu).verdict, expected);
  });
});
