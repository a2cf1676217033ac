import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { importRun } from "../../server/measure/runs/import";
import { openProfile } from "../../server/measure/runs/openProfile";
import { RunStore } from "../../server/measure/runs/store";
import { callGraphOf } from "../../server/profile/stacks/callGraph";
import { frameHitsInFile } from "../../server/profile/stacks/lines";
import { EXAMPLE, scratch } from "../support/files";

describe("the source that a run keeps", () => {
  it("has the same frames of stacks as the file itself", async () => {
    const paths = { sourcePaths: [EXAMPLE] };
    const store = new RunStore(scratch(), scratch());
    const run = await importRun(store, path.join(EXAMPLE, "recorded/perf.data"), paths, {});
    const profile = await openProfile(run, paths);
    const graph = callGraphOf(profile, profile.mainEvent);
    const framesIn = (file) => frameHitsInFile(graph, fs.realpathSync(file), ["grid.c"]).size;
    const copy = run.sourceFiles().find(({ file }) => file.endsWith("grid.c")).path;
    const [own, kept] = [path.join(EXAMPLE, "grid.c"), copy].map(framesIn);
    profile.close();
    assert.ok(own > 0);
    assert.equal(kept, own);
  });
});
