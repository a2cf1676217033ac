import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Profile } from "../../server/profile/profile";
import { EXAMPLE, scratch } from "../support/files";

const RECORDED = path.join(EXAMPLE, "recorded");

describe("a recording that is read again", () => {
  let file, first, binary;
  beforeEach(async () => {
    file = path.join(scratch(), "perf.data");
    fs.copyFileSync(path.join(RECORDED, "perf.data"), file);
    first = await Profile.read(file, { binaryPaths: [RECORDED] }, {});
    ({ binary } = first.modules[0]);
  });

  it("takes over the binary that was open, and can still read it", async () => {
    const [module] = (await first.readAgain({}, { reusesBinaries: true })).modules;
    assert.ok(binary && module.binary === binary);
    const { sites } = module.functions().find(({ name }) => name === "sum_by_columns");
    assert.match(module.binary.framesAt(sites[0].address).at(-1).file, /grid\.c$/);
  });

  it("opens it afresh by default, since its debug files may yet arrive", async () => {
    const [module] = (await first.readAgain({})).modules;
    assert.ok(module.binary && module.binary !== binary);
  });

  it("does not take it for another build at the same path", async () => {
    const bytes = fs.readFileSync(file);
    const id = Buffer.from(first.modules[0].recorded.buildId, "hex");
    for (let at; (at = bytes.indexOf(id)) >= 0;) bytes[at] ^= 1;
    fs.writeFileSync(file, bytes);
    const [module] = (await first.readAgain({}, { reusesBinaries: true })).modules;
    assert.deepEqual([module.name, module.binary], ["grid", undefined]);
  });
});
