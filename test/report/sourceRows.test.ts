import assert from "node:assert/strict";
import { sourceNotes } from "../../server/report/listing/sourceRows";

const frame = (file: string, line: number, isOwn = true) => ({
  file,
  line,
  isOwn,
  shortName: "callee",
  text: "a  = b;",
});

/** What each instruction says of its source, given their inline chains. */
function notesOf(chains: object[][]) {
  const notes = sourceNotes({ instructions: chains.map((frames) => ({ frames })) });
  return [...notes].map(([index, { heading, remark }]) => `${index} ${heading?.text ?? remark}`);
}

describe("the source rows of a listing", () => {
  const [first, second] = [[frame("a.c", 1)], [frame("a.c", 2)]];

  it("state a line once, name it on a stray instruction, and state it again for a long run", () => {
    assert.deepEqual(notesOf([first, second, first, second, ...Array(4).fill(first)]), [
      "0 ; a.c:1  a = b;",
      "1 ; a.c:2  a = b;",
      "2 line 1",
      "4 ; a.c:1  a = b;",
    ]);
  });

  it("count a small inlined call as its line, and go into a large one unless it is a library's", () => {
    const inlined = (count, isOwn) => notesOf(Array(count).fill([frame("b.h", 7, isOwn), ...first]));
    assert.deepEqual(
      [inlined(15, true), inlined(16, true), inlined(16, false)],
      [["0 ; a.c:1  a = b;"], ["0 ; ↳ callee b.h:7  a = b;"], ["0 ; a.c:1  a = b;"]],
    );
  });
});
