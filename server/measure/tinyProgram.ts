// Makes an executable of a few bytes of machine code, for a host that has no compiler.

const ELF_HEADER_SIZE = 64;
const SEGMENT_HEADER_SIZE = 56;
export const CODE_START = ELF_HEADER_SIZE + SEGMENT_HEADER_SIZE;
const LOAD_ADDRESS = 0x400000;
const LARGEST_PAGE = 0x10000;

/** It starts at the first byte of `code`, which lies at `CODE_START` in the file. */
export function tinyProgram(machine: number, code: Buffer): Buffer {
  return Buffer.concat([headers(machine, CODE_START + code.length), code]);
}

export function hex(text: string): Buffer {
  return Buffer.from(text, "hex");
}

/** Numbers of 32 bits, such as AArch64's instructions. */
export function words(...values: number[]): Buffer {
  return fields(...values.map((value): Field => [4, value]));
}

/** The ELF headers of a static 64-bit program with one segment: the whole file, to be read and run. */
function headers(machine: number, fileSize: number): Buffer {
  const identity = Buffer.from("\x7fELF\x02\x01\x01".padEnd(16, "\0"), "latin1");
  const [executable, version, load, readAndRun] = [2, 1, 1, 5];
  const elf = fields(
    [2, executable],
    [2, machine],
    [4, version],
    [8, LOAD_ADDRESS + CODE_START],
    [8, ELF_HEADER_SIZE],
  );
  const tables = fields([8, 0], [4, 0], [2, ELF_HEADER_SIZE], [2, SEGMENT_HEADER_SIZE], [2, 1], [6, 0]);
  const place = fields([4, load], [4, readAndRun], [8, 0], [8, LOAD_ADDRESS], [8, LOAD_ADDRESS]);
  return Buffer.concat([
    identity,
    elf,
    tables,
    place,
    fields([8, fileSize], [8, fileSize], [8, LARGEST_PAGE]),
  ]);
}

type Field = [bytes: number, value: number];

function fields(...list: Field[]): Buffer {
  return Buffer.concat(
    list.map(([bytes, value]) => {
      const field = Buffer.alloc(bytes);
      field.writeUIntLE(value, 0, Math.min(bytes, 4));
      return field;
    }),
  );
}
