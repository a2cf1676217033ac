import assert from "node:assert/strict";
import { runTitle, speedText } from "../../server/api/runText";
import { speedChanges } from "../../server/engine/compare/speed";

function run(wall: number, { status = 0, command = ["./blur"] } = {}) {
  const outcome = { time: { wall, user: wall, system: 0 }, ending: { kind: "exited", status } };
  return { project: "/p", host: "h", command, outcome };
}

/** The runs are given oldest first. */
function changesOf(...given: object[]) {
  const runs = given.map((each, index) => ({ manifest: each, id: `${index}`, result: () => each.pairs }));
  const changes = speedChanges(runs.toReversed());
  return runs.map(({ id }) => speedText(changes[id]));
}

describe("what a run is known by", () => {
  it("is its name, or else its program and time", () => {
    const old = {
      name: null,
      command: ["/bin/blur", "x"],
      target: null,
      time: new Date(2020, 1, 3, 14, 2).toISOString(),
    };
    assert.deepEqual(
      [runTitle(old), runTitle({ ...old, name: "before" })],
      ["blur, 2020-02-03 14:02", "before"],
    );
  });

  it("has its change since the run before it, beyond noise", () => {
    assert.deepEqual(changesOf(run(3.6), run(2), run(2.05), run(6.15)), [
      "",
      "1.8x faster",
      "about the same",
      "3.0x slower",
    ]);
  });

  it("has the change that pairs measured, in place of that", () => {
    const paired = (verdict) => ({ ...run(1), pairs: { verdict, ratio: { value: 1.05 } } });
    assert.deepEqual(changesOf(run(4), paired("slower")), ["", "1.05x slower"]);
    assert.deepEqual(changesOf(run(4), paired("inconclusive")), ["", ""]);
  });

  it("has no change against other work, or a run that failed", () => {
    const others = [run(1, { command: ["./blur", "small"] }), run(0.1, { status: 1 })];
    assert.deepEqual(changesOf(run(4), ...others, run(2)), ["", "", "", "2.0x faster"]);
  });
});
