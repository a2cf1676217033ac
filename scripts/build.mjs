// Bundles the extension and the command line into dist/, which then needs no node_modules.

import { chmodSync, copyFileSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const COMMAND_BUNDLES = {
  commands: "server/frontends/main.ts",
  viewing: "server/frontends/cli/viewing.ts",
};
const COPIED_FILES = [
  "@alexaltea/capstone-js/dist/capstone.wasm",
  "gecko-profiler-demangle/index_bg.wasm",
  "../server/read/perf/repeats/samples.wasm",
  "../server/read/perf/repeats/spe.wasm",
  "../server/measure/capture/jvm/jvm-agent-x86_64.so",
  "../server/measure/capture/jvm/jvm-agent-aarch64.so",
  "../server/measure/caliper/asmheat-caliper.h",
  "../server/measure/selfTest/known-loops.c",
];

/** Points `require.resolve` of such a file at the copy beside the bundle. */
const binariesBesideBundle = {
  name: "binaries-beside-bundle",
  setup(bundler) {
    bundler.onResolve({ filter: /\.(wasm|so|h|c)$/ }, (file) => ({
      path: `./${path.basename(file.path)}`,
      external: true,
    }));
  },
};

/** Capstone names thousands of registers and opcodes for its `detail` objects, which we never read. Loading them is slow. */
const withoutCapstoneNames = {
  name: "without-capstone-names",
  setup(bundler) {
    bundler.onLoad({ filter: /capstone\.js$/ }, (file) => ({
      contents: readFileSync(file.path, "utf8").replace(
        /Object\.assign\(Module,\{(?!ERR_OK)[^{}]*\}\)/g,
        "0",
      ),
    }));
  },
};

/** Each of these is a bundle of its own, which is loaded only when it is asked for. */
const LATE_BUNDLES = {
  server: "server/frontends/lsp/server.ts",
  office: "server/report/office/office.ts",
  mcp: "server/frontends/mcp/protocol.ts",
};

const lateBundlesBeside = {
  name: "late-bundles-beside",
  setup(bundler) {
    bundler.onResolve({ filter: /\/(server|office|protocol)$/ }, ({ kind, resolveDir, path: imported }) => {
      if (kind !== "dynamic-import" && kind !== "require-call") return undefined;
      const file = `${path.resolve(resolveDir, imported)}.ts`;
      const name = Object.keys(LATE_BUNDLES).find((key) => path.resolve(LATE_BUNDLES[key]) === file);
      return name && { path: `./${name}.js`, external: true };
    });
  },
};

/** Loading these takes longer than reading a small recording, and most commands use none of them. */
const lazyBuiltins = {
  name: "lazy-builtins",
  setup(bundler) {
    bundler.onResolve(
      { filter: /^node:(child_process|crypto|net|readline|stream\/promises|zlib)/ },
      ({ path, namespace }) =>
        namespace === "lazy" ? { path, external: true } : { path, namespace: "lazy" },
    );
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => ({
      contents: `module.exports = Object.create(new Proxy({}, { get: (_, name) => name === "__esModule" ? false : require("${path}")[name] }));`,
    }));
  },
};

/** For each file's default import, the bundle would copy every member of the module. This lets all files share one copy. */
const sharedBuiltins = {
  name: "shared-builtins",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:(fs|os|path|v8|vm)$/ }, ({ path, namespace }) =>
      namespace === "shared" ? { path, external: true } : { path, namespace: "shared" },
    );
    bundler.onLoad({ filter: /./, namespace: "shared" }, ({ path }) => ({
      contents: `export * from "${path}"; export default require("${path}");`,
    }));
  },
};

export async function bundle({ write }) {
  const common = {
    bundle: true,
    platform: "node",
    target: "node20",
    // A bundle turns constants into variables, which the hot loops would have to load. This writes their values in.
    minifySyntax: true,
    supported: { "dynamic-import": false },
    sourcemap: "linked",
    metafile: true,
    write,
  };
  return Promise.all([
    build({ ...common, entryPoints: ["server/measure/capture/ssh/askpass.ts"], outfile: "dist/askpass.js" }),
    build({
      ...common,
      entryPoints: ["src/extension.ts"],
      outfile: "dist/extension.js",
      external: ["vscode"],
    }),
    build({
      ...common,
      entryPoints: ["src/webview/page.ts"],
      outfile: "dist/page.js",
      platform: "browser",
      target: "es2022",
      // Reports embed it.
      minifyWhitespace: true,
      sourcemap: false,
    }),
    build({
      ...common,
      entryPoints: ["src/webview/page.css"],
      outfile: "dist/styles/page.css",
      target: "esnext",
      minifySyntax: false,
      sourcemap: false,
    }),
    build({
      ...common,
      entryPoints: ["server/frontends/cli/launch.ts"],
      outfile: "dist/cli.js",
      banner: { js: "#!/usr/bin/env node" },
      plugins: [lazyBuiltins, sharedBuiltins],
    }),
    build({
      ...common,
      entryPoints: COMMAND_BUNDLES,
      outdir: "dist",
      minifyWhitespace: true,
      banner: { js: "(function (require, __filename, __dirname) {" },
      footer: { js: "})" },
      plugins: [binariesBesideBundle, withoutCapstoneNames, lateBundlesBeside, lazyBuiltins, sharedBuiltins],
    }),
    build({
      ...common,
      entryPoints: LATE_BUNDLES,
      outdir: "dist",
      plugins: [binariesBesideBundle, withoutCapstoneNames, lateBundlesBeside],
    }),
  ]);
}

if (process.argv[1] === fileURLToPath(import.meta.url)) {
  await bundle({ write: true });
  chmodSync("dist/cli.js", 0o755);
  // The code caches of earlier builds would only pile up.
  for (const name of readdirSync("dist")) if (name.endsWith(".cache")) rmSync(path.join("dist", name));
  const { resolve } = createRequire(import.meta.url);
  for (const file of COPIED_FILES) copyFileSync(resolve(file), path.join("dist", path.basename(file)));
}
