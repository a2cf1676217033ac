// The only file that imports capstone. It gives text and length only: in this build the `detail` object
// reads the wrong offsets, and the lists of registers read and written are often wrong.

import { readFileSync } from "node:fs";
import type { CapstoneHandle, CapstoneModule } from "@alexaltea/capstone-js";
import { lazy } from "../base/collections";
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
  Detail = 236,
  End = 240,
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
  const room = Math.min(limit, code.length) * Field.End;
  const state = capstone._malloc(Cursor.Code + code.length);
  const records = capstone._malloc(room);
  const engine = capstone.getValue(handle.handle_ptr, "i32");
  capstone.writeArrayToMemory(code, state + Cursor.Code);
  capstone.setValue(state + Cursor.Next, state + Cursor.Code, "i32");
  capstone.setValue(state + Cursor.Remaining, code.length, "i32");
  capstone.setValue(state + Cursor.Address, BigInt(address), "i64");
  const [next, remaining, at] = [Cursor.Next, Cursor.Remaining, Cursor.Address].map((field) => state + field);
  let record = records;
  for (; record < records + room; record += Field.End) {
    // Capstone writes through this pointer unless it is null.
    capstone.setValue(record + Field.Detail, 0, "i32");
    if (!capstone._cs_disasm_iter(engine, next, remaining, at, record)) break;
  }
  // One long text is made much sooner than many short ones.
  const text = Buffer.from(capstone.memory.buffer, records, record - records).toString("latin1");
  capstone._free(records);
  capstone._free(state);
  return readRecords(text);
}

function readRecords(text: string): ReturnType<Decode> {
  const stringAt = (start: number): string => text.slice(start, text.indexOf("\0", start));
  const decoded: ReturnType<Decode> = [];
  for (let record = 0; record < text.length; record += Field.End) {
    decoded.push({
      mnemonic: stringAt(record + Field.Mnemonic),
      operands: stringAt(record + Field.Operands),
      size: text.charCodeAt(record + Field.Size),
    });
  }
  return decoded;
}
