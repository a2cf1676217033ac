import assert from "node:assert/strict";
import fc from "fast-check";
import { Pages } from "../../server/frontends/mcp/pages";
import { runs } from "../support/random";

describe("the pages of a reply", () => {
  it("are each under 24 kB on the wire, and hold every item once and in order", () => {
    const text = fc
      .tuple(fc.constantFrom("a", '"', "\\", "\u0001", "語", "😀"), fc.nat(690))
      .map(([character, length]) => character.repeat(length));
    const list = fc.array(
      fc.oneof(text, fc.record({ name: text, line: fc.nat() }, { noNullPrototype: true })),
      {
        maxLength: 120,
        size: "max",
      },
    );
    fc.assert(
      fc.property(text, list, list, (answer, first, second) => {
        const pages = new Pages();
        const read = [pages.open({ answer, first, second })];
        for (let more; (more = JSON.parse(read.at(-1)).more);) read.push(pages.at(more));
        assert.ok(read[0].startsWith('{"answer":'));
        for (const page of read) assert.ok(Buffer.byteLength(JSON.stringify(page)) < 23_000);
        const joined = (field) => read.flatMap((page) => JSON.parse(page)[field] ?? []);
        assert.deepEqual([joined("first"), joined("second")], [first, second]);
      }),
      runs(100),
    );
  });

  it("are refused by a cursor that was never given, or is too old", () => {
    const pages = new Pages();
    const long = { answer: "", rows: new Array(100).fill("x".repeat(500)) };
    const { more } = JSON.parse(pages.open(long));
    assert.equal(JSON.parse(pages.at(more)).page, "2 of 3");
    for (let reply = 0; reply < 16; reply++) pages.open(long);
    for (const cursor of [more, "2:9", "", "x"]) assert.throws(() => pages.at(cursor), /unknown, or too old/);
  });
});
