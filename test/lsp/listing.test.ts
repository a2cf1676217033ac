import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { URI } from "vscode-uri";
import { startServer } from "../support/languageServer";
import { CROSS_COMPILER } from "../support/plantedSkid";
import { prebuilt } from "../support/prebuilt";
import { mmap, sample, syntheticRecording } from "../support/synthetic";
import { asmheat, asmheatJson, assertFails } from "../support/tools";

const KINDS = { 1: "maybe", 2: "reads", 3: "writes" };
const [BASE, BUILD_ID] = [0x5555_0000_0000, "6d".repeat(20)];

const X86 = `.intel_syntax noprefix
  mov eax, 7; mov r8d, 9
1: xor ecx, ecx
2: add rax, [rdi + rcx*8]; inc ecx; cmp ecx, esi; jb 2b
  dec r8d; jnz 1b
  test al, al; js 3f
  mov rax, [rax + 8]; movzx edx, ah; ret
3: .rept 10; not r9; .endr
  mov eax, 5; call 4f; neg eax
4: ret`;
const AARCH64 = `.arch armv8.1-a; mov w2, #3; cbz x1, 1f; mov x2, #4
1: ldr w3, [x0, x2]; fmov s0, w3; fadd v1.4s, v0.4s, v0.4s; mov w2, #5; str x2, [x0, #8]; ldadd w2, w2, [x0]; cmp w2, #9; ret`;

/** A program of one function, with a synthetic recording of 10 samples on each instruction that `hot` matches. */
function recorded(compiler: string, body: string, hot: RegExp) {
  const source = `.globl _start\n.type _start, @function\n_start:\n${body}\n.size _start, .-_start\n`;
  return recordedFrom("a.s", source, compiler, hot);
}

function recordedFrom(name: string, source: string, compiler: string, hot: RegExp) {
  const folder = prebuilt(
    { [name]: source },
    `${compiler} -nostdlib -shared -Wl,--build-id=0x${BUILD_ID} ${name} -o a`,
  );
  const binary = path.join(folder, "a");
  const samples = asmheatJson("analyze", [binary, "-f", "_start"])
    .instructions.filter(({ text }) => hot.test(text))
    .flatMap(({ address }) => Array(10).fill(sample({ address: BASE + Number(address), exact: true })));
  const mapping = mmap({ start: BASE, size: fs.statSync(binary).size, path: binary, buildId: BUILD_ID });
  fs.writeFileSync(path.join(folder, "perf.data"), syntheticRecording([mapping, ...samples]));
  return path.join(folder, "perf.data");
}

describe("the structure of a listing, on synthetic recordings", () => {
  let server, x86, aarch64, uri, rows;
  const ask = (method, more = {}) => server.ask(`textDocument/${method}`, { textDocument: { uri }, ...more });
  const plain = (line) => rows[line].replace(/^.*? [\da-f]{3,4} {2}/, "").replace(/ +/g, " ");

  async function open(recording, settings = {}) {
    await server.connection.sendNotification("workspace/didChangeConfiguration", {
      settings: { asmheat: settings },
    });
    uri = (await server.ask("asmheat/open", { path: recording })).functions[0].listing;
    rows = (await server.ask("asmheat/listing", { uri })).text.split("\n");
  }

  /** `|` stands for the cursor, in an instruction's text. */
  function at(marked: string) {
    const line = rows.findIndex((_, line) => plain(line) === marked.replace("|", ""));
    const [before, after] = marked.split("|");
    const character = before
      ? rows[line].length - after.replace(" ; ", "  ; ").length
      : rows[line].lastIndexOf(`${after.split(" ")[0]} `);
    return { position: { line, character } };
  }

  async function lit(marked: string) {
    const found = (await ask("documentHighlight", at(marked))).sort(
      (a, b) => a.range.start.line - b.range.start.line,
    );
    return found.map(
      ({ range: { start, end }, kind }) =>
        `${KINDS[kind]} ${rows[start.line].slice(start.character, end.character)} in ${plain(start.line).split(" ")[0]}`,
    );
  }

  before(async () => {
    x86 = recorded("gcc", X86, /^(add|inc|cmp|dec|movzx) /);
    aarch64 = recorded(CROSS_COMPILER, AARCH64, /^ldr/);
    server = await startServer(path.dirname(x86));
  });
  after(() => server?.child.kill());

  it("follows a value through aliases, round a loop, and no further than a write or a call", async () => {
    await open(x86);
    assert.deepEqual(await lit("mov |eax, 7"), ["writes eax in mov", "reads rax in add"]);
    assert.deepEqual(await lit("mov rax, qword ptr [|rax + 8]"), [
      "writes rax in add",
      "reads al in test",
      "reads al in test",
      "reads rax in mov",
    ]);
    assert.deepEqual(await lit("mov |rax, qword ptr [rax + 8]"), ["writes rax in mov", "reads ah in movzx"]);
    assert.deepEqual(await lit("neg |eax"), ["maybe call in call", "writes eax in neg"]);
    assert.deepEqual(await lit("|jb .L2"), ["writes cmp in cmp", "reads jb in jb"]);
    assert.deepEqual(
      (await lit("jb |.L2")).map((text) => text.split(" in ")[0]),
      ["writes .L2", "reads .L2"],
    );
  });

  it("finds the registers of an operand whose name has taken the place of its size", async () => {
    await open(
      recordedFrom("a.c", "void _start(int **rows, long i) { rows[0][i] = i; }", "gcc -O1 -g", /^mov /),
    );
    assert.deepEqual(await lit("mov [|rax + rsi*4], esi ; (*rows)[i]"), [
      "writes rax in mov",
      "reads rax in mov",
    ]);
    assert.deepEqual(await lit("mov [rax + |rsi*4], esi ; (*rows)[i]"), [
      "reads rsi in mov",
      "reads esi in mov",
    ]);
  });

  it("does the same in AT&T syntax, with the same estimates", async () => {
    await open(x86);
    const loopRows = () => rows.filter((row) => /^; [┌│]/.test(row));
    const inIntel = loopRows();
    await open(x86, { syntax: "att" });
    assert.deepEqual(loopRows(), inIntel);
    assert.deepEqual(await lit("movq 8(%rax), |%rax"), ["writes %rax in movq", "reads %ah in movzbl"]);
  });

  it("finds both producers after a branch on AArch64, a vector's scalar, and an argument's other readers", async () => {
    await open(aarch64, { core: "neoverse-v1" });
    assert.deepEqual(await lit("ldr w3, [x0, |x2]"), [
      "writes w2 in mov",
      "writes x2 in mov",
      "reads x2 in ldr",
    ]);
    assert.deepEqual(await lit("fmov |s0, w3"), [
      "writes s0 in fmov",
      "reads v0 in fadd",
      "reads v0 in fadd",
    ]);
    assert.deepEqual(await lit("ldr w3, [|x0, x2]"), [
      "reads x0 in ldr",
      "reads x0 in str",
      "reads x0 in ldadd",
    ]);
    assert.deepEqual(await lit("ldadd w2, |w2, [x0]"), ["writes w2 in ldadd", "reads w2 in cmp"]);
    const hover = async (marked) => (await ask("hover", at(marked))).contents.value;
    assert.match(
      await hover("|fadd v1.4s, v0.4s, v0.4s"),
      /Add floats[^]*Estimate for Neoverse V1:\n- Latency: 2 cycles\n- Pipes: one of 4 .*\n- Throughput: at most 4 a cycle/,
    );
    assert.match(await hover("|ldadd w2, w2, [x0]"), /Atomically add[^]*No estimate/);
  });

  it("outlines loops with their shares, and folds them and the cold blocks", async () => {
    await open(x86);
    const [outer, ...others] = await ask("documentSymbol");
    assert.deepEqual(
      [outer, ...outer.children, ...others].map(({ detail, range }) => [
        parseFloat(detail),
        // A loop ends with the marks below its last instruction.
        plain(rows.findLastIndex((row, line) => line <= range.end.line && !/; [▲┃]/.test(row))),
      ]),
      [
        [80, "jne .L1"],
        [60, "jb .L2"],
      ],
    );
    const ranges = await ask("foldingRange");
    assert.ok(
      [outer, ...outer.children].every(({ range }) =>
        ranges.some(({ startLine, endLine }) => startLine === range.start.line && endLine === range.end.line),
      ),
    );
    const [cold, ...more] = ranges.filter(({ kind }) => kind === "region");
    assert.match(rows[cold.startLine], /14 instructions with no samples/);
    assert.deepEqual(
      [more, rows.slice(cold.startLine, cold.endLine + 1).filter((row) => /\d%/.test(row))],
      [[], []],
    );
  });

  it("offers hints and commands to other editors only", async () => {
    const range = { start: { line: 0, character: 0 }, end: { line: 99, character: 0 } };
    const textDocument = { uri: URI.file(path.join(path.dirname(x86), "a.s")).toString() };
    await assert.rejects(server.ask("textDocument/inlayHint", { textDocument, range }), /Unhandled method/);
    const other = await startServer(path.dirname(x86), {});
    const command = (name, ...args) =>
      other.ask("workspace/executeCommand", { command: `asmheat.${name}`, arguments: args });
    try {
      await assert.rejects(command("showFunction"), /No profile is open/);
      await assert.rejects(command("openRecording", 7), /takes a string/);
      await assert.rejects(command("openRecording", "a.s"), /not a perf recording/);
      await command("openRecording");
      const file = URI.parse((await command("showFunction", "_start")).uri).fsPath;
      assert.match(fs.readFileSync(file, "utf8"), /20\.0% .* add +rax/);
      await command("closeProfile");
      assert.match(fs.readFileSync(file, "utf8"), /^; No profile is open/);
    } finally {
      other.child.kill();
    }
  });

  it("has the same on the command line, where a pipe gets arrows only on request", () => {
    assert.doesNotMatch(asmheat(["annotate", x86]).stdout, /►|░/);
    const { stdout } = asmheat(["annotate", x86, "--arrows", "--fold", "--syntax", "att"]);
    assert.match(stdout, /║╔► \.L2:\n.*║║ .* addq +\(%rdi, %rcx, 8\), %rax[^]*░ 14 instructions/);
    assert.doesNotMatch(stdout, /notq/);
    assertFails(["annotate", x86, "--syntax", "masm"], 2, /--syntax takes intel or att/);
  });
});
