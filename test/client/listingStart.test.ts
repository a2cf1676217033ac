import assert from "node:assert/strict";
import { startOf } from "../../server/api/requests/listingStart";

describe("where a listing opens", () => {
  /** The hottest instruction is on line 10. Each answer has five rows, and comes from the source line of its own number. */
  const listingWith = (...answerLines: number[]) => ({
    instructions: [10, ...answerLines].map((line, index) => ({
      line,
      lastLine: index === 0 ? line : line + 5,
      address: `0x${line}`,
      share: index === 0 ? 0.9 : 0,
      chain: index,
    })),
    chains: [10, ...answerLines].map((line) => [{ uri: "a.c", line }]),
    answers: answerLines.map((_, index) => index + 1),
  });
  const AT_HOTTEST = { cursor: 10 };

  it("is at the hottest instruction, with an answer that is near in view too", () => {
    assert.deepEqual(startOf(listingWith(), {}), AT_HOTTEST);
    assert.deepEqual(startOf(listingWith(15), {}), { cursor: 10, top: 6 });
  });

  it("is at the first answer where that is far away, but not after a link to an instruction", () => {
    assert.deepEqual(startOf(listingWith(300, 15), {}), { cursor: 300, top: 296 });
    assert.deepEqual(startOf(listingWith(300), { address: "0x10" }), AT_HOTTEST);
  });

  it("is at an inlined function's own answer, and not at its host's", () => {
    const aim = { address: "0x10", within: { uri: "a.c", first: 490, last: 510 } };
    assert.equal(startOf(listingWith(300, 500), aim).cursor, 500);
    assert.deepEqual(startOf(listingWith(300), aim), AT_HOTTEST);
  });
});
