// Analyses a few lines of assembly through a real ELF file and, if they carry samples, a synthetic SPE recording. It
// takes the text that snippet.ts describes, and also SPE records of the kinds in `OPERATIONS`, such as `miss=N`.

import fs from "node:fs";
import path from "node:path";
import { analyze } from "../../server/engine/open/analyze";
import { openProfile } from "../../server/measure/runs/openProfile";
import { annotate } from "../../server/profile/annotation";
import { Profile } from "../../server/profile/profile";
import { scratch } from "../support/files";
import { kernel, speRecording, stretches } from "../support/syntheticSpe";
import { EVENT, speRecord } from "../support/syntheticSpePackets";
import { run } from "../support/tools";
import { architectureOf, partsOf, samplesIn } from "./snippet";

/** These are the tools that this file `requires`. */
export const ASSEMBLER = ["llvm-mc-19", "ld.lld-19"];

const LOAD = { operation: "load", issue: 2, events: EVENT.l1Access | EVENT.tlbAccess } as const;
const OPERATIONS = {
  op: { total: 4, issue: 3 },
  hit: { ...LOAD, total: 6 },
  miss: { ...LOAD, total: 302, events: LOAD.events | EVENT.l1Miss | EVENT.tlbMiss },
  predicted: { operation: "branch", total: 4, issue: 3 },
  mispredicted: { operation: "branch", total: 4, issue: 3, events: EVENT.mispredict },
} as const;
const BUILD_ID = "a5".repeat(20);
const BASE = 0x5555_0000_0000;
const X86_FLAGS = ["-triple=x86_64-linux-gnu", "--x86-asm-syntax=intel"];
const ARM_FLAGS = ["-triple=aarch64-linux-gnu", "-mattr=+all"];

/** Gives the annotation of `f`, whose profile the caller closes. `lines` has the line of each instruction, from 0. */
export async function link(core: string, assembly: string) {
  const { lines, rest } = partsOf(assembly);
  const text = `.type f, %function; .p2align 6; f: ${lines.map(({ code }) => code).join("\n")}\n.size f, . - f\n${rest}\n`;
  const folder = scratch();
  const target = architectureOf(core) === "x86-64" ? X86_FLAGS : ARM_FLAGS;
  run("llvm-mc-19", [...target, "-filetype=obj", "-g", "-o", "f.o"], { input: text, cwd: folder });
  const flags = ["-shared", "-Bsymbolic", "-z", "separate-loadable-segments", `--build-id=0x${BUILD_ID}`];
  run("ld.lld-19", [...flags, "f.o", "-o", "f.so"], { cwd: folder });
  const binary = path.join(folder, "f.so");
  const annotation = await annotateFunction(Profile.ofProgram(binary), "f");
  return {
    binary,
    annotation,
    lines: annotation.instructions.map(({ frames }) => (frames[0]?.line ?? 0) - 1),
  };
}

export async function linkedAnalysisOf(core: string, assembly: string) {
  const { binary, annotation, lines } = await link(core, assembly);
  opened.push(annotation.profile);
  while (opened.length > 16) opened.shift().close();
  if (!assembly.includes(";;")) return analyze(annotation, core);
  const counts = samplesIn(assembly, lines);
  const samples = annotation.instructions.flatMap(({ address }, index) =>
    counts[index].flatMap(({ name, count }) => Array(count).fill({ name, address: BASE + address })),
  );
  const file = path.join(path.dirname(binary), "perf.data");
  const mapping = { pid: 1, start: BASE, size: fs.statSync(binary).size, path: binary, buildId: BUILD_ID };
  fs.writeFileSync(file, withSpe(mapping, samples));
  const profile = await openProfile(file);
  opened.push(profile);
  return analyze(await annotateFunction(profile, "f"), core);
}

/** An analysis reads its binary lazily, so the latest stay open. */
const opened: Profile[] = [];

export function annotateFunction(profile: Profile, symbol: string) {
  const module = profile.modules.find(({ binary }) => binary?.routinesWithSymbol(symbol).length);
  return annotate(profile, module.functionOf(module.binary.routinesWithSymbol(symbol)[0]));
}

function withSpe(mapping, each: { address: number; name: string }[]) {
  const cycles = each
    .filter(({ name }) => name === "cycles")
    .map(({ address }) => kernel.cycles({ pid: 1, address, time: 2 }));
  const records = each
    .filter(({ name }) => name in OPERATIONS)
    .map(({ address, name }) => speRecord({ pc: address, ...OPERATIONS[name] }));
  return speRecording([kernel.mmap(mapping), ...cycles, ...stretches(Buffer.concat(records))], {
    cycles: cycles.length > 0,
  });
}
