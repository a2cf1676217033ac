// A binary with no recording is treated as a recording that mapped it and took no samples.

import fs from "node:fs";
import path from "node:path";
import { UNKNOWN_TIME } from "../api/outcome";
import { causeOf, UserError } from "../base/errors";
import { InputFile } from "../base/inputFile";
import { ElfFile, Machine } from "../read/binary/elf";
import type { Recording } from "../read/perf/recording";

const WHAT_TO_NAME = "Name a program or a shared library.";
const MAGIC_BYTES = 8;

const TOOLCHAINS: Partial<Record<number, [triple: string, nodeArchitecture: string]>> = {
  [Machine.x86_64]: ["x86_64-linux-gnu", "x64"],
  [Machine.aarch64]: ["aarch64-linux-gnu", "arm64"],
  [Machine.arm]: ["arm-linux-gnueabihf", "arm"],
};

/** What people pass by mistake, by how the file starts. */
const OTHER_FORMATS: [start: string, complaint: string][] = [
  ["\x7fELF", "is damaged, or is for a big-endian machine. asmheat reads little-endian x86-64 and Arm code."],
  ["PERFILE2", `is a recording, which "asmheat annotate" reads. ${WHAT_TO_NAME}`],
  ["!<arch>", "is a static library, whose code is not linked yet. Name a program that uses it."],
  ["#!", `is a script, not an ELF file. ${WHAT_TO_NAME}`],
];

export function emptyRecordingOf(file: string): Recording {
  const elf = ElfFile.tryOpen(file);
  if (!elf) throw new UserError(whyUnopened(file));
  elf.close();
  const complaint = whyUnfit(elf);
  if (complaint) throw new UserError(`${file} ${complaint}`);
  const inode = { deviceMajor: 0, deviceMinor: 0, number: elf.file.stats.ino };
  return {
    path: file,
    modifiedMs: Infinity,
    events: [{ name: "nothing", kind: "tracking" }],
    modules: [{ index: 0, kind: "file", path: path.resolve(file), buildId: elf.buildId, inode }],
    outcome: { time: UNKNOWN_TIME },
    threads: [],
    problems: [],
  };
}

function whyUnopened(file: string): string {
  try {
    const input = InputFile.open(file);
    if (!input)
      return `${file} is ${fs.statSync(file).isDirectory() ? "a folder" : "not a file"}. ${WHAT_TO_NAME}`;
    const magic = input.read(0, Math.min(input.size, MAGIC_BYTES)).toString("latin1");
    input.close();
    const known = OTHER_FORMATS.find(([start]) => magic.startsWith(start));
    return `${file} ${known?.[1] ?? `is not an ELF file. ${WHAT_TO_NAME}`}`;
  } catch (error) {
    return `Cannot open ${file}: ${causeOf(error)}.`;
  }
}

function whyUnfit(elf: ElfFile): string | undefined {
  if (elf.wordSize !== 8 && elf.machine !== Machine.arm)
    return "is a 32-bit binary, and not for Arm. asmheat reads x86-64, AArch64 and 32-bit Arm code.";
  if (!TOOLCHAINS[elf.machine])
    return "is not x86-64, AArch64 or 32-bit Arm code, so asmheat cannot disassemble it.";
  if (elf.isRelocatable)
    return `is an object file, whose branches and addresses are not filled in yet. Link it first: ${linkCommand(elf)}`;
  if (!elf.hasCode)
    return "holds no code: it is a debug file, or is cut short. Name the program itself; its debug file is found by build id.";
  return undefined;
}

/** A static link takes code with or without -fPIC, and needs neither `main` nor what the object calls. */
function linkCommand({ machine, path: file }: ElfFile): string {
  const [triple, arch] = TOOLCHAINS[machine] ?? [];
  const linker = process.platform === "linux" && process.arch === arch ? "ld" : `${triple}-ld`;
  const quoted = (name: string): string =>
    /^[\w./+-]+$/.test(name) ? name : `'${name.replaceAll("'", "'\\''")}'`;
  const output = `${file.replace(/\.o$/, "")}.elf`;
  return `${linker} -e 0 --unresolved-symbols=ignore-all ${quoted(file)} -o ${quoted(output)}`;
}
