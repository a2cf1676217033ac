import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { isIndirectJump } from "../../server/analysis/flow/blocks";
import { analyze } from "../../server/engine/open/analyze";
import { Profile } from "../../server/profile/profile";
import { PROGRAMS, scratch } from "../support/files";
import { requires, run } from "../support/tools";
import { annotateFunction } from "./linked";

describe("jump tables, against the compiler's own labels", () => {
  requires("gcc", "clang-19", "aarch64-linux-gnu-gcc", "ld.lld-19", "x86-64");

  const CLANG_ARM = ["clang-19", "--target=aarch64-linux-gnu", "-fuse-ld=lld"];
  const compilers = [
    ["gcc"],
    ["gcc", "-fno-pie", "-no-pie"],
    ["clang-19", "-fuse-ld=lld"],
    ["aarch64-linux-gnu-gcc"],
    CLANG_ARM,
  ];
  for (const [compiler, ...flags] of compilers) {
    for (const level of ["-O0", "-O2"]) {
      it([compiler, ...flags, level].join(" "), async () => {
        const cwd = scratch();
        run(compiler, [...flags, level, "-S", path.join(PROGRAMS, "switches.c"), "-o", "a.s"], { cwd });
        // Local labels become symbols, which tell their addresses.
        const assembly = fs
          .readFileSync(path.join(cwd, "a.s"), "utf8")
          .replace(/\.L(?=\d|BB|tmp)/g, "label_");
        fs.writeFileSync(path.join(cwd, "a.s"), assembly);
        run(compiler, [...flags, "a.s", "-o", "labelled"], { cwd });
        run("llvm-objcopy-19", ["--wildcard", "--strip-symbol=label_*", "labelled", "plain"], { cwd });
        const symbols = [...run("llvm-nm-19", ["labelled"], { cwd }).matchAll(/^(\w+) t (label_\w+)$/gm)];
        const addressOf = new Map(symbols.map(([, address, name]) => [name, parseInt(address, 16)]));
        const entries = assembly.matchAll(
          /^\s+\.(?:byte|2byte|hword|word|long|quad|xword)\s+\(?(?:\()?(label_\w+)/gm,
        );
        const expected = new Set([...entries].map(([, name]) => addressOf.get(name)));

        const profile = Profile.ofProgram(path.join(cwd, "plain"));
        const found = new Set();
        for (const name of ["dense", "masked", "threaded"]) {
          const { code } = await analyze(await annotateFunction(profile, name));
          for (const jump of code.ops.filter(isIndirectJump))
            for (const { address } of jump.next) found.add(address);
          assert.equal(
            code.ops.filter(isIndirectJump).some(({ block }) => block.loop),
            true,
            name,
          );
        }
        profile.close();
        assert.equal(expected.size >= 20, true);
        assert.deepEqual([...found].sort(), [...expected].sort());
      });
    }
  }
});
