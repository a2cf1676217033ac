import assert from "node:assert/strict";
import fc from "fast-check";
import { findFunctions } from "../../server/read/locate/source/functions";
import { mapLines } from "../../server/read/locate/source/lineMap";
import { runs } from "../support/random";

const functionsIn = (lines) => findFunctions("a.cpp", lines.join("\n"));
const define = (heading, ...body) => [`int ${heading} {`, ...body, "}"];

/** Where each line went: its new number, with "~" if it was edited. "-" is for one that is gone. */
function fates(before, after) {
  const map = mapLines(before, after, functionsIn);
  const fateOf = (mapped) =>
    !mapped || mapped.isDeleted ? "-" : `${mapped.isEdited ? "~" : ""}${mapped.line}`;
  return before.map((_, index) => fateOf(map(index + 1))).join(" ");
}

describe("following lines through edits", () => {
  it("moves lines, and marks those that changed", () => {
    assert.equal(fates(["a", "b", "c", "d"], ["new", "  a", "B", "c"]), "2 ~3 4 -");
  });

  it("finds each changed line's new form among others that were added", () => {
    const before = ["top;", "sum += a[i];", "count = count + step;", "end;"];
    const after = ["top;", "prefetch(p);", "sum += a[i] * 2;", "// why", "count = count - step;", "end;"];
    assert.equal(fates(before, after), "1 ~3 ~5 6");
  });

  it("follows functions that change places", () => {
    const [f, g] = [define("f()", "int x = 1;", "return x;"), define("g()", "int x = 2;", "return x;")];
    assert.equal(fates([...f, ...g], [...g, ...f.with(1, "int x = 3;")]), "5 ~6 7 8 1 2 3 4");
  });

  it("gives no line of a deleted function to its like, or to an overload", () => {
    const body = ["int x = 0;", "return x;"];
    const [first, second] = [define("f(int)", ...body), define("f(long)", ...body)];
    assert.equal(fates([...first, ...second], second.with(2, "return x + 1;")), "- - - - 1 2 ~3 4");
  });

  it("keeps the body of a renamed function", () => {
    assert.equal(fates(define("f()", "return 1;"), define("g()", "return 1;")), "~1 2 3");
  });

  it("follows a function through more changes than are compared", () => {
    const f = define("f()", "return 1;");
    const filler = Array.from({ length: 2500 }, (_, index) => `int v${index};`);
    assert.equal(fates(["int lone;", ...f], [...filler, ...f]), "- 2501 2502 2503");
  });

  it("never calls a line unedited unless its text is the same, and never puts two lines in one place", () => {
    const text = fc.constantFrom("a;", "b;", "a + b;", "", "int f() {", "int g() {", "}", "int h() { }");
    const lines = fc.array(text, { minLength: 1, maxLength: 30, size: "max" });
    const property = fc.property(lines, lines, (before, after) => {
      const map = mapLines(before, after, functionsIn);
      const taken = new Set();
      for (const [index, text] of before.entries()) {
        const mapped = map(index + 1);
        if (!mapped) continue;
        assert.ok(mapped.line >= 1 && mapped.line <= after.length);
        assert.ok(mapped.isEdited || after[mapped.line - 1] === text);
        if (!mapped.isDeleted) assert.ok(!taken.has(mapped.line) && taken.add(mapped.line));
      }
    });
    fc.assert(property, runs(1000));
  });
});
