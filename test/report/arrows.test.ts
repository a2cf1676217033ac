import assert from "node:assert/strict";
import fc from "fast-check";
import { Code } from "../../server/analysis/code";
import { jumpsIn } from "../../server/engine/functions/disassembly";
import { guttersOf } from "../../server/report/listing/arrows";
import { runs } from "../support/random";

/** `targets` has, for each instruction, the one that it branches to, or null. */
function draw(targets: (number | null)[]) {
  const instructions = targets.map((to, index) =>
    to === null
      ? { address: index * 4, size: 4, mnemonic: "add", operands: "x0, x0, #1" }
      : {
          address: index * 4,
          size: 4,
          mnemonic: "b.ne",
          operands: `#${to * 4}`,
          transfer: "branch",
          target: to * 4,
        },
  );
  const code = new Code({
    architecture: "aarch64",
    instructions,
    convention: "c",
    sideEntries: [],
    image: undefined,
  });
  return guttersOf(instructions.length, jumpsIn(instructions, code));
}

/** As an eye would: left along the stroke, then up and down that lane to the rows where it ends in a tip. */
function follow(rows: string[], start: number) {
  const lane = rows[start].search(/[┌├└╔╠╚]/);
  if (lane < 0) return [];
  const tips = [];
  for (const [step, goesOn] of [
    [-1, /[│├└┼┴║╠╚╬╩]/],
    [1, /[│├┌┼┬║╠╔╬╦]/],
  ]) {
    for (let row = start; goesOn.test(rows[row][lane]);) {
      row += step;
      assert.notEqual(rows[row][lane], " ", "a line breaks off");
      if (!/[│║]/.test(rows[row][lane]) && rows[row].includes("►")) tips.push(row);
    }
  }
  return tips;
}

describe("jump arrows", () => {
  it("nest loops as double lines, around single ones for other jumps", () => {
    const rows = draw([null, null, 4, null, 1, 0]).flatMap(({ label, own }) => [label, own]);
    assert.deepEqual(
      rows.map((row) => row.trimEnd()),
      ["╔══►", "║", "║╔═►", "║║", "║║", "║║┌─", "║║│", "║║│", "║║└►", "║╚══", "║", "╚═══"],
    );
  });

  it("lead from each jump to its own label or point its way, in a narrow gutter", () => {
    const functions = fc
      .integer({ min: 1, max: 150 })
      .chain((length) =>
        fc.array(fc.option(fc.nat(length - 1), { freq: 2 }), { minLength: length, maxLength: length }),
      );
    fc.assert(
      fc.property(functions, (targets) => {
        const rows = draw(targets).flatMap(({ label, between, own, below }) => [label, between, own, below]);
        assert.ok(rows.every(({ length }) => length === rows[0].length && length <= 8));
        targets.forEach((to, from) => {
          const row = from * 4 + 2;
          if (to === null) assert.match(rows[row], /^[ │║]+$/);
          else if (/[↑↓]/.test(rows[row])) assert.ok(rows[row].includes(to <= from ? "↑" : "↓"));
          else assert.deepEqual(follow(rows, row), [to * 4]);
        });
      }),
      runs(40),
    );
  });
});
