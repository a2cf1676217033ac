// Analyses a few lines of assembly, written as snippet.ts describes, with no system tool.
//
// Their bytes are kept in assembled.jsonl. Text that is not there yet is assembled with LLVM and added, so commit that
// file with the test. To drop the entries that no test uses, delete it and run the tests.

import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { Analysis, RULE_IDS } from "../../server/analysis/analysis";
import { lazy } from "../../server/base/collections";
import { coreNamed } from "../../server/isa/cores/choose";
import { INSTRUCTION_SETS } from "../../server/isa/sets";
import { functionCodeOf } from "../../server/profile/functionCode";
import { wordsOf } from "../../server/report/findings/words";
import { ROOT } from "../support/files";
import { link, linkedAnalysisOf } from "./linked";
import { architectureOf, partsOf, samplesIn } from "./snippet";
import { evidenceFrom, restoreCode, storeCode } from "./storedCode";

export { X86 } from "./snippet";

const STORE = path.join(ROOT, "test/fixtures/assembled.jsonl");
const SPE_RECORDS = /\b(op|hit|miss|predicted|mispredicted)=/;
/** It holds a literal pool, or a table of 256 words. */
const TRAILING_BYTES = 1100;

const store = lazy(() => {
  const lines = fs.existsSync(STORE) ? fs.readFileSync(STORE, "utf8").trimEnd().split("\n") : [];
  return new Map(lines.map((line) => JSON.parse(line)).map((entry) => [entry.key, entry]));
});

async function assembled(core: string, assembly: string) {
  const { lines, rest } = partsOf(assembly);
  const text = [architectureOf(core), ...lines.map(({ code }) => code.trim()), rest].join("\n");
  const key = createHash("sha256").update(text).digest("hex").slice(0, 12);
  if (store().has(key)) return store().get(key);
  assert.ok(
    !process.env.CI,
    `${STORE} lacks this code. Run the test outside CI, and commit that file.\n${text}`,
  );
  const linked = await link(core, assembly);
  const code = storeCode(
    await functionCodeOf(linked.annotation),
    rest || text.includes("=") ? TRAILING_BYTES : 0,
  );
  linked.annotation.profile.close();
  const entry = { key, ...code, lines: linked.lines };
  fs.appendFileSync(STORE, `${JSON.stringify(entry)}\n`);
  store().set(key, entry);
  return entry;
}

/** `core` is a core's name, or `X86`. Text with SPE records goes through a real recording, and needs `ASSEMBLER`. */
export async function analysisOf(core: string, assembly: string, options: Options = {}) {
  if (SPE_RECORDS.test(assembly)) return linkedAnalysisOf(core, assembly);
  const stored = await assembled(core, assembly);
  const code = { ...(await restoreCode(stored)), language: options.language };
  return analysisOfCode(core, code, assembly, stored.lines, options);
}

/** For generated AArch64 code, with one instruction on each line, spelled as the listing spells it. It starts at 0. */
export function analysisOfListing(core: string, listing: string) {
  const instructions = partsOf(listing).lines.map(({ code }, index) => {
    const [mnemonic, ...operands] = code.trim().split(" ");
    const [spelling, address] = [{ mnemonic, operands: operands.join(" ") }, index * 4];
    return {
      ...spelling,
      address,
      size: 4,
      ...INSTRUCTION_SETS.aarch64.flowOf(spelling, address + 4, address),
    };
  });
  const image = { read: () => Buffer.alloc(0), pointerAt: () => undefined };
  const code = { architecture: "aarch64", instructions, convention: "c", sideEntries: [], image };
  return analysisOfCode(core, code, listing, [...instructions.keys()]);
}

interface Options {
  exact?: boolean;
  cyclesPeriod?: number;
  language?: string;
}

function analysisOfCode(core: string, code, text: string, lines: number[], options: Options = {}) {
  const evidence = text.includes(";;") ? evidenceFrom(samplesIn(text, lines), options) : undefined;
  return new Analysis(code, coreNamed(code.architecture, core), evidence);
}

/** One rule's findings, with their words. Any rewrite among them must assemble. */
export async function findingsOf(rule: string, core: string, assembly: string, options: Options = {}) {
  const analysis = await analysisOf(core, assembly, options);
  const findings = analysis
    .findings(analysis.measured?.evidence.mainEvent)
    .filter((found) => found.rule === rule);
  const rewrites = findings.flatMap(({ rewrite }) => rewrite?.code ?? []);
  if (rewrites.length > 0) await assembled(core, rewrites.join("\n"));
  return findings.map((finding) => ({ ...finding, ...wordsOf(finding) }));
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
  assert.ok(RULE_IDS.includes(rule), `There is no rule ${rule}.`);
  const findings = await findingsOf(rule, core, assembly);
  assert.deepEqual(
    findings.map(({ at, summary }) => `${at.text}: ${summary}`),
    [],
  );
}
