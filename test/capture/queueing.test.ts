import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import { Host, LOCAL } from "../../server/measure/capture/host/host";
import { Watch } from "../../server/measure/capture/watch";
import { watchHere } from "../../server/measure/capture/watchHere";
import { eventually, requires } from "../support/tools";

describe("the time that a program waited for a CPU", () => {
  requires("taskset");

  /** Two loops share one CPU. The first is under the watched shell, and the second is too if `areBoth`. */
  async function watched(areBoth: boolean) {
    const [, cpu] = /Cpus_allowed_list:\s*(\d+)/.exec(fs.readFileSync("/proc/self/status", "latin1"));
    const loop = `taskset -c ${cpu} sh -c 'echo $$; while :; do :; done' &`;
    const shells = (areBoth ? [loop + loop] : [loop, loop]).map((script) =>
      spawn("sh", ["-c", `${script} wait`], { detached: true }),
    );
    try {
      const watch = new Watch(new Host(LOCAL), "x86_64");
      const stop = watchHere(() => [shells[0].pid], watch);
      const pid = parseInt(String((await once(shells[0].stdout, "data"))[0]));
      const schedule = () =>
        fs
          .readFileSync(`/proc/${pid}/schedstat`, "latin1")
          .split(" ")
          .map((each) => Number(each) / 1e9);
      await eventually(() => assert.ok(schedule()[0] > 0.2));
      const [ran, queued] = schedule();
      stop();
      return { queued, ...watch.withQueueing({ wall: null, user: ran, system: 0 }).queueing };
    } finally {
      for (const { pid } of shells) process.kill(-pid, "SIGKILL");
    }
  }

  it("is what the kernel counted for the one thread that did the work", async () => {
    const { queued, seconds, isSerial } = await watched(false);
    assert.ok(isSerial && seconds > queued / 2 && seconds <= queued + 0.001, `${seconds} against ${queued}`);
  });

  it("is not taken for that of a serial program where two processes work", async () => {
    const { queued, seconds, isSerial } = await watched(true);
    assert.ok(!isSerial && seconds > queued, `${seconds} against ${queued}`);
  });
});
