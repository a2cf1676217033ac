// LLVM's instruction tables as a second opinion on ours. A suite that uses them requires `LLVM_TOOLS`.

import assert from "node:assert/strict";
import path from "node:path";
import { getOrCreate, lazy } from "../../server/base/collections";
import { disassemble } from "../../server/isa/disassemble";
import type { Architecture, Instruction } from "../../server/isa/instruction";
import { ElfFile } from "../../server/read/binary/elf";
import { ROOT, scratch } from "../support/files";
import { run } from "../support/tools";

export const LLVM_TOOLS = ["g++", "llvm-config-19"];

export interface LlvmEffects {
  /** LLVM's name for the encoding, such as `ADD64rr`. */
  opcode: string;
  /** In our names, sorted. The x86 flags are the one register `eflags`. Control and status registers are left out. */
  reads: string[];
  writes: string[];
  mayLoad: boolean;
  mayStore: boolean;
}

export interface Encoding {
  instruction: Instruction;
  bytes: Buffer;
  /** How often these bytes occur. */
  count: number;
}

const TRIPLES = { "x86-64": "x86_64-linux-gnu", aarch64: "aarch64-linux-gnu" };

const RENAMES: Record<Architecture, [RegExp, string][]> = {
  aarch64: [
    [/^[wx](\d+)$/, "x$1"],
    [/^[bhsdqz](\d+)$/, "v$1"],
    [/^pn?(\d+)$/, "p$1"],
    [/^w?sp$/, "sp"],
    [/^(nzcv|ffr)$/, "$1"],
  ],
  "x86-64": [
    [/^[re]?([abcd])[xlh]$/, "r$1x"],
    [/^[re]?(si|di|bp|sp)l?$/, "r$1"],
    [/^(r\d+)[dwb]?$/, "$1"],
    [/^[xyz]mm(\d+)$/, "v$1"],
    [/^(st|fp)\d$/, "st"],
    [/^(k\d|mm\d|eflags)$/, "$1"],
  ],
};

const program = lazy(() => {
  const output = path.join(scratch(), "llvm-effects");
  const flags = run("llvm-config-19", ["--cxxflags", "--ldflags", "--libs"]).trim().split(/\s+/);
  run("g++", [path.join(ROOT, "test/fixtures/llvm-effects.cpp"), ...flags, "-o", output]);
  return output;
});

/** One answer for each instruction, undefined where LLVM cannot decode it. */
export function llvmEffects(architecture: Architecture, instructions: Buffer[]): (LlvmEffects | undefined)[] {
  const input = instructions.map((bytes) => `${bytes.toString("hex")}\n`).join("");
  const lines = run(program(), [TRIPLES[architecture]], { input }).split("\n").slice(0, -1);
  assert.equal(lines.length, instructions.length);
  const known = new Map<string, string[]>();
  const translate = (list: string) => [...getOrCreate(known, list, () => ourNames(architecture, list))];
  return lines.map((line) => {
    if (line === "") return undefined;
    const [opcode, mayLoad, mayStore, reads, writes] = line.split("\t");
    return {
      opcode,
      reads: translate(reads),
      writes: translate(writes),
      mayLoad: mayLoad === "1",
      mayStore: mayStore === "1",
    };
  });
}

function ourNames(architecture: Architecture, list: string) {
  const names = list
    .toLowerCase()
    .split(" ")
    .flatMap((name) => {
      const rename = RENAMES[architecture].find(([pattern]) => pattern.test(name));
      return rename ? [name.replace(...rename)] : [];
    });
  return [...new Set(names)].sort();
}

/** The instructions of a binary's `.text`, one for each run of bytes. Undecodable bytes are among them, as `.inst`. */
export async function distinctInstructions(architecture: Architecture, file: string): Promise<Encoding[]> {
  const elf = ElfFile.tryOpen(file);
  assert.ok(elf, `${file} is not an ELF file`);
  const section = elf.section(".text");
  const code = elf.contentsOf(section);
  elf.close();
  const distinct = new Map<string, Encoding>();
  for (const instruction of await disassemble(architecture, code, section.start)) {
    const offset = instruction.address - section.start;
    const bytes = code.subarray(offset, offset + instruction.size);
    getOrCreate(distinct, bytes.toString("latin1"), () => ({ instruction, bytes, count: 0 })).count++;
  }
  return [...distinct.values()];
}
