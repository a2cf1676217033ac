import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { DEFAULT_VIEW } from "../../server/api/profile";
import { UserError } from "../../server/base/errors";
import { Session } from "../../server/engine/session";
import { jvmAgentFor } from "../../server/measure/capture/jvm/agent";
import { managedNameOf } from "../../server/read/binary/managedNames";
import { readJitdump } from "../../server/read/locate/runtime/jit/jitdump";
import { answerJson } from "../../server/report/json/explain";
import { lineOf, ROOT, scratch } from "../support/files";
import { damaged, runs } from "../support/random";
import { jitdump, load } from "./jitFiles";

const recordingOf = (runtime) => path.join(ROOT, "test/fixtures/runtimes", runtime, "perf.data");
const projectOf = (runtime) => path.join(ROOT, "test/fixtures/projects", runtime);
const open = (runtime) => Session.open({ path: recordingOf(runtime), sourcePaths: [projectOf(runtime)] });
const labelsIn = (session: Session) => session.top().functions.map((row) => row.function.label);

describe("the names of .NET's and the JVM's methods", () => {
  it("read as in the source, with their tier", () => {
    const names = {
      "uint64 [App] A.Sums::Tally(uint64[],int32)[OptimizedTier1OSR]":
        "A.Sums.Tally(ulong[], int) [Tier1 OSR]",
      "instance void [App] A.Outer+Inner::.ctor()[QuickJitted]": "A.Outer.Inner.Inner() [Tier0]",
      "instance uint64 [App] A.Sums+<>c::<Main>b__1_0(int32)[Optimized]":
        "A.Sums.Main.{lambda 1_0}(int) [optimised]",
      "instance void [App] A+<Run>d__3::MoveNext()[MinOptJitted]": "A.Run.{state machine}() [unoptimised]",
      "int32 [App] Program::<<Main>$>g__Top|0_0(float64)[OptimizedTier1]": "Program.Top(double) [Tier1]",
      "instance int32 [App] A::get_Size()[PreJIT]": "A.Size.{get}() [precompiled]",
      "instance void [System.Collections] System.Collections.Generic.List`1[System.Int32]::Add(class [System.Runtime]System.IO.Stream)[Later]":
        "System.Collections.Generic.List.Add(Stream) [compiled]",
      "stub Allocate<FixupPrecode>": "stub FixupPrecode",
      "La/b/Sums$Part;.tally([[JLjava/util/Map$Entry;Z)J [C2 OSR]":
        "a.b.Sums.Part.tally(long[][], Entry, boolean) [C2 OSR]",
      "LMain;.<init>()V []": "Main.Main() [compiled]",
      "LMain;.lambda$main$0(J)J [C1]": "Main.main.{lambda 0}(long) [C1]",
      "LMain$$Lambda$1.0x00007f12;.apply(I)I [C2]": "Main.Lambda.apply(int) [C2]",
      "long a.Größe.tally(long[], java.lang.String)": "a.Größe.tally(long[], String)",
    };
    for (const [symbol, name] of Object.entries(names)) assert.equal(managedNameOf(symbol)?.name, name);
  });

  it("are not seen in what other runtimes write, and any text is safe to ask about", () => {
    for (const other of [
      "JS:*sum /app/a.js:3:13",
      "py::sum:/app/a.py",
      "Builtin:Add",
      "ns::f(int)",
      "RegExp:a b.c(d)",
    ])
      assert.equal(managedNameOf(other), undefined);
    const piece = fc.constantFrom(..."L;.()[]:<>+$`/ ", "::", " [A] ", "b__", "constructor", "a");
    fc.assert(
      fc.property(fc.array(piece, { maxLength: 40, size: "max" }), (pieces) => {
        const managed = managedNameOf(pieces.join(""));
        assert.ok(!managed || !managed.name.includes("undefined"));
      }),
      runs(3000),
    );
  });
});

describe("a real recording of the JVM", () => {
  const SOURCE = path.join(projectOf("java"), "src/main/java/tally/Sums.java");

  it("tells a method's tiers apart, opens the hottest, and answers at its line in Java's terms", async () => {
    const session = await open("java");
    const tiers = labelsIn(session).flatMap(
      (label) => /^tally\.Sums\.tally\(long\[\], long\) \[(.*)\]/.exec(label)?.[1] ?? [],
    );
    assert.deepEqual([tiers[0], new Set(tiers).size], ["C2", tiers.length]);
    assert.ok(tiers.length > 1);
    for (const query of ["tally", "Sums.tally", "tally.Sums.tally"])
      assert.match(session.findFunction(query).function.label, /\[C2\]$/);
    const { cause, source, fix } = answerJson((await session.answers(DEFAULT_VIEW))[0]);
    assert.deepEqual(
      [cause, source],
      ["divider", { file: "tally/Sums.java", line: lineOf(SOURCE, "% buckets") }],
    );
    assert.match(fix, /`buckets`.*Math\.multiplyHigh/);
  });

  it("gives every divide its line, and an inlined method its own", async () => {
    const session = await open("java");
    const { code } = await session.listing(session.findFunction("tally").function.id, DEFAULT_VIEW);
    const linesOf = (mnemonic) =>
      new Set(
        code.instructions
          .filter((each) => each.mnemonic === mnemonic)
          .map(({ frames }) => frames.at(-1)?.line),
      );
    assert.deepEqual([...linesOf("idiv")], [lineOf(SOURCE, "% buckets")]);
    // C2 folds this small method away with its frame, and C1 keeps it.
    const c1 = session.top().functions.find((row) => /Sums\.tally.*\[C1/.test(row.function.label));
    const { code: first } = await session.listing(c1.function.id, DEFAULT_VIEW);
    const inlined = first.instructions.flatMap(({ frames }) =>
      frames.length > 1 ? [frames.map(({ line }) => line).join()] : [],
    );
    assert.deepEqual(
      [...new Set(inlined)],
      [`${lineOf(SOURCE, "2654435761L")},${lineOf(SOURCE, "% buckets")}`],
    );
  });

  it("is read without a crash, whatever is damaged in the record of its frames", async () => {
    const folder = path.dirname(recordingOf("java"));
    const name = fs.readdirSync(folder).find((file) => file.endsWith(".dump"));
    const dump = fs.readFileSync(path.join(folder, name));
    const spans = readJitdump(dump, () => 0).placements.flatMap(({ code: { frameRecord } }) =>
      frameRecord ? { offset: frameRecord.byteOffset - dump.byteOffset, size: frameRecord.length } : [],
    );
    await fc.assert(
      fc.asyncProperty(damaged(dump, spans.slice(-3)), async (damage) => {
        const copy = scratch({ [name]: damage(), "perf.data": fs.readFileSync(recordingOf("java")) });
        const session = await Session.open({ path: path.join(copy, "perf.data") });
        await session
          .listing(session.findFunction("tally").function.id, DEFAULT_VIEW)
          .catch((error) => assert.ok(error instanceof UserError, error));
        session.close();
      }),
      runs(20),
    );
  });

  it("comes from agents that were built from today's source", () => {
    const hash = createHash("sha256").update(
      fs.readFileSync(path.join(ROOT, "server/measure/capture/jvm/agent.c")),
    );
    const digest = hash.digest("hex");
    for (const architecture of ["x86_64", "aarch64"])
      assert.ok(jvmAgentFor(architecture).includes(digest), "Run scripts/build-jvm-agent.sh.");
  });
});

describe("a real recording of .NET", () => {
  it("names tiers and precompiled code, and gives one answer for all versions of a method", async () => {
    const session = await open("dotnet");
    const labels = labelsIn(session);
    for (const tier of ["Tier1", "Tier1 OSR"])
      assert.ok(labels.includes(`Tally.Sums.Tally(ulong[], ulong) [${tier}]`));
    assert.ok(labels.some((label) => /^System\..*\[precompiled\]$/.test(label)));
    assert.deepEqual(
      session.problems().filter(({ message }) => message.includes(".dll")),
      [],
    );
    const answers = (await session.answers(DEFAULT_VIEW)).map(answerJson);
    assert.deepEqual(
      answers.map(({ cause }) => cause === "divider"),
      answers.map((_, rank) => rank === 0),
    );
    assert.match(answers[0].fix, /Math\.BigMul/);
  });

  it("finds a method from a place in its source, though it has no lines", async () => {
    const session = await open("dotnet");
    const file = path.join(projectOf("dotnet"), "Report/Sums.cs");
    const places = session.placesAt({ path: file, line: lineOf(file, "% buckets") }, DEFAULT_VIEW);
    assert.equal(places[0].function.label, labelsIn(session)[0]);
    assert.ok(
      places.length > 1 && places.every((place) => place.function.label.startsWith("Tally.Sums.Tally(")),
    );
  });

  it("reads on past a block of stubs that is logged with no bytes", () => {
    const code = Buffer.from([0xc3]);
    const block = load({
      time: 1,
      address: 0x1000,
      name: "stub ReportStubBlock<Precode>",
      code: Buffer.alloc(0),
    });
    block.writeUInt32LE(0x4000, 40);
    const { placements, damage } = readJitdump(
      jitdump([block, load({ time: 2, address: 0x9000, name: "f", code })]),
      () => 0,
    );
    assert.deepEqual([damage, placements.map(({ start, end }) => end - start)], [undefined, [0x4000, 1]]);
  });
});
