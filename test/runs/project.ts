// What a user does to a project between runs.

import fs from "node:fs";
import { run } from "../support/tools";

export const HOT_LINE = "seed = mix(seed)";

export const remove = (...paths: string[]) => paths.forEach((file) => fs.rmSync(file, { recursive: true }));

export const build = (cwd, flags = "-O2") => run("sh", ["-c", `gcc -g ${flags} grid.c -o grid`], { cwd });

export function edit(file: string) {
  fs.writeFileSync(
    file,
    `// A new line.\n${fs.readFileSync(file, "utf8").replace(HOT_LINE, "seed = mix(seed + 1)")}`,
  );
}
