// Checks rewrites by running them: natively for x86-64, and under QEMU for AArch64.

import assert from "node:assert/strict";
import path from "node:path";
import type { Op } from "../../../server/analysis/code";
import type { Finding } from "../../../server/api/analysis";
import { wordsOf } from "../../../server/report/findings/words";
import { PROGRAMS, scratch } from "../../support/files";
import { run } from "../../support/tools";
import { analysisOf } from "../check";
import { ASSEMBLER, linkedAnalysisOf } from "../linked";
import { X86 } from "../snippet";

/** A wider search makes bodies that are not worth keeping. */
const isWider = Object.keys(process.env).some((name) => name.startsWith("FUZZ_"));
const analysisFor = isWider ? linkedAnalysisOf : analysisOf;

export const RUNNERS = [...ASSEMBLER, "x86-64", "gcc", "aarch64-linux-gnu-gcc", "qemu-aarch64"];

/**
 * Each body is a function of a destination, a source and a value. With every rewrite of the rule applied, it must return
 * the same and leave the same in memory. Returns the rewrites of each.
 */
export async function checkRewrites(rule: string, core: string, bodies: string[]) {
  const cases = [];
  for (const body of bodies) {
    const analysis = await analysisFor(core, body);
    const findings = analysis.findings(undefined).filter((found) => found.rule === rule && found.rewrite);
    cases.push({ ops: analysis.code.ops, findings });
  }
  const functions = cases.map(({ ops, findings }, number) => [
    listing(`before${number}`, ops, []),
    listing(`after${number}`, ops, findings),
  ]);
  const table = cases.map(({ findings }, number) => {
    const mayOverlap = findings.every((finding) => !wordsOf(finding).fix.assembly.includes("overlap"));
    return `.quad before${number}, after${number}, ${Number(mayOverlap)}`;
  });
  const dialect = core === X86 ? ".intel_syntax noprefix" : ".arch armv8.1-a";
  const text = [
    dialect,
    ...functions.flat(),
    ".data; .p2align 3; .globl pairs; pairs:",
    ...table,
    ".quad 0",
    "",
  ].join("\n");
  const folder = scratch({ "pairs.s": text });
  const flags = [
    "-O1",
    "-static",
    "-Wa,--noexecstack",
    path.join(PROGRAMS, "rewrites.c"),
    "pairs.s",
    "-o",
    "pairs",
  ];
  run(core === X86 ? "gcc" : "aarch64-linux-gnu-gcc", flags, { cwd: folder });
  const program = path.join(folder, "pairs");
  const differing = (core === X86 ? run(program, []) : run("qemu-aarch64", [program])).match(/\d+/g) ?? [];
  assert.equal(differing.length, 0, functions[differing[0]]?.join("\n\n"));
  return cases.map(({ findings }) => findings.map(({ rewrite }) => rewrite.code));
}

function listing(name: string, ops: Op[], findings: Finding[]) {
  const replaced = new Map<number, string[]>();
  for (const { rewrite } of findings)
    for (const op of rewrite.replaces)
      replaced.set(op.index, op === rewrite.replaces.at(-1) ? rewrite.code : []);
  const spell = ({ text, instruction: { target } }: Op) =>
    target === undefined ? text : text.replace(/#?\w+$/, `${name}_${target}`);
  return [
    `${name}:`,
    ...ops.map((op) => `${name}_${op.address}: ${(replaced.get(op.index) ?? [spell(op)]).join("; ")}`),
  ].join("\n");
}
