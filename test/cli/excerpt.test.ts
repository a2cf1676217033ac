import assert from "node:assert/strict";
import { build, plant } from "../compare/plant";
import { asmheat, asmheatJson } from "../support/tools";

const COLD = ".rept 60000\n add %rsi, %rax\n .endr";
const SOURCE = `.globl _start
.type _start, @function
_start: ${COLD}
1: xor %edx, %edx
div %rsi
sub %rdi, %rcx
jne 1b
${COLD}
ret
.size _start, . - _start
`;

describe("a very long function, with synthetic samples", () => {
  let file;
  before(() => (file = plant(build({ "a.s": SOURCE }, "gcc -nostdlib -static a.s"), { "sub ": 900 })));
  const instructionsIn = (text) => text.split("\n").filter((line) => /^[^;]* [0-9a-f]{6} {2}/.test(line));

  it("is listed around its samples, with the answer and the rows that the whole has", () => {
    const [excerpt, whole] = [[], ["--whole"]].map((flags) => asmheat(["annotate", file, ...flags]));
    const [kept, all] = [excerpt, whole].map(({ stdout }) => instructionsIn(stdout));
    const code = kept.filter((row) => !row.includes(".skip"));
    assert.deepEqual([all.length, kept.length - code.length], [120_005, 2]);
    assert.ok(code.length < 1000 && all.join().includes(code.join()));
    assert.match(
      excerpt.stderr,
      RegExp(`${(all.length - code.length).toLocaleString("en")} instructions far from`),
    );
    for (const { stdout } of [excerpt, whole]) assert.match(stdout, /Why +It waits for an integer division/);
  });

  it("does not fold away what stands for the rest", () => {
    assert.equal(asmheat(["annotate", file, "--fold"]).stdout.match(/\.skip/g).length, 2);
  });

  it("is whole in JSON", () => {
    assert.equal(asmheatJson("annotate", [file]).instructions.length, 120_005);
  });
});
