// Names the accesses of a few instructions, whose debug info is made up.

import { Code } from "../../server/analysis/code";
import { AccessNames } from "../../server/analysis/names/names";

export const [RAX, RDX, RDI] = [0, 1, 5];

function typeOf(kind: string, name: string, size: number, more = {}) {
  const type = { kind, name, tag: name, size, members: [], equals: (other) => other === type, ...more };
  return type;
}

const long = typeOf("scalar", "long", 8);
const members = ["id", "mass"].map((name, index) => ({ name, offset: 8 * index, size: 8, type: long }));
const pointer = typeOf("pointer", "Body *", 8, { target: typeOf("record", "Body", 16, { members }) });

/** Each instruction takes one byte. A pointer is `[name, register, from, until]`, and may be a piece. "cfa" is the first argument on the stack. */
export function namesIn(lines: string[], pointers: [string, number | "cfa", number, number, boolean?][]) {
  const instructions = lines.map((line, address) => {
    const [, mnemonic, operands] = /^(\w+) (.*)$/.exec(line);
    return { address, size: 1, mnemonic, operands, transfer: mnemonic === "call" ? "call" : undefined };
  });
  const bindings = pointers.map(([name, base, start, end, isPiece]) => ({
    variable: { name, type: pointer },
    location: {
      kind: base === "cfa" ? "memory" : "value",
      base,
      offset: 0,
      piece: isPiece ? { start: 0, size: 8 } : undefined,
    },
    start,
    end,
    depth: 0,
    isInScope: true,
  }));
  const code = new Code({ architecture: "x86-64", instructions, convention: "c", sideEntries: [] } as never);
  const names = new AccessNames(code, {
    entry: 0,
    bindings,
    calleeOf: () => undefined,
    isInLibrary: () => false,
    isReadOnly: () => false,
  } as never);
  return code.ops.flatMap((op) => names.nameOf(op)?.expression ?? []);
}
