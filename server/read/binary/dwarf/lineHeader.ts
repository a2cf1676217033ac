// The header of a unit's line program: its source files, and the parameters of its opcodes.

import { Cursor } from "../../../base/cursor";
import { DamageError } from "../../../base/errors";
import { Attribute, Form, LineContent } from "./constants";
import { type Encoding, readExtent, readValue } from "./forms";
import type { Entry, Unit } from "./unit";

export interface LineHeader {
  /** Paths as the compiler saw them, by the number that rows and call sites use. */
  files: string[];
  /** From version 5, if the compiler gave it: the MD5 of a file, in hex. */
  checksumOf?: (file: number) => string | undefined;
  /** Up to version 4, the program can add to `files`. This reads one such entry. */
  defineFile?: (cursor: Cursor) => void;
  program: Buffer;
  instructionLength: number;
  lineBase: number;
  lineRange: number;
  opcodeBase: number;
  /** How many operands each standard opcode has, from opcode 1 on. */
  operandCounts: Buffer;
}

/** Twice what Linux allows. */
const MAX_PATH_LENGTH = 8192;
const MD5_BYTES = 16;
const ABSOLUTE_PATH = /^(\/|[A-Za-z]:[\\/])/;

export function readLineHeader(unit: Unit): LineHeader | undefined {
  const offset = unit.root().get(Attribute.statementList);
  if (!offset) return undefined;
  const cursor = unit.file.section("line").table(offset.number);
  const { size, offsetSize } = readExtent(cursor, cursor.remaining);
  const version = cursor.u16();
  if (version >= 5) cursor.skip(2); // The sizes of an address and a segment selector.
  const programStart = cursor.word(offsetSize) + cursor.position;
  const instructionLength = cursor.u8();
  cursor.skip(version >= 4 ? 2 : 1); // Operations per instruction, and whether rows start as statements.
  const [lineBase, lineRange, opcodeBase] = [cursor.signedWord(1), cursor.u8(), cursor.u8()];
  if (lineRange === 0) throw new DamageError("a line table has a line range of 0");
  const operandCounts = cursor.take(opcodeBase - 1);

  const home = unit.string(unit.root().get(Attribute.compilationDirectory)) ?? "";
  const encoding = { version, offsetSize, addressSize: unit.addressSize };
  const files = version >= 5 ? readFileTables(cursor, unit, encoding, home) : readFileLists(cursor, home);
  const program = new Cursor(cursor.bytes, programStart).take(size - programStart);
  return { ...files, program, instructionLength, lineBase, lineRange, opcodeBase, operandCounts };
}

/** Up to version 4: two lists that end at an empty name. Files count from 1. */
function readFileLists(cursor: Cursor, home: string): Pick<LineHeader, "files" | "defineFile"> {
  const folders = [home];
  for (let name = cursor.string(); name; name = cursor.string()) folders.push(join(home, name));
  const files = [""];
  const add = (name: string, entry: Cursor): void => {
    files.push(join(folders.at(entry.uleb()) ?? "", name));
    entry.uleb(); // Modification time.
    entry.uleb(); // Size.
  };
  for (let name = cursor.string(); name; name = cursor.string()) add(name, cursor);
  return { files, defineFile: (entry) => add(entry.string(), entry) };
}

/** From version 5: two tables that describe their own columns. Folder 0 is the compilation directory. */
function readFileTables(
  cursor: Cursor,
  unit: Unit,
  encoding: Encoding,
  home: string,
): Pick<LineHeader, "files" | "checksumOf"> {
  const pathOf = (row: Entry): string => unit.string(row.get(LineContent.path)) ?? "";
  const folders = readTable(cursor, encoding).map((row, index) =>
    index === 0 ? pathOf(row) : join(home, pathOf(row)),
  );
  const rows = readTable(cursor, encoding);
  const files = rows.map((row) =>
    join(folders.at(row.get(LineContent.directoryIndex)?.number ?? 0) ?? "", pathOf(row)),
  );
  const checksumOf = (file: number): string | undefined => {
    const value = rows.at(file)?.get(LineContent.md5);
    if (value?.form !== Form.Data16) return undefined;
    // So wide a value is read as its position. An assembler writes zeros for a file that it has no checksum of.
    const md5 = cursor.bytes.toString("hex", value.number, value.number + MD5_BYTES);
    return /[^0]/.test(md5) ? md5 : undefined;
  };
  return { files, checksumOf };
}

function readTable(cursor: Cursor, encoding: Encoding): Entry[] {
  const columns = Array.from({ length: cursor.u8() }, (): [number, Form] => [cursor.uleb(), cursor.uleb()]);
  const rowCount = cursor.uleb();
  if (rowCount < 0 || rowCount * Math.max(columns.length, 1) > cursor.remaining)
    throw new DamageError("a line table lists too many files");
  const readRow = (): Entry =>
    new Map(columns.map(([content, form]) => [content, readValue(cursor, form, encoding)]));
  return Array.from({ length: rowCount }, readRow);
}

/** Joins without resolving `..`, which would be wrong across a symbolic link. */
function join(folder: string, name: string): string {
  if (folder.length + name.length > MAX_PATH_LENGTH) throw new DamageError("a source path is too long");
  if (!folder || ABSOLUTE_PATH.test(name)) return name;
  return folder.endsWith("/") ? folder + name : `${folder}/${name}`;
}
