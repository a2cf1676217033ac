// What a project can run, by name.

import * as v from "valibot";

export const ProjectTargetSchema = v.strictObject({
  name: v.string(),
  kind: v.picklist(["program", "example", "test", "benchmark"]),
  system: v.picklist(["cargo", "go", "cmake", "dotnet", "java"]),
  /** The folder at the top of its project. */
  project: v.string(),
  /** Where one test or benchmark is written. Null for a whole program. */
  source: v.nullable(v.strictObject({ file: v.string(), line: v.number() })),
});
export type ProjectTarget = v.InferOutput<typeof ProjectTargetSchema>;

/** How a target stands to a function: it is that test, it names it, it is built from its file, or none of these. */
export const RELATIONS = ["is", "calls", "holds", "none"] as const;
export type Relation = (typeof RELATIONS)[number];

/** A quick test for a file that may have tests or benchmarks, which spares all others a closer look. */
export const MAY_HOLD_CASES =
  /#\[(?:\w+::)*(?:test|bench)\b|\bbench_function\(|^func (?:Test|Benchmark)|^[ \t]*(?:(?:TYPED_)?TEST|BENCHMARK)\w*\s*\(/m;

/** What to add to a build, for each language that the change applies to. */
export interface BuildFlags {
  c?: string[];
  rust?: string[];
  /** Go takes its choice of instructions from the environment. */
  go?: Record<string, string>;
}
