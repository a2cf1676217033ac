// Locations that real compilers got wrong, each cut down to a few instructions.

import assert from "node:assert/strict";
import { namesIn, RAX, RDI, RDX } from "./listed";

describe("a pointer's location is not believed", () => {
  it("where its register has moved on to a field", () => {
    const lines = ["add rdi, 8", "mov rax, qword ptr [rdi]"];
    assert.deepEqual(
      namesIn(lines, [
        ["body", RDI, 0, 1],
        ["next", RDI, 1, 2],
      ]),
      ["body->mass"],
    );
  });

  it("where its register is a count of bytes", () => {
    const lines = ["xor edx, edx", "mov rax, qword ptr [rdi + rdx + 8]"];
    assert.deepEqual(
      namesIn(lines, [
        ["bodies", RDI, 0, 2],
        ["iterator", RDX, 1, 2, true],
      ]),
      ["bodies->mass"],
    );
  });

  it("where it runs on over 32-bit arithmetic", () => {
    const lines = ["mov eax, r12d", "mov rax, qword ptr [rsi + rax*8]", "mov rcx, qword ptr [rax + 8]"];
    assert.deepEqual(namesIn(lines, [["slot", RAX, 0, 3]]), []);
    assert.deepEqual(namesIn(lines, [["slot", RAX, 2, 3]]), ["slot->mass"]);
  });
});
