import assert from "node:assert/strict";
import { ElfFile } from "../../server/read/binary/elf";
import { FrameRules } from "../../server/read/binary/frameRules";
import { requires, run } from "../support/tools";
import { buildCalls } from "./support";

const REGISTERS = { rsp: 7, rbp: 6, sp: 31, x29: 29 };

/** The rows of readelf's tables, each by the heads of its columns. */
function* rowsOf(file: string) {
  const text = run("readelf", ["--debug-dump=frames-interp,no-follow-links", file]);
  for (const entry of text.split("\n\n").filter((entry) => entry.includes(" FDE "))) {
    const [title, head, ...rows] = entry
      .trim()
      .replace(/ \(\w+\)/g, "")
      .split("\n");
    const end = parseInt(/\.\.(\w+)/.exec(title)[1], 16);
    for (const [index, row] of rows.entries()) {
      const cells = row.trim().split(/ +/);
      const address = parseInt(cells[0], 16);
      if (address < end && address !== parseInt(rows[index + 1], 16))
        yield {
          address,
          ...Object.fromEntries(
            head
              .trim()
              .split(/ +/)
              .map((name, column) => [name, cells[column]]),
          ),
        };
    }
  }
}

function assertAgrees(file: string, leastRows: number) {
  const rules = new FrameRules(ElfFile.tryOpen(file));
  const slot = (saved) => (saved.from === "base" ? saved.offset : undefined);
  const theirSlot = (cell) => (/^c[+-]/.test(cell) ? Number(cell.slice(1)) : undefined);
  let count = 0;
  for (const { address, CFA, ra, rbp, x29 } of rowsOf(file)) {
    const [register, offset] = CFA.split("+");
    if (!(register in REGISTERS)) continue;
    const { base, returnAddress, framePointer } = rules.at(address);
    assert.deepEqual(
      [address, base.register, base.offset, slot(returnAddress), slot(framePointer)],
      [address, REGISTERS[register], Number(offset), theirSlot(ra), theirSlot(rbp ?? x29)],
    );
    count++;
  }
  assert.ok(count >= leastRows, `only ${count} rows`);
}

describe("the rules for unwinding", () => {
  requires("x86-64", "gcc", "aarch64-linux-gnu-gcc", "readelf");

  for (const compiler of ["gcc", "aarch64-linux-gnu-gcc"]) {
    it(`are readelf's, for all of ${compiler}'s C library`, () =>
      assertAgrees(run(compiler, ["-print-file-name=libc.so.6"]).trim(), 10_000));
  }

  it("are readelf's in the debug info, and with signed return addresses", () => {
    assertAgrees(buildCalls("gcc", ["-fno-asynchronous-unwind-tables"]), 15);
    assertAgrees(buildCalls("aarch64-linux-gnu-gcc", ["-mbranch-protection=standard"]), 15);
  });

  it("follow the word that a PLT entry pushes", () => {
    const elf = ElfFile.tryOpen(buildCalls("gcc", ["-fcf-protection=none", "-Wl,-z,lazy"]));
    const entry = elf.section(".plt").start + 16;
    // A jump of 6 bytes, a push of 5, and a jump.
    assert.deepEqual(
      [0, 6, 11].map((offset) => new FrameRules(elf).at(entry + offset).base.offset),
      [8, 8, 16],
    );
  });
});
