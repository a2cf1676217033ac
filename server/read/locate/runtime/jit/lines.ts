// The source lines in a jitdump's debug-info record: entries of an address, a line, a column and a file name.

import { Cursor } from "../../../../base/cursor";
import { DamageError, unlessDamaged } from "../../../../base/errors";
import { SCRIPT_NAME, V8_BIAS } from "../../../binary/dwarf/v8";
import { type JitFunction, readName } from "./jitdump";

interface SourceLine {
  address: number;
  file: string;
  line: number;
}

const V8_SCRIPT = /^\w+:[~^+*]?(?:[gs]et (?=\S+ ))?\S* (.+):\d+:\d+$/;
/** The allocator overwrites this much of a block that is freed. */
const FREED_BYTES = 16;
/** A file name that stands for the one before. */
const SAME_FILE = Buffer.from([0xff, 0]);

/** In address order. Each holds until the next. One entry that makes no sense leaves the function with none. */
export function readLines(code: JitFunction, isV8: boolean): SourceLine[] {
  const { lineRecord } = code;
  if (!lineRecord) return [];
  const script = isV8 ? V8_SCRIPT.exec(code.symbols[0].name)?.[1] : undefined;
  const read = (): SourceLine[] => {
    const body = new Cursor(lineRecord);
    const lines: SourceLine[] = [];
    for (let left = body.i64(), file = ""; left > 0; left--) {
      const [address, line] = [body.i64() - (isV8 ? V8_BIAS : 0), body.i32()];
      if (address < code.start || address > code.end)
        throw new DamageError("a line lies outside its function");
      body.u32(); // The column.
      file = readFile(body, script) ?? file;
      lines.push({ address, file: file.replace(/^file:\/\//, ""), line: Math.max(line, 0) });
    }
    return lines.sort((a, b) => a.address - b.address);
  };
  return unlessDamaged(read, () => []);
}

/** Undefined for the same file as before. */
function readFile(body: Cursor, script: string | undefined): string | undefined {
  const rest = body.bytes.subarray(body.position);
  if (script !== undefined && isSpoiled(rest, Buffer.from(`${script}\0`))) {
    body.skip(Buffer.byteLength(script) + 1);
    return script;
  }
  const isSame = SAME_FILE.equals(rest.subarray(0, SAME_FILE.length));
  const name = readName(body);
  if (!isSame && name.includes("\ufffd")) throw new DamageError("a file's name is not text");
  return isSame ? undefined : name;
}

/** Node.js 20 at times writes a script's name from memory that it has freed, so only its length and tail are right. */
function isSpoiled(rest: Buffer, name: Buffer): boolean {
  const written = rest.subarray(0, name.length);
  const tail = Math.min(FREED_BYTES, name.length - 1);
  const isAnotherScript = SCRIPT_NAME.test(rest.toString("utf8", 0, rest.indexOf(0)));
  return !isAnotherScript && written.subarray(tail).equals(name.subarray(tail));
}
