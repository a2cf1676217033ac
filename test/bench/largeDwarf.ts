// Builds a program with a great deal of DWARF in seconds: one C++ unit is compiled once, and linked many times over.

import fs from "node:fs";
import path from "node:path";
import { ElfFile } from "../../server/read/binary/elf";
import { EXAMPLE, PROGRAMS } from "../support/files";
import { run } from "../support/tools";

/** The example's, so that the program can be recorded. Its unit is linked last, where a search finds it latest. */
export const HOT_FUNCTION = "sum_by_columns";

/** `compiler` is g++, which writes `.debug_aranges`, or clang++-19, which does not. Returns the program's path. */
export function buildLargeDwarf(folder: string, compiler: "g++" | "clang++-19", infoBytes = 200 * 2 ** 20) {
  const [filler, main, program] = ["filler.o", "main.o", `large-${compiler}`].map((name) =>
    path.join(folder, name),
  );
  run(compiler, ["-g", "-O2", "-c", path.join(PROGRAMS, "shapes.cpp"), "-o", filler]);
  // With its symbols local and its groups gone, each copy keeps its own code, as different units would.
  run("objcopy", ["--wildcard", "--localize-symbol=*", "--remove-section=.group", filler]);
  run(compiler, ["-g", "-O2", "-x", "c", "-c", path.join(EXAMPLE, "grid.c"), "-o", main]);
  const elf = ElfFile.tryOpen(filler);
  const copies = Math.ceil(infoBytes / elf.section(".debug_info").size);
  elf.close();
  const list = path.join(folder, "objects");
  fs.writeFileSync(list, `${"filler.o\n".repeat(copies)}main.o\n`);
  run(
    "clang++-19",
    ["-fuse-ld=lld-19", "-Wl,--build-id,--allow-multiple-definition", `-Wl,@${list}`, "-o", program],
    { cwd: folder },
  );
  return program;
}
