// The program whose regions have known costs, built beside the header as a user would get it.

import fs from "node:fs";
import path from "node:path";
import { ROOT, scratch } from "../support/files";
import { asmheat, run } from "../support/tools";

export const SUM = 'Größe "Σ"';
export const NAMES = ["nothing", "20 adds", "200 adds", SUM];
const STRICT = ["-Wall", "-Wextra", "-Wpedantic", "-Wconversion", "-Werror"];

/** Gives the folder, in which the program is `kernels`. */
export function buildKernels(compiler: string, ...flags: string[]) {
  const cwd = scratch({ "asmheat-caliper.h": asmheat(["caliper", "--header"]).stdout });
  fs.cpSync(path.join(ROOT, "test/fixtures/caliper"), cwd, { recursive: true });
  run(compiler, [...STRICT, "-g", "-O2", ...flags, "kernels.c", "-o", "kernels"], { cwd });
  return cwd;
}

export const byName = ({ regions }) => Object.fromEntries(regions.map((region) => [region.name, region]));
