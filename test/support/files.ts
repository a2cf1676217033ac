import fs from "node:fs";
import os from "node:os";
import path from "node:path";

export const ROOT = path.resolve(__dirname, "../..");
export const PROGRAMS = path.join(ROOT, "test/fixtures/programs");
export const EXAMPLE = path.join(ROOT, "examples/grid");
/** Other people's test files, which are not part of this repository. */
export const SHARED = path.resolve(ROOT, "../shared");

export const SCRATCH_ROOT = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "asmheat-test-")));

/** A new folder, holding the given files. */
export function scratch(files: Record<string, string | Buffer> = {}, name = "t") {
  const folder = fs.mkdtempSync(path.join(SCRATCH_ROOT, `${name}-`));
  for (const [file, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, file)), { recursive: true });
    fs.writeFileSync(path.join(folder, file), content, {
      mode: /^(#!|.ELF)/.test(String(content.slice(0, 4))) ? 0o755 : 0o644,
    });
  }
  return folder;
}

export const EXAMPLE_SOURCES = Object.fromEntries(
  ["grid.c", "mix.h"].map((file) => [file, fs.readFileSync(path.join(EXAMPLE, file))]),
);

/** A new folder with a copy of the example's sources. */
export function copyOfExample(files: Record<string, string> = {}, name = "grid") {
  return scratch({ ...EXAMPLE_SOURCES, ...files }, name);
}

/** The number, from 1, of the first line of a file that holds `text`. */
export function lineOf(file: string, text: string) {
  const index = fs
    .readFileSync(file, "utf8")
    .split("\n")
    .findIndex((line) => line.includes(text));
  if (index < 0) throw new Error(`${file} does not hold "${text}"`);
  return index + 1;
}
