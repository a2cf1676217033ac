import assert from "node:assert/strict";
import { LineInput } from "../../src/lineInput";

function sentFor(...keys: string[]) {
  const sent = [];
  const input = new LineInput({
    echo() {},
    send: (text) => sent.push(text),
    interrupt: () => sent.push("stop"),
  });
  for (const key of keys) input.type(key);
  return sent;
}

describe("typing to a program", () => {
  it("sends a line once it is entered, as it was edited", () => {
    assert.deepEqual(sentFor("a", "b"), []);
    assert.deepEqual(sentFor("\x7f", "x", "\x15", "a", "😀", "\x7f", "\t", "\x1b[A", "b", "\r"), ["a\tb\n"]);
  });

  it("sends a paste at once", () => assert.deepEqual(sentFor("1\r2\r\n3"), ["1\n2\n"]));

  it("ends the input once, after what was typed, and can still stop the run", () =>
    assert.deepEqual(sentFor("a", "\x04", "b\r", "\x04", "\x03"), ["a", null, "stop"]));
});
