// Locations that real compilers got wrong, each cut down to a few instructions.

import assert from "node:assert/strict";
import { Code } from "../../server/analysis/code";
import { AccessNames } from "../../server/analysis/names/names";

const [RAX, RDX, RDI] = [0, 1, 5];

function typeOf(kind: string, name: string, size: number, more = {}) {
  const type = { kind, name, tag: name, size, members: [], equals: (other) => other === type, ...more };
  return type;
}

const long = typeOf("scalar", "long", 8);
const members = ["id", "mass"].map((name, index) => ({ name, offset: 8 * index, size: 8, type: long }));
const pointer = typeOf("pointer", "Body *", 8, { target: typeOf("record", "Body", 16, { members }) });

/** Each instruction takes one byte. A pointer is `[name, register, from, until]`, and may be a piece. */
function namesIn(lines: string[], pointers: [string, number, number, number, boolean?][]) {
  const instructions = lines.map((line, address) => {
    const [, mnemonic, operands] = /^(\w+) (.*)$/.exec(line);
    return { address, size: 1, mnemonic, operands };
  });
  const bindings = pointers.map(([name, base, start, end, isPiece]) => ({
    variable: { name, type: pointer },
    location: { kind: "value", base, offset: 0, piece: isPiece ? { start: 0, size: 8 } : undefined },
    start,
    end,
    depth: 0,
    isInScope: true,
  }));
  const code = new Code({ architecture: "x86-64", instructions, convention: "c", sideEntries: [] } as never);
  const names = new AccessNames(code, {
    entry: 0,
    bindings,
    isInLibrary: () => false,
    isReadOnly: () => false,
  } as never);
  return code.ops.flatMap((op) => names.nameOf(op)?.expression ?? []);
}

describe("a pointer's location is not believed", () => {
  it("where its register has moved on to a field", () => {
    const lines = ["add rdi, 8", "mov rax, qword ptr [rdi]"];
    assert.deepEqual(
      namesIn(lines, [
        ["body", RDI, 0, 1],
        ["next", RDI, 1, 2],
      ]),
      ["body->mass"],
    );
  });

  it("where its register is a count of bytes", () => {
    const lines = ["xor edx, edx", "mov rax, qword ptr [rdi + rdx + 8]"];
    assert.deepEqual(
      namesIn(lines, [
        ["bodies", RDI, 0, 2],
        ["iterator", RDX, 1, 2, true],
      ]),
      ["bodies->mass"],
    );
  });

  it("where it runs on over 32-bit arithmetic", () => {
    const lines = ["mov eax, r12d", "mov rax, qword ptr [rsi + rax*8]", "mov rcx, qword ptr [rax + 8]"];
    assert.deepEqual(namesIn(lines, [["slot", RAX, 0, 3]]), []);
    assert.deepEqual(namesIn(lines, [["slot", RAX, 2, 3]]), ["slot->mass"]);
  });
});
