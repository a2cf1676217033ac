// The names of known accesses in prebuilt programs, and what becomes of them when the debug info is damaged.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { Session } from "../../server/engine/session";
import { prebuilt, textIn } from "../support/prebuilt";
import { damaged, runs } from "../support/random";
import { asmheatJson } from "../support/tools";
import { assertNames, instructionsOf, sourcesOf } from "./cases";

describe("names of accesses", () => {
  let folder: string;
  before(() => {
    folder = prebuilt(
      sourcesOf("known.c", "known.cpp", "sink.c"),
      `gcc -O2 -gdwarf-5 known.c sink.c -o gcc-x86
      clang-19 --target=aarch64-linux-gnu -O3 -gdwarf-4 known.c sink.c -o clang-arm
      aarch64-linux-gnu-g++ -O2 -g known.cpp -o g++-arm
      readelf -SW gcc-x86 > sections.txt`,
    );
  });

  for (const [program, source] of Object.entries({
    "gcc-x86": "known.c",
    "clang-arm": "known.c",
    "g++-arm": "known.cpp",
  }))
    it(`are the source's own in ${program}`, () => assertNames(path.join(folder, program), source));

  it("include masks, walks from the end of an array, and the items of nodes", async () => {
    for (const [program, name, expected] of [
      ["gcc-x86", "magnitude", /^magnitude mask$/m],
      ["gcc-x86", "backwards", /^w->after\[.*\]$/m],
      ["g++-arm", "mapped", /second\.serial$/m],
    ]) {
      const instructions = await instructionsOf(Session.ofProgram(path.join(folder, program)), name);
      assert.match(instructions.map(({ access }) => access?.expression).join("\n"), expected);
    }
  });

  it("are in the JSON of analyze", () => {
    const { instructions } = asmheatJson("analyze", [path.join(folder, "gcc-x86"), "--function", "inlined"]);
    assert.deepEqual(instructions.flatMap(({ access }) => access?.expression ?? []).sort(), [
      "body->position.z",
      "body->speed.z",
    ]);
  });

  it("are left out unless the view asks for them", async () => {
    const session = Session.ofProgram(path.join(folder, "gcc-x86"));
    const { id } = session.findFunction("chase").function;
    const named = async (names) => {
      const { code } = await session.listing(id, {
        heat: "measured",
        syntax: "intel",
        disabledRules: [],
        names,
      });
      return code.instructions.filter(({ access }) => access).length;
    };
    assert.deepEqual([await named("all"), await named(undefined), await named("sampled")], [2, 0, 2]);
    session.close();
  });

  it("survive damaged types and locations, and stay printable", async () => {
    const bytes = fs.readFileSync(path.join(folder, "gcc-x86"));
    const rows = textIn(folder, "sections.txt").matchAll(
      /\.debug_(?:info|loclists|abbrev|str) +\w+ +\w+ (\w+) (\w+)/g,
    );
    const spans = [...rows].map(([, offset, size]) => ({
      offset: parseInt(offset, 16),
      size: parseInt(size, 16),
    }));
    assert.equal(spans.length, 4);
    const file = path.join(folder, "damaged");
    let named = 0;
    const property = fc.asyncProperty(damaged(bytes, spans), async (copy) => {
      fs.writeFileSync(file, copy());
      const session = Session.ofProgram(file);
      for (const name of ["pick", "global", "result", "local", "isDirty", "inUnion", "flexible"]) {
        for (const { access } of await instructionsOf(session, name)) {
          assert.doesNotMatch(JSON.stringify(access ?? ""), /\\u00[01]|NaN|undefined/);
          named += Number(access !== undefined);
        }
      }
      session.close();
    });
    await fc.assert(property, runs(60));
    assert.ok(named > 0);
  });
});
