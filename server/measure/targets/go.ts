// The programs and tests of a Go module, or of all modules of a workspace.

import fs from "node:fs";
import path from "node:path";
import type { Launch } from "../../api/measuring";
import { realPath } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { splitLines } from "../../base/text";
import { printedBy } from "../capture/tools";
import { textOf } from "../project";
import { casesIn, GO_BENCHMARK_ARGUMENTS } from "./cases";
import { buildFolderFor, type BuildRequest, reachableFrom, type Unit } from "./unit";

interface Package {
  folder: string;
  importPath: string;
  isMain: boolean;
  imports: string[];
  testImports: string[];
  testFiles: string[];
}

const LISTS = ["Imports", "TestImports", "XTestImports", "TestGoFiles", "XTestGoFiles"];
const FORMAT = [
  "{{.Dir}}",
  "{{.ImportPath}}",
  "{{.Name}}",
  ...LISTS.map((list) => `{{join .${list} "|"}}`),
].join("\t");
const ARCHITECTURES: Partial<Record<string, string>> = { x86_64: "amd64", aarch64: "arm64" };

export async function goUnits(project: string, task: Task): Promise<Unit[]> {
  const list = (...args: string[]): Promise<string> =>
    printedBy(["go", "list", ...args], project, task, { stream: "stdout" });
  const modules = fs.existsSync(path.join(project, "go.mod")) ? ["."] : splitLines((await list("-m")).trim());
  const listed = await list("-e", "-f", FORMAT, ...modules.map((module) => `${module}/...`));
  const packages = new Map(
    splitLines(listed)
      .flatMap(packageIn)
      .map((each) => [each.importPath, each]),
  );
  return [...packages.values()].flatMap((own) => [
    ...(own.isMain ? [unitOf(project, own, false, packages)] : []),
    ...(own.testFiles.length > 0 ? [unitOf(project, own, true, packages)] : []),
  ]);
}

function packageIn(line: string): Package[] {
  const [folder, importPath, name, ...rest] = line.split("\t");
  if (!folder || rest.length !== LISTS.length) return [];
  const [imports, testImports, outerImports, tests, outerTests] = rest.map((list) =>
    list.split("|").filter(Boolean),
  );
  const testFiles = [...tests, ...outerTests].map((file) => path.join(realPath(folder), file));
  return [
    {
      folder: realPath(folder),
      importPath,
      isMain: name === "main",
      imports,
      testImports: [...testImports, ...outerImports],
      testFiles,
    },
  ];
}

function unitOf(project: string, own: Package, isTest: boolean, packages: Map<string, Package>): Unit {
  const name = path.posix.basename(own.importPath.replace(/\/v\d+$/, "")) + (isTest ? ".test" : "");
  const cases = (isTest ? own.testFiles : []).flatMap((file) =>
    casesIn(file, textOf(file) ?? "").map((each) => ({ ...each, file })),
  );
  const isAllBenchmarks = cases.length > 0 && cases.every(({ kind }) => kind === "benchmark");
  const importsOf = (each: Package): Package[] =>
    [...each.imports, ...(isTest && each === own ? own.testImports : [])].flatMap(
      (id) => packages.get(id) ?? [],
    );
  return {
    ...{
      name,
      fileName: name,
      project,
      cases,
      system: "go",
      qualifier: path.relative(project, own.folder) || ".",
    },
    kind: isAllBenchmarks ? "benchmark" : isTest ? "test" : "program",
    args: isAllBenchmarks ? [...GO_BENCHMARK_ARGUMENTS, "-test.bench=."] : [],
    holds: (file) =>
      file.endsWith("_test.go")
        ? isTest && own.testFiles.includes(file)
        : file.endsWith(".go") &&
          reachableFrom(own, importsOf).some(({ folder }) => folder === path.dirname(file)),
    build: (request) => build(project, own, name, isTest, request),
  };
}

/** `go test -c` keeps the symbols and debug info, which a plain `go test` leaves out. */
async function build(
  project: string,
  own: Package,
  name: string,
  isTest: boolean,
  request: BuildRequest,
): Promise<Launch> {
  const { architecture, flags, onOutput, task } = request;
  const program = path.join(
    await buildFolderFor(project, "go", architecture, flags?.go),
    own.importPath,
    name,
  );
  const cross = architecture && { GOOS: "linux", GOARCH: ARCHITECTURES[architecture] ?? architecture };
  const words = ["go", ...(isTest ? ["test", "-c", "-vet=off"] : ["build"]), "-o", program, "."];
  await printedBy(words, own.folder, task, { env: { ...cross, ...flags?.go }, onOutput });
  return { program, args: [], cwd: isTest ? own.folder : project, env: {} };
}
