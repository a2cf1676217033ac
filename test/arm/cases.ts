// Where the label of each program applies in its AArch64 build, and the grading of `explain` on its synthetic recordings.

import assert from "node:assert/strict";
import { DEFAULT_VIEW } from "../../server/api/profile";
import fs from "node:fs";
import path from "node:path";
import { Session } from "../../server/engine/session";
import { PROGRAMS, ROOT, SHARED } from "../support/files";
import { crossBuild } from "./program";
import { type Flavour, FLAVOURS, SyntheticRun } from "./recordings";
import { type Planting, traceOf } from "./trace";

type Built = ReturnType<typeof crossBuild>;

const FOLDERS = [
  path.join(ROOT, "test/fixtures/bottlenecks"),
  path.join(SHARED, "diagnosis/cases"),
  PROGRAMS,
];
const SVE = "-march=armv8.2-a+sve";
const inLibc = (callees: RegExp) => ({ library: "libc.so.6", callees });

export const CASES: Record<string, Planting> = {
  "access-log.c": { in: /^main/, at: /sscanf/, ...inLibc(/^__isoc99_sscanf$/) },
  "asset-paths.c": { in: /^prepare/, at: /strncpy/, ...inLibc(/^strncpy$/) },
  "block-match.c": { in: /^mismatch/, at: /uabd/ },
  "bond-value.rs": { in: /present_value/, at: /: f(mul|add)/ },
  "brighten.cpp": { in: /brighten/, at: /strb/ },
  "buckets.c": { in: /^spread/, at: /udiv/ },
  "check-digits.c": { in: /^check_value/, at: /^11: (add|umull|lsr|msub|sub w., w., w)/ },
  "common-postings.go": { in: /common/, at: /^19: b\./ },
  "debug-build.cpp": { in: /^main/, at: /bl .*iterator.*ppEv/ },
  "dormant-accounts.rs": { in: /dormant_funds/, at: /^17: ldr w/ },
  "early-exit.cpp": { in: /count_like/, at: /ldr w5/, via: [/^12: cmp/], flags: SVE },
  "edge-strength.c": { in: /^filter_row/, at: /madd/ },
  "energy.c": { in: /^energy/, at: /fadda/, flags: SVE },
  "envelope.cpp": { in: /process/, at: /: f(sub|madd)/ },
  "factor-sieve.go": { in: /main.main/, at: /^12: ldr w/ },
  "flood-fill.cpp": { in: /fill/, at: /^23: bl .*_Znwm/, ...inLibc(/^malloc$/) },
  "formula-tree.c": { in: /^main/, at: /^22: bl .*free/, ...inLibc(/^free$/) },
  "frame-check.c": { in: /^main/, at: /^16: (eor|and|ldr )/ },
  "geo-ranges.cpp": { in: /locate/, at: /^13: ldr w/ },
  "getter.c": { in: /^total/, at: /bl .*cell/ },
  "ink-coverage.go": { in: /coverage/, at: /^28: blr/, callees: /Page..Level$/ },
  "keystream.c": { in: /^refill/, at: /usra/ },
  "knight-moves.go": { in: /moves/, at: /growslice/, callees: /^runtime.growslice$/ },
  "length-each-time.c": { in: /^rotate/, at: /^7: bl/, callees: /^__strlen_asimd$/, flags: "-static" },
  "masked-sink.c": { in: /^send_masked/, at: /blr/, callees: /^put_memory$/ },
  "median-patch.rs": { in: /denoise/, at: /^11: b\./ },
  "mix-tracks.c": { in: /^fade/, at: /mul/ },
  "nested-columns.cpp": { in: /column_means/, at: /ldr d1/ },
  "outer-chase.c": { in: /^walk/, at: /ldr w/ },
  "pack-offsets.c": { in: /^pack/, at: /^14: b\./ },
  "parity-stripe.rs": { in: /absorb/, at: /^8: eor/ },
  "partition.c": { in: /^split/, at: /^11: b\./ },
  "payroll.cpp": { in: /^main/, at: /^34: blr/, callees: /3payEl$/ },
  "quote-states.go": { in: /validate/, at: /^16: (ubfx|add x9|ldrb)/ },
  "rate-lookup.go": { in: /Convert/, at: /ldaddal/, via: [/^22: ldaddal/] },
  "rotate-scan.c": { in: /^rotate/, at: /^10: str/ },
  "route-match.rs": { in: /score/, at: /^9: bl .*___rust_alloc>/, ...inLibc(/^malloc$/) },
  "running-total.c": { in: /^add/, at: /: (ldr d0|fadd|str)/ },
  "scratch-vector.cpp": { in: /window_peak/, at: /realloc_insert/, ...inLibc(/^malloc$/) },
  "seen-filter.c": { in: /^main/, at: /^21: ldr/ },
  "sensor-range.cpp": { in: /calibrate/, at: /^12: ldrsh/ },
  "shared-tariff.cpp": { in: /quote/, at: /^11: bl .*ldadd/, via: [/^17: bl .*ldadd/] },
  "shift-rota.go": { in: /shortfall/, at: /sdiv/ },
  "short-codes.rs": { in: /encode/, at: /udiv/ },
  "shortRows.c": { in: /^total/, at: /ld1w/, via: [/uaddv/] },
  "small-table.c": { in: /^mix/, at: /^11: ldr/ },
  "spell-distance.rs": { in: /distance/, at: /^13: bl .*3min/ },
  "standardise.c": { in: /^transform/, at: /fdiv v/ },
  "stock-levels.rs": { in: /restock/, at: /strh/ },
  "tally.c": { in: /^scan/, at: /^10: bl/ },
  "ticket-backlog.go": { in: /workload/, at: /^20: ldp/ },
  "tone-curve.cpp": { in: /apply/, at: /bl .*pow/, library: "libm.so.6", callees: /^pow$/ },
  "tone-dial.cpp": { in: /render/, at: /: f(n?mul|madd)/ },
  "trail-steps.go": { in: /advance/, at: /newobject/, callees: /^runtime.mallocgc$/ },
  "transfer-meter.go": { in: /forward/, at: /ldaddal/, via: [/^19: ldaddal/] },
  "tuned.c": { in: /^scale_add/, at: /fmla/ },
  "unhex.c": { in: /^main/, at: /^15: b\./ },
  "viewport-cull.cpp": { in: /cull/, at: /^13: b\./ },
  "visit-cells.cpp": { in: /Grid6update/, at: /blr/, callees: /handlerIFiiEZ4mainEUliE_.*_M_invoke/ },
  "voxel-centre.cpp": { in: /moments/, at: /udiv/ },
  "widget-kinds.cpp": {
    in: /button_width/,
    at: /dynamic_cast/,
    library: "libstdc++.so.6",
    callees: /^__dynamic_cast$/,
  },
  "wind-speed.cpp": { in: /speeds/, at: /fsqrt/ },
};

export const NEEDS = ["shared", "aarch64-linux-gnu-g++", "llvm-symbolizer-19"];

export const QUICK_CASES = [
  ...["brighten.cpp", "buckets.c", "debug-build.cpp", "energy.c", "getter.c", "length-each-time.c"],
  ...["outer-chase.c", "partition.c", "scratch-vector.cpp", "tally.c", "tuned.c"],
];

const COUNTED = ["memory", "branch"];
/** These wait for stores. A store is done before its line has come, so SPE alone shows no cost. */
const SLOW_STORES = ["rotate-scan.c"];

/** With cycles alone and no registers, nothing shows whether the loads of these hit. */
const NEED_MISSES = [
  ...[
    "block-match.c",
    "dormant-accounts.rs",
    "geo-ranges.cpp",
    "keystream.c",
    "nested-columns.cpp",
    "outer-chase.c",
  ],
  ...["quote-states.go", "rotate-scan.c", "shortRows.c", "small-table.c", "ticket-backlog.go", "tuned.c"],
];

/** Builds a case, and opens each of its recordings in turn. */
export async function forEachRecording(
  name: string,
  check: (session: Session, flavour: Flavour, built: Built) => Promise<void>,
) {
  const source = FOLDERS.map((folder) => path.join(folder, name)).find((file) => fs.existsSync(file));
  const built = crossBuild(source, CASES[name].flags);
  const [cause] = built.causes;
  const run = new SyntheticRun(traceOf(built.binary, path.extname(name), cause, CASES[name]), cause);
  for (const flavour of FLAVOURS) {
    const file = `${built.binary}.${flavour}.data`;
    fs.writeFileSync(file, run.recording(flavour));
    const session = await Session.open({ path: file });
    await check(session, flavour, built).finally(() => session.close());
  }
}

/** The first answer must have a cause of the label's, on a line at fault. */
export function itExplains(name: string) {
  it(`gives ${name} its cause`, () =>
    forEachRecording(name, async (session, flavour, { causes, linesAtFault }) => {
      const [{ limit, source }] = (await session.explain(DEFAULT_VIEW)).answers;
      if (limit.cause === "unknown" && flavour === "cycles" && NEED_MISSES.includes(name)) return;
      // With no time, only counted causes show, and with no stacks a library has no caller.
      if (flavour === "spe alone" && (!COUNTED.includes(causes[0]) || SLOW_STORES.includes(name)))
        return assert.ok([...causes, "unknown"].includes(limit.cause), limit.cause);
      const said = `${flavour}: ${limit.cause} at line ${source?.line}`;
      assert.ok(causes.includes(limit.cause), said);
      assert.ok(linesAtFault.length === 0 || linesAtFault.includes(source.line), said);
    }));
}
