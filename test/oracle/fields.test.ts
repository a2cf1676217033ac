// The names of fields, held against the addresses that the compiled program itself prints for them.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { fieldsAt } from "../../server/engine/memory/fields";
import { OpenProfile } from "../../server/engine/open/openProfile";
import { Profile } from "../../server/profile/profile";
import { ElfFile } from "../../server/read/binary/elf";
import { lineOf, PROGRAMS, scratch } from "../support/files";
import { damaged, runs } from "../support/random";
import { attempt, requires, run } from "../support/tools";

function build(command: string, source: string) {
  const [compiler, ...flags] = command.split(" ");
  const cwd = scratch();
  run(compiler, [...flags, "-o", "fields", ...source.split(" ").map((file) => path.join(PROGRAMS, file))], {
    cwd,
  });
  const binary = path.join(cwd, "fields");
  const { stdout, stderr } = attempt(binary, []);
  const printed = (stdout + stderr)
    .trim()
    .split("\n")
    .map((row) => row.split("\t"));
  return {
    binary,
    expected: printed.map(([name, address, size]) => ({
      name,
      address: Number(address),
      size: Number(size),
    })),
  };
}

/** The field that holds the last byte of each. */
function fieldsOf(binary: string, expected) {
  const profile = Profile.ofProgram(binary);
  const [module] = profile.modules;
  const fields = expected.map(
    ({ address, size }) =>
      fieldsAt(
        new OpenProfile(profile),
        { module, binary: module.binary, address } as never,
        [size - 1],
        [],
      )[0],
  );
  profile.close();
  return fields;
}

describe("the field at an address", () => {
  requires("gcc", "g++", "clang-19", "rustc", "go");
  const BUILDS = [
    ["gcc -O2 -gdwarf-5 -no-pie", "fields.c"],
    ["gcc -O2 -gdwarf-4 -gsplit-dwarf -no-pie", "fields.c"],
    ["gcc -O2 -gdwarf-2 -flto -no-pie", "fields.c"],
    ["clang-19 -O2 -gdwarf-5 -no-pie", "fields.c"],
    ["clang-19 -O2 -gdwarf-4 -no-pie", "fields.c"],
    ["g++ -gdwarf-4 -no-pie", "fields.cpp fieldsElsewhere.cpp"],
    ["clang-19 --driver-mode=g++ -gdwarf-5 -no-pie", "fields.cpp fieldsElsewhere.cpp"],
    ["rustc -g -C relocation-model=static", "fields.rs"],
    ["go build", "fields.go"],
  ];
  for (const [command, source] of BUILDS) {
    it(command, () => {
      const { binary, expected } = build(command, source);
      const fields = fieldsOf(binary, expected);
      assert.deepEqual(
        fields.map(({ name, start, end }) => [name, start, end]),
        expected.map(({ name, size }) => [name, 0, size]),
      );
      if (source !== "fields.c") return;
      const file = path.join(PROGRAMS, source);
      assert.deepEqual(
        fields[1].path.map(({ declared }) => [declared.source.path, declared.line]),
        ["struct table zeroed;", "long uses;"].map((text) => [file, lineOf(file, text)]),
      );
    });
  }

  it("keeps the variable's name, whatever damage its debug info has", () => {
    const { binary, expected } = build("gcc -O2 -g -no-pie", "fields.c");
    const elf = ElfFile.tryOpen(binary);
    const spans = [".debug_info", ".debug_abbrev"].map((name) => elf.section(name));
    elf.close();
    const property = fc.property(damaged(fs.readFileSync(binary), spans), (copy) => {
      fs.writeFileSync(`${binary}.damaged`, copy());
      assert.ok(fieldsOf(`${binary}.damaged`, expected).every((field) => field.path[0].kind === "variable"));
    });
    fc.assert(property, runs(150));
  });
});
