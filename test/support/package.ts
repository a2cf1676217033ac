// The extension's package, and a check that it works under any Node.js.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { unzipSync } from "fflate";
import manifest from "../../package.json";
import { lazy } from "../../server/base/collections";
import { ROOT, scratch } from "./files";
import { asmheat, run } from "./tools";

const RECORDING = "examples/grid/recorded/perf.data";
const framed = (message) =>
  `Content-Length: ${JSON.stringify(message).length}\r\n\r\n${JSON.stringify(message)}`;
const INITIALIZE = framed({
  jsonrpc: "2.0",
  id: 1,
  method: "initialize",
  params: { processId: null, capabilities: {} },
});

/** Packages dist/ as it was last built. */
export const packagedExtension = lazy(() => {
  // This leaves a cache in dist/, which must not get into the package.
  asmheat(["top", RECORDING], { cwd: ROOT });
  const file = path.join(scratch(), "asmheat.vsix");
  const [, flags] = / vsce (.*) --out /.exec(manifest.scripts.package);
  run(path.join(ROOT, "node_modules/.bin/vsce"), [...flags.split(" "), "--out", file], { cwd: ROOT });
  return file;
});

/** The names in the package, and a copy of it in which this Node.js has listed a function. */
export const unpackedPackage = lazy(() => {
  const files = unzipSync(fs.readFileSync(packagedExtension()));
  const folder = path.join(scratch(files), "extension");
  const json = run(process.execPath, ["dist/cli.js", "annotate", "--json", RECORDING], { cwd: folder });
  return { names: Object.keys(files), folder, listing: JSON.parse(json).instructions };
});

/** `shell` runs a script in a copy of the package. The first listing makes a cache, and the second uses it. */
export function assertPackageWorks(shell: (script: string, input?: string) => string) {
  const { listing } = unpackedPackage();
  assert.ok(listing.length > 10);
  for (let time = 0; time < 2; time++)
    assert.deepEqual(
      JSON.parse(shell(`node dist/cli.js annotate --json ${RECORDING}`)).instructions,
      listing,
    );
  // The server ends with its input, so that stays open until it has answered.
  const script = `: > out; { cat; until [ -s out ]; do sleep 0.2; done; } | { node dist/cli.js lsp; echo; } > out; cat out`;
  assert.match(shell(script, INITIALIZE), /"result":.*"capabilities"/);
}
