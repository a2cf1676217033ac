// Analyses a few lines of assembly, through a real ELF file and, if they carry samples, a synthetic recording.
//
// The lines are the body of a function `f`; x86 is in Intel syntax. After `;;` a line gives its samples: a number for
// cycles, `cache-misses=N` or `branch-misses=N`, or synthetic SPE records of the kinds in `OPERATIONS`, such as `miss=N`.
// What follows a line `---` comes after the function.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { analyze } from "../../server/engine/analyzed";
import { openProfile } from "../../server/measure/runs/openProfile";
import { annotate } from "../../server/profile/annotation";
import { Profile } from "../../server/profile/profile";
import { scratch } from "../support/files";
import { CACHE_MISSES, CYCLES, mmap, sample, syntheticRecording } from "../support/synthetic";
import { kernel, speRecording, stretches } from "../support/syntheticSpe";
import { EVENT, speRecord } from "../support/syntheticSpePackets";
import { run } from "../support/tools";

/** For `requires`. */
export const ASSEMBLER = ["llvm-mc-19", "ld.lld-19"];
export const X86 = "x86-64";

const EVENTS = { cycles: CYCLES, "cache-misses": CACHE_MISSES, "branch-misses": { type: 0, config: 5 } };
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

/** `core` is a core's name, or `X86`. */
export async function analysisOf(
  core: string,
  assembly: string,
  { exact = false, cyclesPeriod = 1000 } = {},
) {
  const [body, rest = ""] = assembly.split(/^\s*---\s*$/m);
  const lines = body.split("\n").map((line) => line.split(";;"));
  const text = `.type f, %function; .p2align 6; f: ${lines.map(([code]) => code).join("\n")}\n.size f, . - f\n${rest}\n`;
  const folder = scratch({ "f.s": text });
  assemble(core, text, ["-g", "-o", path.join(folder, "f.o")]);
  const flags = ["-shared", "-Bsymbolic", "-z", "separate-loadable-segments", `--build-id=0x${BUILD_ID}`];
  run("ld.lld-19", [...flags, "f.o", "-o", "f.so"], { cwd: folder });
  const binary = path.join(folder, "f.so");
  const program = Profile.ofProgram(binary);
  let annotation = await annotateFunction(program, "f");
  if (body.includes(";;")) {
    const samples = annotation.instructions.map(({ address, frames }) => ({
      address,
      counts: lines[frames[0]?.line - 1]?.[1] ?? "",
    }));
    annotation = await annotateFunction(
      await openProfile(writeRecording(binary, samples, { exact, cyclesPeriod })),
      "f",
    );
    program.close();
  }
  const analysis = await analyze(annotation, core);
  opened.push(annotation.profile);
  if (opened.length > 16) opened.shift().close();
  return analysis;
}

const opened: Profile[] = [];

export function annotateFunction(profile: Profile, symbol: string) {
  const module = profile.modules.find(({ binary }) => binary?.routinesWithSymbol(symbol).length);
  return annotate(profile, module.functionOf(module.binary.routinesWithSymbol(symbol)[0]));
}

/** One rule's findings. Any rewrite among them must assemble. */
export async function findingsOf(rule: string, core: string, assembly: string) {
  const analysis = await analysisOf(core, assembly);
  const findings = analysis
    .findings(analysis.measured?.evidence.mainEvent)
    .filter((found) => found.rule === rule);
  const rewrites = findings.flatMap(({ rewrite }) => rewrite?.code ?? []);
  if (rewrites.length > 0) assemble(core, rewrites.join("\n"), ["-o", "/dev/null"]);
  return findings;
}

/** The rule fires once. `expected` may give the text of where, the rewrite's lines, and a pattern for what it says. */
export async function fires(rule: string, core: string, assembly: string, expected: Expected = {}) {
  const findings = await findingsOf(rule, core, assembly);
  assert.equal(findings.length, 1, `${rule} fired ${findings.length} times on:\n${assembly}`);
  const [{ at, rewrite, summary, evidence, fix }] = findings;
  if (expected.at) assert.equal(at.text, expected.at);
  if (expected.rewrite) assert.deepEqual(rewrite?.code, expected.rewrite);
  if (expected.says) assert.match([summary, evidence, fix?.assembly, fix?.source].join(" "), expected.says);
  return findings[0];
}

interface Expected {
  at?: string;
  rewrite?: string[];
  says?: RegExp;
}

export async function staysQuiet(rule: string, core: string, assembly: string) {
  const findings = await findingsOf(rule, core, assembly);
  assert.deepEqual(
    findings.map(({ at, summary }) => `${at.text}: ${summary}`),
    [],
  );
}

function assemble(core: string, text: string, flags: string[]) {
  run(
    "llvm-mc-19",
    [...([X86, "skylake", "znver3"].includes(core) ? X86_FLAGS : ARM_FLAGS), "-filetype=obj", ...flags],
    { input: text },
  );
}

function writeRecording(binary: string, instructions: { address: number; counts: string }[], options) {
  const counts = instructions.flatMap(({ address, counts }) =>
    [...counts.matchAll(/(?:([a-z-]+)=)?(\d+)/g)].map(([, name = "cycles", count]) => ({
      address,
      name,
      count,
    })),
  );
  const file = path.join(path.dirname(binary), "perf.data");
  const mapping = { pid: 1, start: BASE, size: fs.statSync(binary).size, path: binary, buildId: BUILD_ID };
  const each = counts.flatMap((entry) =>
    Array(Number(entry.count)).fill({ ...entry, address: BASE + entry.address }),
  );
  const hasSpe = counts.some(({ name }) => name in OPERATIONS);
  fs.writeFileSync(file, hasSpe ? withSpe(mapping, each) : withCounters(mapping, each, options));
  return file;
}

function withCounters(mapping, each: { address: number; name: string }[], { exact, cyclesPeriod }) {
  const sampled = Object.keys(EVENTS).filter((name) => each.some((entry) => entry.name === name));
  const names = sampled.length > 0 ? sampled : ["cycles"];
  const samples = each.map(({ address, name }) =>
    sample({ address, event: names.indexOf(name), period: name === "cycles" ? cyclesPeriod : 1000, exact }),
  );
  return syntheticRecording(
    [mmap(mapping), ...samples],
    names.map((name) => EVENTS[name]),
  );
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
