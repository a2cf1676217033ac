import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { DEFAULT_VIEW } from "../../server/api/profile";
import { UserError } from "../../server/base/errors";
import { Session } from "../../server/engine/session";
import { ElfFile } from "../../server/read/binary/elf";
import { rowsOf } from "../../server/report/listing/rows";
import { EXAMPLE_SOURCES } from "../support/files";
import { prebuilt } from "../support/prebuilt";
import { damaged, runs } from "../support/random";
import { mmap, sample, syntheticRecording } from "../support/synthetic";
import { sum } from "../support/tools";

const SAMPLES = 50;
const SECTION_ROW_BYTES = { 4: 40, 8: 64 };

/** Each makes `grid`. The second name is the file to damage. */
const BUILDS = [
  ["gcc -gdwarf-4 -O2 grid.c -o grid", "grid"],
  ["clang-19 -x c++ -gdwarf-5 -O2 grid.c -o grid", "grid"],
  ["gcc -O2 -Wl,--strip-all grid.c -o grid", "grid"],
  ["aarch64-linux-gnu-gcc -g -gz -O3 grid.c -o grid", "grid"],
  ["arm-linux-gnueabihf-gcc -g -O2 grid.c -o grid", "grid"],
  ["gcc -g -O2 grid.c -o grid && objcopy --compress-debug-sections=zstd grid", "grid"],
  ["gcc -g -gsplit-dwarf -O2 -c grid.c && gcc grid.o -o grid", "grid.dwo"],
  [
    "clang-19 -g -gsplit-dwarf -O2 -c grid.c && gcc grid.o -o grid && llvm-dwp-19 grid.dwo -o grid.dwp",
    "grid.dwp",
  ],
  ["gcc -g -O2 grid.c -o grid && cp grid twin && dwz -m common -M common grid twin", "common"],
];

/** The header, the section table, and every section that we parse. */
function spansOf(file: string) {
  const elf = ElfFile.tryOpen(file);
  elf.close();
  const tableSize = elf.sections.length * SECTION_ROW_BYTES[elf.wordSize];
  const parsed = elf.sections.filter(
    ({ name, size }) => size > 0 && /debug|sym|str|plt|rel|exidx|note|eh_frame$|text/.test(name),
  );
  return [{ offset: 0, size: 512 }, { offset: elf.file.size - tableSize, size: tableSize }, ...parsed];
}

function recordingOf(binary: string) {
  const elf = ElfFile.tryOpen(binary);
  elf.close();
  const { offset, size } = elf.section(".text");
  const samples = Array.from({ length: SAMPLES }, (_, index) =>
    sample({ address: offset + Math.floor((index * size) / SAMPLES / 4) * 4 }),
  );
  const mapping = mmap({ start: 0, size: elf.file.size, path: binary, buildId: elf.buildId });
  fs.writeFileSync(`${binary}.data`, syntheticRecording([mapping, ...samples]));
  return `${binary}.data`;
}

/** Lays out the chosen functions, and returns how many. Only a message for the user may stop it. */
async function listAll(open: () => Session | Promise<Session>, choose) {
  let [session, listings] = [undefined, 0];
  try {
    session = await open();
    for (const { id } of choose(session)) {
      rowsOf(await session.listing(id, { ...DEFAULT_VIEW, heat: "corrected" }), { isReport: true });
      listings++;
    }
  } catch (error) {
    if (!(error instanceof UserError)) throw error;
  } finally {
    session?.close();
  }
  return listings;
}

function sampledFunctions(session: Session) {
  const { functions } = session.top();
  assert.equal(sum(functions.map(({ counts }) => counts.sampleCount)), SAMPLES);
  return functions.map((row) => row.function).filter(({ hasCode }) => hasCode);
}

describe("a damaged binary", () => {
  for (const [script, name] of BUILDS) {
    it(`gives a listing or a message, and keeps every sample (${name} of: ${script})`, async () => {
      const cwd = prebuilt(EXAMPLE_SOURCES, script);
      const [binary, victim] = [path.join(cwd, "grid"), path.join(cwd, name)];
      const [recording, original] = [recordingOf(binary), fs.readFileSync(victim)];
      const cutShort = fc.noBias(fc.nat(original.length)).map((length) => () => original.subarray(0, length));
      const copies = fc.oneof({ arbitrary: damaged(original, spansOf(victim)), weight: 15 }, cutShort);

      let listings = 0;
      const property = fc.asyncProperty(copies, async (copy) => {
        fs.writeFileSync(victim, copy());
        // A .dwo file that is newer than its program would be passed over unread.
        if (victim !== binary) fs.utimesSync(victim, 0, 0);
        listings += await listAll(() => Session.open({ path: recording }), sampledFunctions);
        listings += await listAll(
          () => Session.ofProgram(binary),
          (session) => [session.findFunction("mix").function],
        );
      });
      await fc.assert(property, runs(10));
      assert.ok(listings > 10);
    });
  }
});
