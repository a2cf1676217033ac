import assert from "node:assert/strict";
import fc from "fast-check";
import { UserError } from "../../server/base/errors";
import { describeEvent, splitEvents } from "../../server/measure/counters/events";
import { planGroups } from "../../server/measure/counters/groups";
import { selectEvents } from "../../server/measure/counters/selection";
import { parseStatLine, readingOf } from "../../server/measure/counters/statLines";
import { parseTable } from "../../server/measure/counters/table";
import { runs } from "../support/random";

describe("the events of stat", () => {
  it("are split as perf splits them", () => {
    assert.deepEqual(
      splitEvents("cycles:u, cpu/event=0x3c,umask=1/k,{r11,a:k,msr/tsc/}:u,sched:*,mem:0x10/8:w,msr/tsc/,"),
      [
        ["cycles:u"],
        ["cpu/event=0x3c,umask=1/k"],
        ["r11:u", "a:ku", "msr/tsc/u"],
        ["sched:*"],
        ["mem:0x10/8:w"],
        ["msr/tsc/"],
      ],
    );
    for (const wrong of ["", "{a,b", "a;b", "-o", "a b", "$(id)"])
      assert.throws(() => splitEvents(wrong), UserError, wrong);
  });

  it("become raw codes by Arm's names, but only on Arm", () => {
    const specs = (isArm) =>
      ["L1D_CACHE_REFILL", "stall_backend_mem:u", "0x17", "r0008", "cycles"].map(
        (name) => describeEvent(name, isArm).spec,
      );
    assert.deepEqual(specs(true), ["r3", "r4005:u", "r17", "r0008", "cycles"]);
    assert.deepEqual(specs(false), [undefined, undefined, "r17", "r0008", "cycles"]);
  });

  it("have ratios however they are written, but not across modifiers", () => {
    const events = [
      "r08,cycles,l1d_cache,L1D_CACHE_REFILL,LD_SPEC,INST_SPEC,branches:u,branch-misses,LLC-loads,LLC-load-misses",
    ];
    const { ratios } = selectEvents(
      { events, ratios: ["LD_SPEC,cycles"] },
      { architecture: "aarch64", cores: [] },
    );
    assert.deepEqual(
      ratios.map(({ numerator, name }) => `${numerator.name} ${name}`),
      [
        "LD_SPEC % of cycles",
        "r08 IPC",
        "L1D_CACHE_REFILL % of l1d_cache",
        "L1D_CACHE_REFILL MPKI",
        "LD_SPEC % of INST_SPEC",
        "branch-misses MPKI",
        "LLC-load-misses % of LLC-loads",
        "LLC-load-misses MPKI",
      ],
    );
  });

  it("are all planned, in groups that fit, with each pair together", () => {
    const events = ["cycles", ..."abcdefghijkl"].map((name) => describeEvent(name, false));
    const pair = fc.tuple(fc.constantFrom(...events), fc.constantFrom(...events));
    const check = (pairs, counters, hasCycleCounter) => {
      const groups = planGroups(events, pairs, { counters, hasCycleCounter });
      for (const group of groups)
        assert.ok(group.filter((event) => !hasCycleCounter || event !== events[0]).length <= counters);
      for (const wanted of [...pairs, ...events.map((event) => [event])])
        assert.ok(groups.some((group) => wanted.every((event) => group.includes(event))));
    };
    fc.assert(fc.property(fc.array(pair), fc.integer({ min: 2, max: 8 }), fc.boolean(), check), runs(200));
  });
});

describe("the rows of perf stat", () => {
  const read = (spec, ...lines) =>
    readingOf(
      spec,
      lines.flatMap((line) => parseStatLine(line) ?? []),
    );

  it("read the same with any decimal mark", () => {
    for (const mark of [".", ",", "\u066b"]) {
      const reading = read(
        "task-clock",
        "# started on",
        "",
        `1234${mark}56;msec;task-clock;9;49${mark}50;0${mark}7;CPUs utilized\r`,
      );
      assert.deepEqual(reading, { value: 1234.56, unit: "msec", coverage: 0.495, isUserOnly: false });
    }
  });

  it("give times the same unit, whichever perf printed them", () => {
    const amountOf = (spec, line) => [read(spec, line).value, read(spec, line).unit];
    assert.deepEqual(amountOf("task-clock", "327532597;;task-clock;327532597;100.00;;"), [
      327.532597,
      "msec",
    ]);
    assert.deepEqual(amountOf("cpu-clock", "2000000;;cpu-clock:u;2000000;100.00;;"), [2, "msec"]);
    assert.deepEqual(amountOf("duration_time", "102308722;;duration_time;1;100.00;;"), [102308722, "ns"]);
  });

  it("are read from a table too (a synthetic one)", () => {
    const table = `
 Performance counter stats for './grid':

              1,50 msec task-clock:u        #    0,016 CPUs utilized     
               900      instructions        #    1,20  insn per cycle
                                            #    0,30  stalled cycles per insn  (62,50%)
     <not counted>      cpu_atom/cycles/                                        (0,00%)
   <not supported>      r17                 

       0,102566106 seconds time elapsed

       0,002585000 seconds user
Some events weren't counted. Try disabling the NMI watchdog:`;
    assert.deepEqual(parseTable(table.split("\n")).map(Object.values), [
      ["task-clock:u", 1.5, "msec", 1],
      ["instructions", 900, "", 0.625],
      ["cpu_atom/cycles/", "not-counted", "", 0],
      ["r17", "not-supported", "", 1],
      ["duration_time", 102566106, "ns", 1],
      ["user_time", 2585000, "ns", 1],
    ]);
  });

  it("never make a number of what was not counted", () => {
    assert.equal(read("cycles", "<not supported>;;cycles;0;100.00;;").value, "not-supported");
    assert.equal(read("cycles", "<not counted>;;cycles;0;0.00;;").value, "not-counted");
    assert.equal(read("cycles", ";;;;;0.50;stalled cycles per insn", "5;;ref-cycles;1;100.00;;"), undefined);
    fc.assert(
      fc.property(fc.string(), (text) => !Number.isNaN(parseStatLine(`${text};;cycles;1;100`)?.value)),
      runs(200),
    );
  });

  it("are found under the names that perf gives them", () => {
    assert.equal(read("cycles", "7;;cycles:u;1;100.00;;").isUserOnly, true);
    assert.equal(read("cpu/event=1,name=mine/", "7;;mine;1;100.00;;").value, 7);
    assert.equal(
      read("sched:sched_w*", "1;;sched:sched_wakeup;1;100.00;;", "2;;sched:sched_waking;1;100.00;;").value,
      3,
    );
  });

  it("add up the kinds of core of a hybrid CPU, without perf's scaling", () => {
    const reading = read(
      "cycles:u",
      "1000;;cpu_core/cycles:u/;75;75.00;;",
      "400;;cpu_atom/cycles/u;25;25.00;;",
    );
    assert.deepEqual([reading.value, reading.coverage], [850, 1]);
  });
});
