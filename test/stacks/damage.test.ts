import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { UserError } from "../../server/base/errors";
import { OpenProfile } from "../../server/engine/open/openProfile";
import { Session } from "../../server/engine/session";
import { flameTree } from "../../server/engine/stacks/flame";
import { openProfile } from "../../server/measure/runs/openProfile";
import { ElfFile } from "../../server/read/binary/elf";
import { writePprof } from "../../server/report/pprof";
import { scratch } from "../support/files";
import { damaged, runs } from "../support/random";
import { perfRecord, requires } from "../support/tools";
import { buildCalls, FRAME_POINTERS } from "./support";

describe("damaged stack copies and unwind tables", () => {
  requires("x86-64", "perf", "gcc");

  it("lose no sample from their totals, and never crash", async () => {
    const [folder, program] = [scratch(), buildCalls("gcc", FRAME_POINTERS)];
    const original = perfRecord(
      path.join(folder, "perf.data"),
      [program, "2000000"],
      ["--call-graph", "dwarf,512"],
    );
    const [bytes, elf] = [fs.readFileSync(original), ElfFile.tryOpen(program)];
    const data = { offset: Number(bytes.readBigUInt64LE(40)), size: Number(bytes.readBigUInt64LE(48)) };
    const tables = damaged(fs.readFileSync(program), [elf.section(".eh_frame")]);
    let opened = 0;
    const property = fc.asyncProperty(damaged(bytes, [data]), tables, async (recording, binary) => {
      fs.writeFileSync(original, recording());
      fs.writeFileSync(program, binary());
      const profile = await openProfile(original).catch((error) =>
        assert.ok(error instanceof UserError, error),
      );
      if (!profile) return;
      opened++;
      assert.equal(
        flameTree(new OpenProfile(profile), profile.mainEvent).period,
        profile.total.periods[profile.mainEvent.index],
      );
      writePprof(new Session(profile).stackSamples());
      profile.close();
    });
    await fc.assert(property, runs(15));
    assert.ok(opened > 0);
  });
});
