// What perf, objdump and llvm-symbolizer say, in forms that can be compared with ours.

import { run } from "../support/tools";

export const PERF_SCRIPT_FLAGS = ["-f", "-G", "--no-demangle", "-F", "event,period,ip,sym,symoff,dso"];

/** Every sample, as perf resolves it. */
export function perfSamples(recording: string, perfFlags: string[] = []) {
  return parsePerfScript(run("perf", [...perfFlags, "script", "-i", recording, ...PERF_SCRIPT_FLAGS]));
}

export function parsePerfScript(text: string) {
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const [, period, event, symbol, offset, module] =
        /^ *(\d+) +(\S+): +[0-9a-f]+ (.*?)(?:\+(0x[0-9a-f]+))? \((.*)\)$/.exec(line);
      return {
        period: Number(period),
        event,
        symbol: offset ? symbol : null,
        offset: Number(offset),
        module,
      };
    });
}

export function symbolAddresses(binary: string) {
  return parseSymbols(run("nm", ["--defined-only", binary]));
}

/** Leaves out a name that several static functions share: perf and llvm-symbolizer give only the name. */
export function parseSymbols(nm: string) {
  const rows = [...nm.matchAll(/^([0-9a-f]+) [tTwWi] (.*)$/gm)];
  const starts = new Map(rows.map(([, address, name]) => [name, parseInt(address, 16)]));
  for (const [, address, name] of rows) if (starts.get(name) !== parseInt(address, 16)) starts.delete(name);
  return starts;
}

/** perf's count for each sampled address of a function. */
export function samplesByAddress(
  recording: string,
  binary: string,
  symbol: string,
  samples = perfSamples(recording),
) {
  const start = symbolAddresses(binary).get(symbol);
  const counts = new Map<string, number>();
  for (const sample of samples.filter((sample) => sample.symbol === symbol && sample.module === binary)) {
    const address = `0x${(start + sample.offset).toString(16)}`;
    counts.set(address, (counts.get(address) ?? 0) + 1);
  }
  return counts;
}

/** Every instruction of a binary: address, text, and the function that objdump puts it in. */
export function objdumpInstructions(binary: string, objdump = "objdump", flags = ["-Mintel"]) {
  return parseObjdump(run(objdump, ["-dz", "--no-show-raw-insn", ...flags, binary]));
}

export function parseObjdump(listing: string) {
  const instructions = [];
  let symbol;
  for (const line of listing.split("\n")) {
    symbol = /^[0-9a-f]+ <(.*)>:$/.exec(line)?.[1] ?? symbol;
    const [, address, text] = /^ +([0-9a-f]+):\t(.*)$/.exec(line) ?? [];
    if (address) instructions.push({ address: `0x${address}`, text, symbol });
  }
  return instructions;
}

/** The inline chain of each address, innermost first. */
export function symbolizerFrames(binary: string, addresses: string[]) {
  const text = run("llvm-symbolizer-19", ["--obj", binary, "--output-style=JSON", "--no-demangle"], {
    input: addresses.join("\n"),
  });
  return text
    .split("\n")
    .filter(Boolean)
    .map((line) => {
      const frames = JSON.parse(line).Symbol.map((frame) => ({
        file: frame.FileName,
        line: frame.Line,
        symbol: frame.FunctionName,
      }));
      // With no line table, it may still offer the name of a file from the symbol table.
      return frames.length === 1 && frames[0].line === 0 && !frames[0].file.includes("/") ? [] : frames;
    });
}
