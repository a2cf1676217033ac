import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { Binary } from "../../server/read/binary/binary";
import { ElfFile } from "../../server/read/binary/elf";
import { ROOT, scratch } from "../support/files";
import { runs } from "../support/random";
import { requires, run } from "../support/tools";

const SOURCE = path.join(ROOT, "test/fixtures/names/names.go");

function open(file: string, report = (problem) => assert.fail(problem.message)) {
  return new Binary("program", ElfFile.tryOpen(file), undefined, report);
}

/** Holds a stripped copy against what LLVM reads from the symbols and DWARF of the whole program. */
function compareStripped(whole: string) {
  run("objcopy", ["--strip-all", whole, `${whole}.stripped`]);
  const binary = open(`${whole}.stripped`);
  const symbols = [
    ...run("llvm-nm-19", ["-S", whole]).matchAll(/^(\w+) (\w+) [Tt] ((?:main|runtime)\.\w.*)/gm),
  ]
    .map(([, start, size, name]) => ({ start: parseInt(start, 16), size: parseInt(size, 16), name }))
    .filter(({ size, name }) => size > 0 && !/\.abi0$|\[|\.duff|\.e?text/.test(name));
  for (const { start, size, name } of symbols) {
    const routine = binary.routineAt(start);
    assert.deepEqual([routine?.start, routine?.symbols[0].name], [start, name]);
    assert.ok(routine.end <= start + size, name);
  }
  const addresses = symbols.map(({ start }) => start + (((binary.routineAt(start).end - start) >> 3) << 2));
  const answers = run("llvm-symbolizer-19", ["--output-style=JSON", "--obj", whole], {
    input: addresses.join("\n") + "\n",
  });
  const chains = answers
    .trim()
    .split("\n")
    .map((answer) => JSON.parse(answer).Symbol);
  const plain = (name: string) => name.replace(/\[.*\]/, "");
  const wrong = chains.flatMap((chain, index) => {
    const expected = chain
      .map((frame) => [plain(frame.FunctionName), path.basename(frame.FileName), frame.Line])
      .join(" ");
    const ours = binary
      .framesAt(addresses[index])
      .map(({ symbol, file, line }) => [plain(symbol), path.basename(file), line]);
    return ours.join(" ") === expected ? [] : `${ours.join(" ")} for ${expected}`;
  });
  for (const address of addresses)
    assert.ok(binary.framesAt(address).every(({ file }) => binary.mayComeFrom(address, path.basename(file))));
  binary.close();
  return { inlined: chains.filter(({ length }) => length > 1).length, total: chains.length, wrong };
}

describe("a stripped Go program", () => {
  requires("go", "objcopy", "llvm-nm-19", "llvm-symbolizer-19");
  let program;

  before(() => run("go", ["build", "-o", (program = path.join(scratch(), "names")), SOURCE]));

  it("has the names, lines and inlined calls that its DWARF had", () => {
    const { inlined, wrong } = compareStripped(program);
    assert.deepEqual([inlined > 100, wrong], [true, []]);
  });

  it("is read without a crash or a hang when its table is damaged", () => {
    run("objcopy", ["--strip-all", program, `${program}.damaged`]);
    const bytes = fs.readFileSync(`${program}.damaged`);
    const whole = open(`${program}.damaged`);
    const { offset, size } = whole.code.section(".gopclntab");
    whole.close();
    const place = fc.oneof(fc.nat(72), fc.nat(size - 4000));
    const check = (at: number, value: number) => {
      const damaged = Buffer.from(bytes).fill(value, offset + at, offset + at + (at < 72 ? 1 : 4000));
      fs.writeFileSync(`${program}.damaged`, damaged);
      const binary = open(`${program}.damaged`, ({ code }) => assert.equal(code, "damaged-binary"));
      for (const { start } of binary.routines) binary.framesAt(start);
      binary.close();
    };
    fc.assert(fc.property(place, fc.nat(255), check), runs(6));
  });
});
