// The layers and import invariants of docs/architecture.md. Imports of types count too.

const CORE = ["base", "api", "isa", "model"];
/** What each folder directly under server/ may import, besides itself. */
const LAYERS = {
  base: [],
  api: ["base"],
  isa: ["base"],
  model: ["base", "api", "isa"],
  analysis: CORE,
  read: CORE,
  profile: [...CORE, "read"],
  measure: [...CORE, "read", "profile", "analysis"],
  engine: [...CORE, "read", "profile", "analysis", "measure"],
  report: ["base", "api"],
  frontends: ["base", "api", "engine", "report"],
};

const under = (folders) => `^server/(${folders.join("|")})/`;
const forbid = (name, from, to) => ({ name, severity: "error", from, to });

module.exports = {
  forbidden: [
    ...Object.entries(LAYERS).map(([layer, allowed]) =>
      forbid(
        `layer-${layer}`,
        { path: under([layer]) },
        { path: "^(server|src)/", pathNot: under([layer, ...allowed]) },
      ),
    ),
    forbid("every-file-in-a-layer", {}, { path: "^server/", pathNot: under(Object.keys(LAYERS)) }),
    forbid("client-imports-api-alone", { path: "^src/" }, { path: "^server/", pathNot: under(["api"]) }),
    forbid(
      "front-ends-apart",
      { path: "^server/frontends/([^/]+)/" },
      { path: "^server/frontends/", pathNot: "^server/frontends/$1/" },
    ),
    forbid("front-ends-use-the-facade", { path: "^server/frontends/" }, { path: "^server/engine/[^/]+/" }),
    { ...forbid("no-folder-cycles", { path: "^(server|src)/" }, { circular: true }), scope: "folder" },
    forbid(
      "vscode-in-client-alone",
      { path: "^server/" },
      { path: "^vscode$|/@types/vscode/|/vscode-languageclient/" },
    ),
    forbid(
      "lsp-in-its-front-end",
      { pathNot: "^server/frontends/lsp/" },
      { path: "/vscode-languageserver/" },
    ),
    forbid(
      "processes-in-capture-alone",
      { pathNot: "^server/measure/capture/" },
      { path: "^child_process$" },
    ),
    forbid("one-file-imports-capstone", { pathNot: "^server/isa/capstone" }, { path: "capstone-js" }),
    forbid(
      "no-input-or-output",
      { path: under(["isa", "model", "analysis"]), pathNot: "^server/isa/capstone" },
      { path: "^(fs|net|os|https?)$|^server/base/(inputFile|walk|wholeFile)" },
    ),
  ],
  options: {
    tsPreCompilationDeps: true,
    tsConfig: { fileName: "tsconfig.json" },
    doNotFollow: { path: "node_modules" },
    enhancedResolveOptions: {
      exportsFields: ["exports"],
      conditionNames: ["import", "require", "node", "default"],
    },
  },
};
