// Bundles the extension and the command line into dist/, which then needs no node_modules.

import { chmodSync, copyFileSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const WASM_FILES = ["@alexaltea/capstone-js/dist/capstone.wasm", "gecko-profiler-demangle/index_bg.wasm"];

/** Points `require.resolve("….wasm")` at the copy beside the bundle. */
const wasmBesideBundle = {
  name: "wasm-beside-bundle",
  setup(bundler) {
    bundler.onResolve({ filter: /\.wasm$/ }, (file) => ({
      path: `./${path.basename(file.path)}`,
      external: true,
    }));
  },
};

export async function bundle({ write }) {
  const common = {
    bundle: true,
    platform: "node",
    target: "node20",
    sourcemap: "linked",
    metafile: true,
    write,
  };
  return Promise.all([
    build({ ...common, entryPoints: ["server/capture/ssh/askpass.ts"], outfile: "dist/askpass.js" }),
    build({
      ...common,
      entryPoints: ["src/extension.ts"],
      outfile: "dist/extension.js",
      external: ["vscode"],
    }),
    build({
      ...common,
      entryPoints: ["server/cli/main.ts"],
      outfile: "dist/cli.js",
      banner: { js: "#!/usr/bin/env node" },
      plugins: [wasmBesideBundle],
    }),
  ]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await bundle({ write: true });
  chmodSync("dist/cli.js", 0o755);
  const { resolve } = createRequire(import.meta.url);
  for (const file of WASM_FILES) copyFileSync(resolve(file), path.join("dist", path.basename(file)));
}
