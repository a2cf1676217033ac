// V8's code cache from one build of Node.js 20 crashes another, so the package must work where it was not built.
// remote/arm64.test.ts makes the same check on an emulated arm64 machine.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { scratch } from "./support/files";
import { assertPackageWorks, unpackedPackage } from "./support/package";
import { findTool, requires, run } from "./support/tools";

const isCache = (name: string) => name.endsWith(".cache");
const cachesIn = (folder: string) => fs.readdirSync(path.join(folder, "dist")).filter(isCache);

describe("the package that was built here", () => {
  it("holds no code cache, and makes one on first use", () => {
    const { names, folder } = unpackedPackage();
    assert.deepEqual([names.filter(isCache), cachesIn(folder).length], [[], 1]);
  });

  describe("under another build of Node.js 20", () => {
    requires("node-20.18");

    it("lists a function and starts its server, beside the cache of the first", () => {
      const cwd = scratch();
      fs.cpSync(unpackedPackage().folder, cwd, { recursive: true });
      const node = `node() { "${findTool("node-20.18")}" "$@"; }`;
      assertPackageWorks((script, input) => run("sh", ["-c", `${node}; ${script}`], { cwd, input }));
      // The listing and the server each left one more.
      assert.equal(cachesIn(cwd).length, 3);
    });
  });
});
