// The only file that imports capstone. It gives text and length only: in this build the `detail` object
// reads the wrong offsets, and the lists of registers read and written are often wrong.

// eslint-disable-next-line no-restricted-imports -- It reads only capstone's own code.
import { readFileSync } from "node:fs";
import type { CapstoneHandle, CapstoneModule } from "@alexaltea/capstone-js";
import { lazy } from "../support/collections";
import type { Mode } from "./arm/set";
import type { Architecture, Spelling } from "./instruction";

/** Decodes from the start of `code` until its end, or until bytes that capstone does not know. */
export type Decode = (code: Buffer, address: number) => (Spelling & { size: number })[];

type Dialect = Architecture | Mode | "x86-64 in AT&T syntax";

/** Offsets in `cs_insn`, in the pinned build. */
const enum Field {
  Size = 16,
  Mnemonic = 42,
  Operands = 74,
  End = 234,
}
/** Our own block in capstone's memory: what `cs_disasm_iter` advances, and then the code. */
const enum Cursor {
  Next = 0,
  Remaining = 4,
  Address = 8,
  Code = 16,
}

type Capstone = CapstoneModule & { memory: WebAssembly.Memory };

/** We start its WebAssembly ourselves to get at its memory, because the package reads text from it byte by byte. */
const loadCapstone = lazy(async (): Promise<Capstone> => {
  const code = WebAssembly.compile(
    readFileSync(require.resolve("@alexaltea/capstone-js/dist/capstone.wasm")),
  );
  const [{ default: load }, compiled] = await Promise.all([import("@alexaltea/capstone-js"), code]);
  let memory!: WebAssembly.Memory;
  const capstone = await load({
    instantiateWasm(imports, receive) {
      const instance = new WebAssembly.Instance(compiled, imports);
      [memory] = Object.values(instance.exports).filter((value) => value instanceof WebAssembly.Memory);
      receive(instance);
    },
  });
  return Object.assign(capstone, { memory });
});

/** It compiles on another thread, so it can do that while a recording is read. A failure shows on first use. */
export function preloadCapstone(): void {
  loadCapstone().catch(() => undefined);
}

/** Lends a fresh decoder, because a handle carries state, such as an open IT block, from one call to the next. */
export async function withDecoder<T>(encoding: Dialect, use: (decode: Decode) => T): Promise<T> {
  const capstone = await loadCapstone();
  const [handle, ...fallbacks] = settingsFor(capstone, encoding).map(
    (settings) => new capstone.Capstone(...settings),
  );
  if (encoding === "x86-64 in AT&T syntax") handle.option(capstone.OPT_SYNTAX, capstone.OPT_SYNTAX_ATT);
  try {
    return use((code, address) => {
      const decoded = decodeWith(capstone, handle, code, address, Infinity);
      return decoded.length > 0
        ? decoded
        : fallbacks.flatMap((other) => decodeWith(capstone, other, code, address, 1));
    });
  } finally {
    for (const opened of [handle, ...fallbacks]) opened.close();
  }
}

/** Armv8 added instructions to 32-bit Arm and dropped others, and capstone knows one version at a time. */
function settingsFor(capstone: CapstoneModule, encoding: Dialect): [architecture: number, mode: number][] {
  if (encoding.startsWith("x86-64")) return [[capstone.ARCH_X86, capstone.MODE_64]];
  if (encoding === "aarch64") return [[capstone.ARCH_ARM64, capstone.MODE_LITTLE_ENDIAN]];
  const mode = encoding === "thumb" ? capstone.MODE_THUMB : capstone.MODE_LITTLE_ENDIAN;
  return [
    [capstone.ARCH_ARM, mode],
    [capstone.ARCH_ARM, mode | capstone.MODE_V8],
  ];
}

/** Calls capstone's C function itself. The package's wrapper builds an object of a dozen parts for each instruction. */
function decodeWith(
  capstone: Capstone,
  handle: CapstoneHandle,
  code: Buffer,
  address: number,
  limit: number,
): ReturnType<Decode> {
  const decoded: ReturnType<Decode> = [];
  const state = capstone._malloc(Cursor.Code + code.length);
  const instruction = handle.malloc();
  const engine = capstone.getValue(handle.handle_ptr, "i32");
  capstone.writeArrayToMemory(code, state + Cursor.Code);
  capstone.setValue(state + Cursor.Next, state + Cursor.Code, "i32");
  capstone.setValue(state + Cursor.Remaining, code.length, "i32");
  capstone.setValue(state + Cursor.Address, BigInt(address), "i64");
  const [next, remaining, nextAddress] = [Cursor.Next, Cursor.Remaining, Cursor.Address].map(
    (at) => state + at,
  );
  let { fields, text } = viewsOf(capstone, instruction);
  while (
    decoded.length < limit &&
    capstone._cs_disasm_iter(engine, next, remaining, nextAddress, instruction)
  ) {
    // A view is emptied when the memory grows.
    if (fields.length === 0) ({ fields, text } = viewsOf(capstone, instruction));
    const both = text.toString("latin1", Field.Mnemonic, fields.indexOf(0, Field.Operands));
    decoded.push({
      mnemonic: both.slice(0, both.indexOf("\0")),
      operands: both.slice(Field.Operands - Field.Mnemonic),
      size: fields[Field.Size],
    });
  }
  handle.free(instruction, 1);
  capstone._free(state);
  return decoded;
}

/** A `Buffer` is quicker to turn into text, and a plain array to search. */
function viewsOf({ memory }: Capstone, instruction: number): { fields: Uint8Array; text: Buffer } {
  return {
    fields: new Uint8Array(memory.buffer, instruction, Field.End),
    text: Buffer.from(memory.buffer, instruction, Field.End),
  };
}
