// The only file that imports capstone. It gives text and length only: in this build the `detail` object
// reads the wrong offsets, and the lists of registers read and written are often wrong.

import { lazy } from "../support/collections";
import type { Architecture, Spelling } from "./instruction";

/** Decodes from the start of `code` until its end, or until bytes that capstone does not know. */
export type Decode = (code: Buffer, address: number) => (Spelling & { size: number })[];

const loadCapstone = lazy(async () => (await import("@alexaltea/capstone-js")).default());

/** Lends a fresh decoder, because a handle carries state from one call to the next. */
export async function withDecoder<T>(architecture: Architecture, use: (decode: Decode) => T): Promise<T> {
  const capstone = await loadCapstone();
  const handle =
    architecture === "x86-64"
      ? new capstone.Capstone(capstone.ARCH_X86, capstone.MODE_64)
      : new capstone.Capstone(capstone.ARCH_ARM64, capstone.MODE_LITTLE_ENDIAN);
  try {
    return use((code, address) => {
      const decoded: ReturnType<Decode> = [];
      handle.disasm_iter(
        code,
        address,
        ({ mnemonic, op_str, size }) => decoded.push({ mnemonic, operands: op_str, size }) > 0,
      );
      return decoded;
    });
  } finally {
    handle.close();
  }
}
