// Finds the tests and benchmarks in a source file, with no build, and knows the arguments that run each one alone.

import path from "node:path";
import type { ProjectTarget } from "../../api/targets";
import { MAY_HOLD_CASES } from "../../api/targets";
import { lastIndexAtMost } from "../../base/collections";
import { cFamily } from "../../read/locate/source/cFamily";
import { findFunctions, spansLine } from "../../read/locate/source/functions";
import { go } from "../../read/locate/source/go";
import { rust } from "../../read/locate/source/rust";

export interface Case {
  /** As its harness knows it. */
  name: string;
  kind: Extract<ProjectTarget["kind"], "test" | "benchmark">;
  line: number;
  args: string[];
  /** With this too, its program lists what those arguments choose, and runs nothing. */
  listOption?: string;
  /** The text of its function. */
  body: string;
}

/** `functionName` is set where the function is written elsewhere in the file. */
type Found = Omit<Case, "line" | "body"> & { offset: number; functionName?: string };

/** Criterion's own settings take 8 seconds, and much of that goes to its statistics. */
export const CRITERION_ARGUMENTS = [
  "--noplot",
  "--warm-up-time=0.2",
  "--measurement-time=0.6",
  "--nresamples=1001",
];
export const GO_BENCHMARK_ARGUMENTS = ["-test.run=^$", "-test.benchtime=0.5s"];

const RUST_ITEM =
  /#\[(?:\w+::)*(?<attribute>test|bench)\b[^{};]*?\bfn\s+(?<name>\w+)|\bmod\s+(?<module>\w+)\s*(?<end>[{;])|[{}]/g;
const GOOGLE_TEST = /^[ \t]*(TYPED_)?TEST(_F|_P)?\s*\(\s*(\w+)\s*,\s*(\w+)\s*\)/gm;
const GOOGLE_BENCHMARK =
  /^[ \t]*BENCHMARK(?:_TEMPLATE[12]?|_CAPTURE|(?:_TEMPLATE[12]?)?(?:_DEFINE)?(_F))?\s*\(\s*([\w:]+)(?:\s*,\s*(\w+))?/gm;

/** `modules` lead from a Rust crate's top to the file. */
export function casesIn(file: string, given: string, modules: string[] = []): Case[] {
  if (!MAY_HOLD_CASES.test(given)) return [];
  const text = given.replace(/\r\n?/g, "\n");
  const extension = path.extname(file);
  const found =
    extension === ".rs"
      ? rustCases(text, modules)
      : extension === ".go"
        ? goCases(file, text)
        : googleCases(text);
  const [lines, functions] = [text.split("\n"), findFunctions(file, text)];
  const starts = [0, ...[...text.matchAll(/\n/g)].map(({ index }) => index + 1)];
  const cases = found.map(({ offset, functionName, ...rest }) => {
    const own = lastIndexAtMost(starts, offset) + 1;
    const named = functions.find(({ name }) => name === functionName);
    const { firstLine = own, lastLine = own } = named ?? functions.find((each) => spansLine(each, own)) ?? {};
    return { ...rest, line: named?.nameLine ?? own, body: lines.slice(firstLine - 1, lastLine).join("\n") };
  });
  return [...new Map(cases.map((each) => [each.name, each])).values()];
}

/** Comments and strings become spaces, so that every offset stays. */
function blanked(text: string, { opaque }: { opaque: RegExp }): string {
  return text.replace(new RegExp(opaque.source, "gmu"), (hidden) => hidden.replace(/[^\n]/g, " "));
}

function goCases(file: string, text: string): Found[] {
  const declared = blanked(text, go).matchAll(
    /^func ((?:Test|(Benchmark))(?!\p{Ll})[\p{L}\p{N}_]*)\(\w* ?\*\w+\.[TB]\)/gmu,
  );
  return [...(file.endsWith("_test.go") ? declared : [])].map(({ 1: name, 2: isBenchmark, index }) => ({
    name,
    kind: isBenchmark ? "benchmark" : "test",
    offset: index,
    args: isBenchmark ? [...GO_BENCHMARK_ARGUMENTS, `-test.bench=^${name}$`] : [`-test.run=^${name}$`],
  }));
}

function googleCases(text: string): Found[] {
  const code = blanked(text, cFamily);
  const tests = [...code.matchAll(GOOGLE_TEST)].map(
    ({ 1: isTyped, 2: form, 3: suite, 4: test, index }): Found => {
      const isInstantiated = form === "_P";
      const filter = `${isInstantiated ? "*/" : ""}${suite}${isTyped ? "/*" : ""}.${test}${isInstantiated && !isTyped ? "/*" : ""}`;
      const disabled = filter.includes("DISABLED_") ? ["--gtest_also_run_disabled_tests"] : [];
      return {
        name: `${suite}.${test}`,
        kind: "test",
        offset: index,
        args: [`--gtest_filter=${filter}`, ...disabled],
        listOption: "--gtest_list_tests",
      };
    },
  );
  const benchmarks = [...code.matchAll(GOOGLE_BENCHMARK)].map(
    ({ 1: hasFixture, 2: first, 3: second, index }): Found => {
      const filter = hasFixture ? `^${first}(<.*>)?/${second}($|/)` : `^${first}($|[/<])`;
      const names = hasFixture ? { name: `${first}/${second}` } : { name: first, functionName: first };
      return {
        ...names,
        kind: "benchmark",
        offset: index,
        args: [`--benchmark_filter=${filter}`],
        listOption: "--benchmark_list_tests=true",
      };
    },
  );
  return [...tests, ...benchmarks];
}

function rustCases(text: string, modules: string[]): Found[] {
  const code = blanked(text, rust);
  const attributed = rustItems(code).flatMap(({ within, attribute, name: own, end }): Found[] => {
    const name = [...modules, ...within, own].join("::");
    const args = attribute === "test" ? ["--include-ignored", "--test-threads=1"] : ["--bench"];
    return attribute
      ? [
          {
            name,
            kind: attribute === "test" ? "test" : "benchmark",
            offset: end,
            args: [name, "--exact", ...args],
            listOption: "--list",
          },
        ]
      : [];
  });
  const ofCriterion = [...text.matchAll(/\.bench_function\(\s*"([^"\\]+)"/g)]
    .filter(({ index }) => code[index] === ".")
    .map(({ 1: name, index }): Found => {
      const filter = `(^|/)${name.replace(/[\\.+*?()|[\]{}^$]/g, "\\$&")}$`;
      return {
        name,
        kind: "benchmark",
        offset: index,
        args: ["--bench", ...CRITERION_ARGUMENTS, filter],
        listOption: "--list",
      };
    });
  return [...attributed, ...ofCriterion];
}

/** The paths of the modules that a Rust file declares, and whose code is in other files. */
export function modulesDeclaredIn(text: string): string[][] {
  return rustItems(blanked(text, rust)).flatMap(({ within, attribute, name }) =>
    attribute ? [] : [[...within, name]],
  );
}

/** Each function that is a test or a benchmark, and each `mod NAME;`, with the modules in the file that it is inside. */
function rustItems(code: string): { within: string[]; attribute?: string; name: string; end: number }[] {
  const items = [];
  const open: (string | undefined)[] = [];
  for (const { 0: match, groups = {}, index } of code.matchAll(RUST_ITEM)) {
    const { attribute, name, module }: Partial<Record<string, string>> = groups;
    if (match.endsWith("{")) open.push(module);
    else if (match === "}") open.pop();
    else
      items.push({
        within: open.flatMap((each) => each ?? []),
        attribute,
        name: name ?? module ?? "",
        end: index + match.length,
      });
  }
  return items;
}
