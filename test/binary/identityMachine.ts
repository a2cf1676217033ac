// A new user for each test, with the sources of programs that are hard to tell apart.

import { newMachine } from "../runs/machine";
import { scratch } from "../support/files";
import { CLI, run } from "../support/tools";
import { APP, HOT_LINE } from "./identityRig";

const LAUNCHER = `#define _GNU_SOURCE
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>
int main(int c, char **v, char **e) {
  int memory = memfd_create("payload", 0), file = open(v[1], O_RDONLY);
  while (sendfile(memory, file, 0, 1 << 20) > 0) {}
  return fexecve(memory, v + 1, e);
}`;
const LOADER = `#include <dlfcn.h>
#include <stdlib.h>
int main(int c, char **v) {
  for (int i = 1; i < c; i += 2) {
    if (system(v[i])) return 2;
    void *plugin = dlopen("./plugin.so", RTLD_NOW);
    ((unsigned long (*)(unsigned long))dlsym(plugin, v[i + 1]))(100000000);
    dlclose(plugin);
  }
}`;

export let machine;
export const sh = (script: string) =>
  run("sh", ["-ec", `asmheat() { "${process.execPath}" "${CLI}" "$@"; }\n${script}`], machine.options);
export const build = (name: string, flags = "") => `gcc -g -O2 -DNAME=${name} ${flags} app.c -o app`;
export const record = (output = "perf.data", ...flags) =>
  machine.json("record", "-o", output, ...flags, "--", "./app");
export const top = (...args) => machine.json("top", ...args);
export const listing = (...args) => machine.json("annotate", ...args);
export const quotes = (...args) => machine.text("annotate", ...args).stdout.includes(HOT_LINE);
export const messageOf = ({ problems }, wanted) =>
  problems.find(({ code }) => code === wanted)?.message ?? "";

/** Call it in a suite, after `requires`. */
export function useMachine() {
  beforeEach(() => (machine = newMachine(scratch({ "app.c": APP, "launch.c": LAUNCHER, "load.c": LOADER }))));
}
