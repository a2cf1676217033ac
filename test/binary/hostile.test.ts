import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { deflateSync } from "node:zlib";
import { DamageError } from "../../server/base/errors";
import { Compression, unpack } from "../../server/read/binary/compression";
import { ElfFile } from "../../server/read/binary/elf";
import { framesOf } from "../oracle/compare";
import { scratch } from "../support/files";
import { u64 } from "../support/synthetic";
import { asmheat, asmheatJson, codesOf, requires, run } from "../support/tools";

const MANY = 100_000;

/** DWARF 4 around `entries`, which lie inside `main`. The assembler writes the line table. */
const programWith = (entries: string, rest = "", size = 3) => `
  .file 1 "main.c"
  .globl main
  main: .loc 1 7; nop; .fill ${size - 2}, 1, 0x90; ret
  .size main, ${size}
  .section .debug_abbrev
  .byte 1, 0x11, 1, 0x11, 1, 0x12, 0x05, 0x10, 0x17, 0, 0 # The unit: low and high address, lines.
  .byte 2, 0x2e, 1, 0x11, 1, 0x12, 0x05, 0, 0             # A function: low and high address.
  .byte 3, 0x1d, 1, 0x55, 0x17, 0x31, 0x13, 0, 0          # An inlined call: ranges, origin.
  .byte 4, 0x2e, 0, 0x55, 0x17, 0, 0, 0                   # A function: ranges.
  .section .debug_info
  unit: .long end - unit - 4; .short 4; .long 0; .byte 8
  .byte 1; .quad main; .short ${size}; .long 0
  .byte 2; .quad main; .short ${size}
  ${entries}
  .byte 0, 0
  end:
  .section .debug_ranges
  ${rest}
  .quad 0, ${size}, 0, 0
`;
const CALL_OF_ITSELF = "1: .byte 3; .long 0, 1b - unit";

describe("hostile debug info", () => {
  requires("x86-64", "gcc", "zstd");

  function read(assembly: string) {
    const cwd = scratch({ "main.s": assembly });
    run("gcc", ["main.s", "-o", "main"], { cwd });
    const { frames, problems } = framesOf(path.join(cwd, "main"), /^main$/);
    return { chain: [...frames.values()][0], messages: problems.map(({ message }) => message).join("\n") };
  }

  it("gives no name to a call that is its own origin", () => {
    const { chain } = read(programWith(`${CALL_OF_ITSELF}; .byte 0`));
    assert.deepEqual(
      chain.map(({ symbol }) => symbol),
      ["", "main"],
    );
  });

  it("stops at calls that are nested without end", () => {
    const { chain, messages } = read(programWith(`.rept ${MANY}\n${CALL_OF_ITSELF}\n.endr`));
    assert.equal(chain[0].line, 7);
    assert.match(messages, /nested over/);
  });

  it("refuses to list a long function whose every instruction is inlined hundreds deep", () => {
    const cwd = scratch({ "main.s": programWith(`.rept 900\n${CALL_OF_ITSELF}\n.endr`, "", 9000) });
    run("gcc", ["main.s", "-o", "main"], { cwd });
    assert.match(
      asmheat(["analyze", "main", "-f", "main"], { cwd }).stderr,
      /too many levels of inlined code/,
    );
  });

  it("stops at many functions that share one long list of ranges", () => {
    const [functions, list] = [".byte 4; .long 0", ".quad 0, 1"].map(
      (item) => `.rept ${MANY}\n${item}\n.endr`,
    );
    const { chain, messages } = read(programWith(functions, list));
    assert.equal(chain[0].line, 7);
    assert.match(messages, /the same data over and over/);
  });

  it("does not search all of a function that claims to be terabytes long", () => {
    const cwd = scratch({ "main.s": programWith("") });
    run("gcc", ["main.s", "-o", "main"], { cwd });
    const file = path.join(cwd, "main");
    const [bytes, elf] = [fs.readFileSync(file), ElfFile.tryOpen(file)];
    elf.close();
    // `_fini` has no size, and so ends with its section. A row of the section table has the offset, then the size.
    const { offset, size } = elf.section(".fini");
    u64(offset, 2 ** 47).copy(bytes, bytes.lastIndexOf(u64(offset, size)));
    fs.writeFileSync(file, bytes);
    assert.match(asmheat(["analyze", file, "-f", "absent"]).stderr, /has no code for a function "absent"/);
  });

  it("does not wait on a pipe or device that is named as a source, debug link or shared file", () => {
    const cwd = scratch();
    for (const target of [path.join(cwd, "pipe"), "/dev/zero"]) {
      const links = `.section .gnu_debugaltlink; .asciz "${target}"; .long 1\n.section .gnu_debuglink; .asciz "pipe"; .long 0, 0`;
      fs.writeFileSync(path.join(cwd, "main.s"), `${programWith("").replace("main.c", target)}\n${links}`);
      run("sh", ["-ec", "rm -f pipe; gcc main.s -o main; strip -g main -o bare; mkfifo pipe"], { cwd });
      assert.deepEqual(codesOf(asmheatJson("analyze", ["main", "-f", "main"], { cwd })), ["source-missing"]);
      assert.deepEqual(codesOf(asmheatJson("analyze", ["bare", "-f", "main"], { cwd })), ["no-debug-info"]);
    }
  });

  it("refuses sections that unpack to far more than they say, or than is plausible", () => {
    const file = path.join(scratch(), "zeros");
    run("sh", ["-c", `head -c 200M /dev/zero | zstd -1 > ${file}`]);
    const [zstd, zlib] = [fs.readFileSync(file), deflateSync(Buffer.alloc(2 ** 20))];
    assert.equal(unpack(Compression.zlib, zlib, 2 ** 20).length, 2 ** 20);
    assert.throws(() => unpack(Compression.zlib, zlib, 100), DamageError);
    assert.throws(() => unpack(Compression.zlib, zlib, 2 ** 30), /more than is plausible/);
    assert.throws(() => unpack(Compression.zstd, zstd, 100), /more than is plausible/);
  });
});
