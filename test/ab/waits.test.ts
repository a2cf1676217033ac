import assert from "node:assert/strict";
import fc from "fast-check";
import { WaitLog } from "../../server/measure/waits/log";
import { holdUpsOf } from "../../server/engine/explain/holdUps";
import { lengthOf, overlapOf, TIMED_FUTEX } from "../../server/model/waits";

describe("looks at a program's threads", () => {
  const thread = (tid, state, more = {}) => ({ pid: 1, tid, name: "t", state, ran: "1 1 1", ...more });
  const SLEEP = { syscall: "115 0x0 0x0 0x0 0x0 0x0 0x0 0xffff0000 0x400123" };

  it("count from the program's start, and are idle only while every thread sleeps", async () => {
    const log = new WaitLog("aarch64");
    log.add(10, [thread(1, "S", { name: "perf-exec" })]);
    log.add(12, [thread(1, "R")]);
    log.add(13, [thread(1, "S", SLEEP), thread(2, "R")]);
    log.add(14, [thread(1, "S", SLEEP), thread(2, "D", { channel: "folio_wait_bit" })]);
    const { sites, idle, isDenied } = await log.summary();
    assert.deepEqual(
      sites.map(({ tid, call, spans }) => [tid, call, spans]),
      [
        [1, "clock_nanosleep", [[1.5, 3.5]]],
        [2, "folio_wait_bit", [[2.5, 3.5]]],
      ],
    );
    assert.deepEqual([idle, isDenied], [[[2.5, 3.5]], true]);
  });

  it("blame the wait that the program goes on after, and none where that cannot be told", () => {
    const wait = (name, kind, call, ...ends) => ({
      name,
      kind,
      call,
      spans: ends.map((to, index) => [ends[index - 1] ?? 0, to]),
    });
    const blamed = (...waits) =>
      [...holdUpsOf(waits, [[0, 4]])].map(([{ name }, seconds]) => `${name} ${seconds}`).join();
    const [timed, joined] = [wait("timed", "lock", TIMED_FUTEX, 4), wait("join", "lock", "futex", 4)];
    const heartbeat = (end) => wait("heartbeat", "sleep", "nanosleep", 1, 2, 3, end);
    assert.equal(blamed(timed, heartbeat(9), wait("shutdown", "io", "read", 9)), "timed 4");
    assert.equal(blamed(joined, heartbeat(4)), "heartbeat 4");
    assert.equal(blamed(wait("parent", "io", "read", 4), wait("child", "sleep", "nanosleep", 4)), "child 4");
    assert.deepEqual([blamed(timed, heartbeat(4)), blamed(joined, heartbeat(9))], ["", ""]);
  });

  it("have spans whose overlap is the time that both hold", () => {
    const spans = fc
      .uniqueArray(fc.nat(40))
      .map((starts) => starts.sort((a, b) => a - b).map((start) => [start, start + 1]));
    const property = fc.property(spans, spans, (a, b) => {
      assert.equal(
        lengthOf(overlapOf(a, b)),
        a.filter(([start]) => b.some(([other]) => other === start)).length,
      );
    });
    fc.assert(property, { seed: 1 });
  });
});
