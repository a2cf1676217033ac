import assert from "node:assert/strict";
import path from "node:path";
import { droppedEventProblems } from "../../server/measure/capture/openedEvents";
import { Profile } from "../../server/profile/profile";
import { scratch } from "../support/files";
import { CURRENT_PERF, requires, run } from "../support/tools";
import { holdsFor } from "./perfVersions";

describe("a current perf", () => {
  requires("perf-current", "root");
  holdsFor(CURRENT_PERF);
});

describe("an event that a current perf drops from a recording", () => {
  requires("perf-current");
  it("is named", async () => {
    const file = path.join(scratch(), "perf.data");
    const opened = ["-e", "cpu-clock/freq=99,name='cpu-clock'/u", "-e", "{page-faults,task-clock}:u"];
    // No breakpoint can watch eight bytes at an odd address.
    const asked = [...opened, "-e", "mem:0x1001/8:w"];
    run(CURRENT_PERF, ["record", "-N", "--no-bpf-event", "-o", file, ...asked, "true"]);
    const { events } = (await Profile.read(file, {}, {})).recording;
    assert.deepEqual(droppedEventProblems(opened, events), []);
    assert.match(droppedEventProblems(asked, events)[0].message, /could not open mem for this run/);
  });
});
