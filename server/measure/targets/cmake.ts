// The executables of a CMake project, with their GoogleTest and Google Benchmark cases, and its CTest tests.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import * as v from "valibot";
import type { Launch } from "../../api/measuring";
import { UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import type { Task } from "../../base/task";
import { needsOf } from "../../read/binary/dynamic";
import { printedBy } from "../capture/tools";
import { isInside, textOf } from "../project";
import { casesIn } from "./cases";
import { type CMakeTarget, configure, runCMake, type Tree } from "./cmakeTree";
import { type BuildRequest, reachableFrom, type Unit } from "./unit";

/** As CMake writes it into a folder's CTestTestfile.cmake. CTest itself names a test's program only once that is built. */
const ADDED_TEST = /^\s*add_test\((?:\[(=*)\[(?<quoted>.*?)\]\1\]|(?<bare>\S+)) "(?<program>[^"]*)"/gm;
const HEADER = /\.(h|hh|hpp|hxx|inl|inc|ipp|tcc)$/i;

const TestsSchema = v.object({
  tests: v.array(
    v.object({
      name: v.string(),
      command: v.optional(v.array(v.string()), []),
      properties: v.optional(v.array(v.object({ name: v.string(), value: v.unknown() })), []),
    }),
  ),
});

type Test = v.InferOutput<typeof TestsSchema>["tests"][number];

export async function cmakeUnits(project: string, task: Task): Promise<Unit[]> {
  const tree = await configure(project, { task });
  const isOwn = ({ paths }: CMakeTarget): boolean => isInside(project, path.resolve(project, paths.source));
  const programs = tree.targets.filter((target) => target.type === "EXECUTABLE" && isOwn(target));
  const units = programs.map((target) => programUnit(project, tree, target));
  const caseNames = new Set(units.flatMap(({ cases }) => cases.map(({ name }) => name)));
  const runnerOf = (program: string): Unit | undefined =>
    units.find((_, index) => [artifactOf(tree, programs[index]), programs[index].name].includes(program));
  const tests = tree.subfolders
    .flatMap((folder) => [...(textOf(path.join(folder, "CTestTestfile.cmake")) ?? "").matchAll(ADDED_TEST)])
    .map(({ groups = {} }) => [groups.quoted || groups.bare, runnerOf(groups.program)] as const);
  const others = new Map(tests.filter(([name]) => !caseNames.has(name)));
  return [...units, ...[...others].map(([name, runs]) => testUnit(project, name, runs))];
}

function programUnit(project: string, tree: Tree, target: CMakeTarget): Unit {
  const { name } = target;
  const sourcesOf = ({ sources }: CMakeTarget): string[] =>
    sources.map((source) => realPath(path.resolve(project, source.path)));
  const linkedTo = ({ dependencies }: CMakeTarget): CMakeTarget[] =>
    tree.targets.filter(({ id }) => dependencies.some((each) => each.id === id));
  const cases = sourcesOf(target).flatMap((file) =>
    casesIn(file, textOf(file) ?? "").map((each) => ({ ...each, file })),
  );
  // CMake seldom knows a target's headers, so one counts if it is where the target would look for it.
  const headerFoldersOf = (each: CMakeTarget): string[] => [
    ...sourcesOf(each).map((source) => path.dirname(source)),
    ...each.compileGroups.flatMap(({ includes }) => includes.map((include) => include.path)),
  ];
  const has = (each: CMakeTarget, file: string): boolean =>
    sourcesOf(each).includes(file) ||
    (HEADER.test(file) && headerFoldersOf(each).some((folder) => isInside(folder, file)));
  return {
    ...{ name, project, cases, system: "cmake", qualifier: "executable", args: [] },
    kind: cases.at(0)?.kind ?? "program",
    fileName: path.basename(artifactOf(tree, target)),
    holds: (file) => reachableFrom(target, linkedTo).some((each) => has(each, file)),
    async build(request) {
      const built = await build(project, name, request);
      const program = artifactOf(built, built.targets.find((each) => each.name === name) ?? target);
      // Its cases may need the folder and the variables that CTest gives them.
      const test =
        cases.length > 0
          ? (await testsOf(built, request.task)).find(({ command }) => command.at(0) === program)
          : undefined;
      return {
        program,
        args: [],
        ...(test ? surroundingsOf(test, built) : { cwd: project, env: {} }),
        libraries: librariesOf(program, built),
      };
    },
  };
}

/** A test whose program is not one of the project's may need any of them, so all are built. */
function testUnit(project: string, name: string, runs: Unit | undefined): Unit {
  return {
    ...{
      name: `ctest/${name}`,
      project,
      system: "cmake",
      kind: "test",
      qualifier: "test",
      fileName: "",
      args: [],
      cases: [],
    },
    holds: (file) => runs?.holds(file) ?? false,
    build: async (request) => testLaunch(name, await build(project, runs?.name, request), request.task),
  };
}

async function build(project: string, name: string | undefined, request: BuildRequest): Promise<Tree> {
  const tree = await configure(project, request);
  const words = [
    "cmake",
    "--build",
    tree.folder,
    "--config",
    tree.configuration,
    "--parallel",
    String(os.availableParallelism()),
  ];
  await runCMake([...words, ...(name ? ["--target", name] : [])], project, request);
  return tree;
}

async function testsOf({ folder, configuration }: Tree, task: Task): Promise<Test[]> {
  const listed = await printedBy(["ctest", "--show-only=json-v1", "-C", configuration], folder, task, {
    stream: "stdout",
  });
  // With no tests, it prints no JSON.
  const parsed = v.safeParse(v.pipe(v.string(), v.parseJson(), TestsSchema), listed);
  return parsed.success ? parsed.output.tests : [];
}

async function testLaunch(name: string, tree: Tree, task: Task): Promise<Launch> {
  const test = (await testsOf(tree, task)).find((each) => each.name === name);
  const [program, ...args] = test?.command ?? [];
  if (!test || !program)
    throw new UserError(`CTest cannot find the program of the test ${name}. Check its add_test.`);
  return { program, args, ...surroundingsOf(test, tree), libraries: librariesOf(program, tree) };
}

function surroundingsOf({ properties }: Test, { folder }: Tree): Pick<Launch, "cwd" | "env"> {
  const valuesOf = (wanted: string): string[] =>
    [properties.find(({ name }) => name === wanted)?.value ?? []].flat().map(String);
  const env = Object.fromEntries(
    valuesOf("ENVIRONMENT").map((variable) => variable.split(/=(.*)/s, 2) as [string, string]),
  );
  return { cwd: valuesOf("WORKING_DIRECTORY").at(0) ?? folder, env };
}

function artifactOf({ folder }: Tree, { artifacts }: CMakeTarget): string {
  return path.resolve(folder, artifacts.at(0)?.path ?? "");
}

/** The shared libraries of this build that a program loads, by the names that it asks for. */
function librariesOf(program: string, { folder }: Tree): string[] {
  const loadedBy = (file: string): string[] => {
    const { libraries, folders } = needsOf(file);
    const own = folders.filter((each) => isInside(path.dirname(folder), each));
    return libraries.flatMap(
      (name) => own.map((each) => path.join(each, name)).find((each) => fs.existsSync(each)) ?? [],
    );
  };
  return reachableFrom(program, loadedBy).slice(1);
}
