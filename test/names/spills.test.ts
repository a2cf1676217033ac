import assert from "node:assert/strict";
import { namesIn, RAX, RDI } from "./listed";

describe("a stack slot that debug info does not describe", () => {
  const BODY: [string, number, number, number][] = [["body", RDI, 0, 1]];
  const [LOAD, SPILL, USE] = [
    "movsd xmm0, qword ptr [rdi + 8]",
    "movsd qword ptr [rsp - 8], xmm0",
    "addsd xmm1, qword ptr [rsp - 8]",
  ];

  it("is named as a copy of what was loaded into it", () => {
    assert.deepEqual(namesIn([LOAD, SPILL, USE], BODY), [
      "body->mass",
      "copy of body->mass",
      "copy of body->mass",
    ]);
  });

  it("has no name for a result, once it is partly overwritten, or if its address is taken", () => {
    assert.deepEqual(namesIn([LOAD, "mulsd xmm0, xmm0", SPILL, USE], BODY), ["body->mass"]);
    for (const between of ["mov dword ptr [rsp - 4], 0", "lea rsi, [rsp - 16]"])
      assert.deepEqual(namesIn([LOAD, SPILL, between, USE], BODY), ["body->mass", "copy of body->mass"]);
  });

  it("loses its pointer if it may lie in an object that a callee or an indexed store writes to", () => {
    const lastName = (between: string[]) =>
      namesIn(
        [
          "sub rsp, 0x200",
          "mov qword ptr [rsp + 0x100], rdi",
          ...between,
          "mov rcx, qword ptr [rsp + 0x100]",
          "mov rdx, qword ptr [rcx + 8]",
        ],
        [["body", RDI, 0, 2]],
      ).at(-1);
    for (const writing of [
      (at) => [`lea rdi, [rsp + ${at}]`, "call rbx"],
      (at) => [`mov qword ptr [rsp + rsi*8 + ${at}], rbx`],
    ]) {
      assert.equal(lastName(writing("0x108")), "body->mass");
      assert.notEqual(lastName(writing("0x10")), "body->mass");
    }
  });

  it("holds an argument after debug info has lost track of it, until it is written to", () => {
    const namesAfter = (line) =>
      namesIn(
        [line, "mov rcx, qword ptr [rsp + 8]", "mov rdx, qword ptr [rcx + 8]"],
        [["body", "cfa", 0, 1]],
      );
    assert.deepEqual(namesAfter("xor eax, eax"), ["body", "body->mass"]);
    assert.deepEqual(namesAfter("mov qword ptr [rsp + 8], rsi"), []);
  });

  it("holds a pointer from when one copy of it is known as one", () => {
    const reload = (register: string) => `mov ${register}, qword ptr [rsp - 8]`;
    const lines = [reload("rax"), "test rax, rax", reload("rcx"), "mov rdx, qword ptr [rcx + 8]"];
    assert.equal(namesIn(lines, [["found", RAX, 1, 2]]).at(-1), "found->mass");
    assert.deepEqual(namesIn(lines, []), []);
  });
});
