// The command that builds a Go program again. Go writes the package and the settings into each program that it
// links, which is what `go version -m` prints, so a test binary stays one, and a cross-build keeps its architecture.

import fs from "node:fs";
import path from "node:path";
import { contentsOf, namesIn, shellLine } from "./projectFiles";

/** The marks around that text. */
const INFO_START = Buffer.concat([
  Buffer.from("3077af0c9274080241e1c107e6d618e6", "hex"),
  Buffer.from("path\t"),
]);
const INFO_END = Buffer.from("f932433186182072008242104116d8f2", "hex");
const TEST_SUFFIX = /\.test$/;

/** The settings that need not be given. */
const DEFAULTS = new Set([
  ...["-buildmode=exe", "-compiler=gc", "GOAMD64=v1", "GOARM64=v8.0"],
  `GOOS=${process.platform}`,
  `GOARCH=${process.arch === "x64" ? "amd64" : process.arch}`,
]);

interface Recipe {
  /** The package's folder, from the module's. */
  folder: string;
  isTest: boolean;
  settings: [name: string, value: string][];
}

export function goCommand(root: string, program: string): string | undefined {
  const goMod = contentsOf(path.join(root, "go.mod"))?.toString();
  if (goMod === undefined) return undefined;
  const module = /^\s*module\s+"?([^\s"]+)/m.exec(goMod)?.[1] ?? "";
  const file = path.join(root, program);
  const bytes = contentsOf(file);
  // Before it wrote this text into test binaries too, Go left only its build id and their `main`.
  const isOlderTest = bytes?.includes("Go build") && bytes.includes("_testmain.go");
  const recipe =
    (bytes && recordedRecipe(bytes, module)) ??
    (isOlderTest || !fs.existsSync(file) ? recipeByName(root, module, program, isOlderTest) : undefined);
  if (!recipe || !fs.existsSync(path.join(root, recipe.folder))) return undefined;
  const settings = unusual(recipe.settings);
  const flags = settings.filter(([name]) => name.startsWith("-")).map((setting) => setting.join("="));
  const target = recipe.folder ? `./${recipe.folder}` : ".";
  return shellLine(
    ["go", ...(recipe.isTest ? ["test", "-c"] : ["build"]), ...flags, "-o", program, target],
    settings.filter(([name]) => /^C?GO[A-Z\d_]+$/.test(name)),
  );
}

function unusual(settings: Recipe["settings"]): Recipe["settings"] {
  const differing = settings.filter(([name, value]) => value && !DEFAULTS.has(`${name}=${value}`));
  // cgo is off by default in a cross-build, and on in any other.
  const isCross = differing.some(([name]) => name === "GOOS" || name === "GOARCH");
  return differing.filter(([name, value]) => name !== "CGO_ENABLED" || (value === "1") === isCross);
}

/** Undefined if the program is not one of this module's. */
function recordedRecipe(bytes: Buffer, module: string): Recipe | undefined {
  const start = bytes.indexOf(INFO_START);
  const end = start < 0 ? -1 : bytes.indexOf(INFO_END, start);
  if (end < 0) return undefined;
  const [importPath, ...lines] = bytes.toString("utf8", start + INFO_START.length, end).split("\n");
  const owner = importPath.replace(TEST_SUFFIX, "");
  if (!`${owner}/`.startsWith(`${module}/`)) return undefined;
  const settings = lines.flatMap((line): Recipe["settings"] => {
    const [, name, value] = /^build\t([\w-]+)=(.*)$/.exec(line) ?? [];
    return name
      ? [[name, value.replace(/^"(.*)"$/, (_, text: string) => text.replace(/\\(["\\])/g, "$1"))]]
      : [];
  });
  return { folder: owner.slice(module.length + 1), isTest: owner !== importPath, settings };
}

/** Go names a program, and a test binary, for the last part of its package's path. */
function recipeByName(
  root: string,
  module: string,
  program: string,
  isKnownTest = false,
): Recipe | undefined {
  const isTest = isKnownTest || TEST_SUFFIX.test(program);
  const name = path.posix.basename(program).replace(TEST_SUFFIX, "");
  const ownName = path.posix.basename(module.replace(/\/v\d+$/, ""));
  const beside = path.posix.dirname(program);
  const folders = [
    ...["cmd", "internal", "pkg", "."].map((parent) => path.posix.join(parent, name)),
    ...(path.posix.basename(beside) === name ? [beside] : []),
    ...(name === ownName || (!isTest && !name.includes(".")) ? [""] : []),
  ];
  const folder = folders.find(
    (each) => each !== program && (isTest ? hasTests : isMain)(path.join(root, each)),
  );
  return folder === undefined ? undefined : { folder, isTest, settings: [] };
}

function hasTests(folder: string): boolean {
  return namesIn(folder).some((name) => name.endsWith("_test.go"));
}

/** For any other package, `go build -o` writes an archive. Generators that are kept out of the build do not count. */
function isMain(folder: string): boolean {
  return namesIn(folder)
    .filter((name) => /(?<!_test)\.go$/.test(name))
    .map((name) => contentsOf(path.join(folder, name))?.toString() ?? "")
    .some((text) => /^package main\b/m.test(text) && !/^\/\/go:build ignore/m.test(text));
}
