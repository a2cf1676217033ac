import assert from "node:assert/strict";
import path from "node:path";
import { analyze } from "../../../server/engine/open/analyze";
import { Profile } from "../../../server/profile/profile";
import { PROGRAMS, scratch } from "../../support/files";
import { requires, run } from "../../support/tools";
import { annotateFunction } from "../linked";

const RULE = "software-crc";

const COMPILERS = {
  "gcc for AArch64": ["aarch64-linux-gnu-gcc"],
  "clang for AArch64": ["clang-19", "--target=aarch64-linux-gnu", "-fuse-ld=lld"],
  "gcc for x86-64": ["gcc"],
  "clang for x86-64": ["clang-19"],
};

/** What the rule says of each function of crc.c. */
async function crcsFound([compiler, ...flags]: string[], names: string[]) {
  const library = path.join(scratch(), "crc.so");
  run(compiler, [...flags, "-shared", "-fPIC", "-nostdlib", path.join(PROGRAMS, "crc.c"), "-o", library]);
  const profile = Profile.ofProgram(library);
  const result = {};
  for (const name of names) {
    const findings = (await analyze(await annotateFunction(profile, name))).findings(undefined);
    const kinds = findings
      .filter(({ rule }) => rule === RULE)
      .map(({ facts }) => facts.table?.polynomial ?? "a CRC");
    result[name] = [...new Set(kinds)].join();
  }
  profile.close();
  return result;
}

describe(`${RULE}, on what compilers build`, () => {
  requires("ld.lld-19", "x86-64", "gcc", "clang-19", "aarch64-linux-gnu-gcc");

  for (const [name, command] of Object.entries(COMPILERS)) {
    for (const level of ["-O0", "-O2"]) {
      it(`tells CRCs apart as ${name} builds them at ${level}`, async () => {
        const expected = {
          crc32: name.includes("AArch64") ? "CRC-32" : "",
          crc32c: "CRC-32C",
          crc32c_one_byte: "CRC-32C",
          unknown_built: "a CRC",
          unknown_given: "a CRC",
          unknown_sliced: "a CRC",
          other_polynomial: "",
          other_table_building: "",
          other_hash: "",
          other_hash_with_crc_table: "",
          other_cipher: "",
        };
        assert.deepEqual(await crcsFound([...command, level], Object.keys(expected)), expected);
      });
    }
  }
});
