// Holds our loop estimates against llvm-mca's, on the loops of a binary that are one block with no call.

import assert from "node:assert/strict";
import { join } from "node:path";
import type { Analysis } from "../../server/analysis/analysis";
import type { Op } from "../../server/analysis/code";
import { estimateLoop } from "../../server/analysis/estimate";
import { Path } from "../../server/analysis/values/path";
import { advance } from "../../server/base/address";
import { analyze } from "../../server/engine/open/analyze";
import { coreNamed } from "../../server/isa/cores/choose";
import { annotate } from "../../server/profile/annotation";
import { Profile } from "../../server/profile/profile";
import { PROGRAMS, scratch } from "../support/files";
import { run } from "../support/tools";

/** Enough that filling the pipeline once hardly counts. */
const ITERATIONS = 200;
const TARGETS = {
  aarch64: ["-mtriple=aarch64-linux-gnu", "-mattr=+all"],
  "x86-64": ["-mtriple=x86_64-linux-gnu", "--x86-asm-syntax=intel"],
};

async function* analysesOf(file: string, core?: string): AsyncGenerator<[string, Analysis]> {
  const profile = Profile.ofProgram(file);
  const [module] = profile.modules;
  const { binary } = module;
  const text = binary.code.section(".text");
  for (let address = text.start; address < text.end;) {
    const routine = binary.routineAt(address);
    address = routine?.end ?? advance(address, 1);
    if (!routine) continue;
    const subject = module.functionOf(routine);
    yield [subject.label, await analyze(await annotate(profile, subject), core)];
  }
  profile.close();
}

/** By their text, so that a loop that several builds share counts once. */
async function simpleLoopsOf(files: string[]) {
  const loops = new Map<string, { name: string; path: Op[] }>();
  for (const file of files)
    for await (const [name, { code }] of analysesOf(file))
      for (const { blocks } of code.loops) {
        const path = blocks[0].ops;
        if (blocks.length === 1 && !path.some(({ transfer }) => transfer === "call"))
          loops.set(textOf(path), { name, path });
      }
  return [...loops.values()];
}

function compareWithMca(cpu: string, loops: { name: string; path: Op[] }[], version: number) {
  const { architecture } = loops[0].path[0].code;
  const { model } = coreNamed(architecture, cpu);
  const input = loops.map(({ path }) => `# LLVM-MCA-BEGIN\n${textOf(path)}\n# LLVM-MCA-END\n`).join("");
  const views = ["-instruction-info=0", "-resource-pressure=0"];
  const flags = [...TARGETS[architecture], `-mcpu=${cpu}`, `-iterations=${ITERATIONS}`, ...views];
  const totals = [...run(`llvm-mca-${version}`, flags, { input }).matchAll(/^Total Cycles: +(\d+)/gm)];
  assert.equal(totals.length, loops.length);
  return loops.map(({ name, path }, index) => {
    const [ours, theirs] = [
      estimateLoop(model, new Path(path))?.cycles,
      Number(totals[index][1]) / ITERATIONS,
    ];
    return { name, path, ours, theirs, agrees: Math.abs(ours - theirs) <= theirs * 0.25 };
  });
}

/** LLVM does not take every constant as capstone writes it, and an SVE mask's value makes no difference. */
function textOf(path: Op[]) {
  const namesAddress = ({ instruction, text }: Op) =>
    instruction.target !== undefined || /^adrp? x/.test(text);
  const lines = path.map((op) => (namesAddress(op) ? op.text.replace(/\S+$/, "label") : op.text));
  return lines.map((line) => line.replace(/^((?:and|orr|eor) z.*#)\w+$/, "$11")).join("\n");
}

/**
 * llvm-mca starts an instruction as a whole, so the base of a post-index store waits for the data to be stored. Where
 * that data is loaded through the same base, it sees a chain that the hardware does not have.
 */
function updatesInPlace(path: Op[]) {
  const accesses = path.flatMap(({ effects }) => effects?.accesses ?? []);
  const stepped = accesses.filter(({ stores, step }) => stores && step !== undefined).map(({ base }) => base);
  return accesses.some(({ loads, base }) => loads && stepped.includes(base));
}

/** The simple loops of kernels.c, as each of some command lines builds it. */
export function kernelLoopsOf(builds: string[]) {
  const libraries = builds.map((build) => {
    const [compiler, ...flags] = build.split(" ");
    const cwd = scratch();
    run(compiler, [...flags, "-fno-math-errno", "-c", join(PROGRAMS, "kernels.c")], { cwd });
    run("ld.lld-19", ["-shared", "kernels.o", "-o", "kernels.so"], { cwd });
    return join(cwd, "kernels.so");
  });
  return simpleLoopsOf(libraries);
}

/** `least` is the share that must be within 25% of llvm-mca. On Arm, so must 90% of the loops that it models well. */
export function assertEstimatesAgree(
  core: string,
  loops: { name: string; path: Op[] }[],
  version = 19,
  least = 0.8,
) {
  const results = compareWithMca(core, loops, version);
  assertAgreement(results, least);
  if (loops[0].path[0].code.architecture === "aarch64")
    assertAgreement(
      results.filter(({ path }) => !updatesInPlace(path)),
      0.9,
    );
}

function assertAgreement(results: ReturnType<typeof compareWithMca>, share: number) {
  const misses = results.filter(({ agrees }) => !agrees);
  const list = misses.map(({ name, ours, theirs }) => `${name}: ${ours}, not ${theirs}`).join("\n");
  assert.ok(results.length >= 60, `only ${results.length} loops`);
  assert.ok(
    misses.length <= results.length * (1 - share),
    `${misses.length} of ${results.length} differ:\n${list}`,
  );
}
