// Cross-builds a program of known bottleneck for AArch64, and reads its code with objdump and llvm-symbolizer alone.

import fs from "node:fs";
import path from "node:path";
import { parseObjdump, symbolizerFrames } from "../oracle/oracles";
import { scratch } from "../support/files";
import { run } from "../support/tools";

export interface Instruction {
  file: string;
  address: number;
  text: string;
  symbol: string;
  /** The lines of the program's source that it is part of, innermost first. */
  lines: number[];
  next: Instruction[];
}

const TARGET = "aarch64-linux-gnu";
export const LIBRARIES = `/usr/${TARGET}/lib`;
const CROSS_BUILDS = {
  gcc: [`${TARGET}-gcc`, "-g"],
  "g++": [`${TARGET}-g++`, "-g"],
  "clang-19": ["clang-19", `--target=${TARGET}`, "-g"],
  "clang++-19": ["clang++-19", `--target=${TARGET}`, "-g"],
  go: ["env", "GOARCH=arm64", "go"],
  rustc: ["rustc", "--target=aarch64-unknown-linux-gnu", `-Clinker=${TARGET}-gcc`, "-g"],
};

/** `flags` follow those of the header. Lines that come with the fix are left out. */
export function crossBuild(file: string, flags = "") {
  const lines = fs.readFileSync(file, "utf8").split("\n");
  const header = (name) => lines.find((line) => line.startsWith(`// ${name}: `)).slice(`// ${name}: `.length);
  const source = `main${path.extname(file)}`;
  const cwd = scratch({
    [source]: lines.map((line) => (line.endsWith("//+") ? "" : line.replace(/\/\/[!-]$/, ""))).join("\n"),
  });
  const [tool, ...own] = `${header("build")} ${flags}`
    .replace("-march=native", "-mcpu=neoverse-v1")
    .trim()
    .split(" ");
  const [command, ...first] = CROSS_BUILDS[tool];
  run(command, [...first, ...own, "-o", "program", source, ...(/\.c(pp)?$/.test(source) ? ["-lm"] : [])], {
    cwd,
  });
  return {
    binary: path.join(cwd, "program"),
    causes: header("cause").split(", "),
    linesAtFault: lines.flatMap((line, index) => (/\/\/[!-]$/.test(line) ? [index + 1] : [])),
  };
}

/** The functions whose symbols match. */
export function codeOf(file: string, wanted: RegExp): Instruction[] {
  const symbols = run("llvm-nm-19", ["-P", ...(file.startsWith(LIBRARIES) ? ["-D"] : []), file]);
  const functions = [...symbols.matchAll(/^([^@\s]+)\S* [tTW] (\w+) ([1-9a-f]\w*)$/gm)]
    .map(([, symbol, start, size]) => ({
      symbol,
      start: parseInt(start, 16),
      end: parseInt(start, 16) + parseInt(size, 16),
    }))
    .filter(({ symbol }) => wanted.test(symbol));
  const bounds = [
    `--start-address=${Math.min(...functions.map(({ start }) => start))}`,
    `--stop-address=${Math.max(...functions.map(({ end }) => end))}`,
  ];
  const listed = parseObjdump(
    run(`${TARGET}-objdump`, ["-dz", "--no-show-raw-insn", ...bounds, file]),
  ).flatMap((each) => {
    const home = functions.find(({ start, end }) => each.address >= start && each.address < end);
    return home ? { ...each, symbol: home.symbol } : [];
  });
  const frames = symbolizerFrames(
    file,
    listed.map(({ address }) => address),
  );
  return linked(
    listed.map(({ address, text, symbol }, index) => ({
      file,
      address: Number(address),
      text: text.replace(/\s*\/\/.*/, "").replace("\t", " "),
      symbol,
      lines: frames[index].filter((frame) => /\/main\.\w+$/.test(frame.file)).map(({ line }) => line),
      next: [],
    })),
  );
}

export const isConditional = ({ text }: Instruction) => /^(b\.|[ct]bn?z )/.test(text);

function linked(code: Instruction[]) {
  const byAddress = new Map(code.map((each) => [each.address, each]));
  for (const each of code) {
    const target =
      isConditional(each) || each.text.startsWith("b ") ? parseInt(/(\w+) </.exec(each.text)[1], 16) : NaN;
    const following = /^(b |br|ret|udf|bl .*(panic|throw|Unwind))/.test(each.text) ? NaN : each.address + 4;
    each.next = [following, target]
      .flatMap((address) => byAddress.get(address) ?? [])
      .filter(({ symbol }) => symbol === each.symbol);
  }
  return code;
}

/** The shortest way from an instruction to a later one that passes the test, without that one. */
export function wayFrom(start: Instruction, isEnd: (each: Instruction) => boolean) {
  const ways = new Map([[start, [start]]]);
  for (const [last, way] of ways) {
    if (last.next.some(isEnd)) return way;
    for (const next of last.next) if (!ways.has(next)) ways.set(next, [...way, next]);
  }
  return undefined;
}

/** The shortest iteration that passes an instruction, from there on. */
export const loopThrough = (start: Instruction) => wayFrom(start, (each) => each === start);
