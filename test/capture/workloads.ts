// A folder of programs that run, crash or resist, and of stand-ins for a perf that cannot record.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { copyOfExample, PROGRAMS } from "../support/files";
import { asmheatJson, run } from "../support/tools";

export let cwd;
export const record = (...args) => asmheatJson("record", args, { cwd });
export const pidIn = (file) =>
  Number(fs.readFileSync(path.join(cwd, file), "utf8")) || assert.fail("no pid yet");

/** Call it in a suite, after `requires`. */
export function useWorkloads() {
  before(() => {
    cwd = copyOfExample(
      {
        "crash.c":
          "int main(void) { for (volatile long i = 0; i < 100000000; i++); return *(volatile int *)0; }",
        "stubborn.sh": "#!/bin/sh\ntrap '' INT TERM\n./grid 100000 &\necho $! > stubborn.pid\nwait\n",
        "no-interpreter": "#!/no/such/shell\n",
        "wrapper-perf": '#!/bin/sh\necho "WARNING: perf not found for kernel 6.8.0-1009" >&2\nexit 2\n',
        "paranoid-perf": '#!/bin/sh\necho "perf_event_paranoid setting is 3:" >&2\nexit 255\n',
      },
      "my é $(folder)",
    );
    run(
      "sh",
      [
        "-c",
        `gcc -g -O2 grid.c -o grid && gcc crash.c -o crash && gcc "${PROGRAMS}/without-perf-events.c" -o confine`,
      ],
      { cwd },
    );
  });
}
