// V8's code cache from one build of Node.js 20 crashes another, so the package must work where it was not built.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { unzipSync } from "fflate";
import { GUEST_NEEDS, startGuest } from "./remote/guest";
import { scratch } from "./support/files";
import { packagedExtension } from "./support/package";
import { asmheat, findTool, requires, run } from "./support/tools";

const RECORDING = "examples/grid/recorded/perf.data";
const framed = (message) =>
  `Content-Length: ${JSON.stringify(message).length}\r\n\r\n${JSON.stringify(message)}`;
const INITIALIZE = framed({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { processId: null, capabilities: {} },
});

describe("the package that was built here", () => {
  let names, folder, expected;
  const caches = () => fs.readdirSync(path.join(folder, "dist")).filter((name) => name.endsWith(".cache"));
  const listingOf = (json: string) => JSON.parse(json).instructions;

  /** `shell` runs a script in a copy of the package. The first listing makes a cache, and the second uses it. */
  function assertWorks(shell: (script: string, input?: string) => string) {
    for (let time = 0; time < 2; time++)
      assert.deepEqual(listingOf(shell(`node dist/cli.js annotate --json ${RECORDING}`)), expected);
    // The server ends with its input, so that stays open until it has answered.
    const script = `: > out; { cat; until [ -s out ]; do sleep 1; done; } | { node dist/cli.js lsp; echo; } > out; cat out`;
    assert.match(shell(script, INITIALIZE), /"result":.*"capabilities"/);
  }

  before(() => {
    // This leaves a cache in dist/, which must not get into the package.
    asmheat(["top", RECORDING]);
    const files = unzipSync(fs.readFileSync(packagedExtension()));
    names = Object.keys(files);
    folder = path.join(scratch(files), "extension");
    expected = listingOf(
      run(process.execPath, ["dist/cli.js", "annotate", "--json", RECORDING], { cwd: folder }),
    );
  });

  it("holds no code cache, and makes one on first use", () =>
    assert.deepEqual([names.filter((name) => name.endsWith(".cache")), caches().length], [[], 1]));

  describe("under another build of Node.js 20", () => {
    requires("node-20.18");
    it("lists a function and starts its server, beside the cache of the first", () => {
      const node = `node() { "${findTool("node-20.18")}" "$@"; }`;
      assertWorks((script, input) => run("sh", ["-c", `${node}; ${script}`], { cwd: folder, input }));
      assert.equal(caches().length, 2);
    });
  });

  describe("on an emulated arm64 machine", function () {
    requires("x86-64", ...GUEST_NEEDS);
    this.timeout(600_000);
    it("lists a function and starts its server, beside the cache of the first", async () => {
      const guest = await startGuest(["node"]);
      try {
        const input = run("tar", ["-c", "dist", "examples"], { cwd: folder, encoding: "buffer" });
        guest.client.ssh("graviton", "busybox tar -x", { input });
        assertWorks((script, input) => guest.client.ssh("graviton", script, { input }));
      } finally {
        guest.stop();
      }
    });
  });
});
