// A small C project whose hot function has one loop of each kind that a compiler remarks on.

import fs from "node:fs";
import path from "node:path";
import { newMachine } from "../runs/machine";
import { scratch } from "../support/files";
import { run } from "../support/tools";

const SOURCE = `#include "size.h"
float sums[SIZE], terms[SIZE];
int counts[SIZE];
int stride(int);
__attribute__((noinline)) float work(int limit) {
  for (int i = 0; i < SIZE; i++) counts[i] += limit * i * SCALE; // vector
  float sum = 0;
  for (int i = 0; i < SIZE; i++) sum += sums[i] * terms[i]; // sum
  for (int i = 0; i < SIZE / 4; i++) limit += stride(i); // call
  if (limit == -1) for (int i = 0; counts[i]; i++) sum *= counts[i]; // cold
  return sum + limit;
}
__attribute__((weak)) int stride(int i) { return i; }
int main(int argc, char **argv) {
  float total = 0;
  for (int round = 0; round < 30000; round++) total += work(argc);
  return total < 0;
}
`;

export const lineWith = (mark: string) =>
  SOURCE.split("\n").findIndex((line) => line.endsWith(`// ${mark}`)) + 1;

/** It is built in `build`, and recorded to a file outside the project. */
export function recordedProject(compiler: string, flags: string[], scale = "") {
  const cwd = scratch(
    { "src/work é.c": SOURCE, "include/size.h": `#define SIZE 2048\n${scale}`, "build/.keep": "" },
    "a b",
  );
  const directory = path.join(cwd, "build");
  const words = [compiler, "-g", "-I../include", ...flags, "../src/work é.c"];
  run(compiler, [...words.slice(1), "-o", "program"], { cwd: directory });
  const machine = newMachine(cwd);
  const recording = path.join(machine.home, "perf.data");
  machine.json("record", "--no-keep", "-o", recording, "--", "build/program");
  return {
    ...machine,
    recording,
    words,
    directory,
    annotated: () => machine.json("annotate", recording, "-f", "work", "--remarks"),
    /** `entry` is added to the one entry of the database, which is saved with a BOM and CRLF. */
    setDatabase(entry) {
      const text = JSON.stringify([{ directory, file: "../src/work é.c", ...entry }], null, 1);
      fs.writeFileSync(
        path.join(directory, "compile_commands.json"),
        `\ufeff${text.replaceAll("\n", "\r\n")}`,
      );
    },
  };
}

export function filesIn(folder: string) {
  return fs
    .readdirSync(folder, { recursive: true })
    .map((name) => [name, fs.statSync(path.join(folder, name)).mtimeMs]);
}

export function kindsOn({ remarks }, line: number) {
  return [...new Set(remarks.filter(({ source }) => source.line === line).map(({ kind }) => kind))].sort();
}
