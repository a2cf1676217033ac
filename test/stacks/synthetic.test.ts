// Synthetic samples over real binaries, for the machines and the hardware that cannot be recorded here.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import fc from "fast-check";
import { OpenProfile } from "../../server/engine/open/openProfile";
import { flameTree } from "../../server/engine/stacks/flame";
import { openProfile } from "../../server/measure/runs/openProfile";
import { callGraphOf } from "../../server/profile/stacks/callGraph";
import { neighboursOf } from "../../server/profile/stacks/calls";
import { stackProblems } from "../../server/profile/stacks/gaps";
import { ElfFile } from "../../server/read/binary/elf";
import { Ending, PlaceKind, StackTable } from "../../server/read/perf/stacks/table";
import { scratch } from "../support/files";
import { runs } from "../support/random";
import { CYCLES, mmap, sample, syntheticRecording, u64 } from "../support/synthetic";
import { sum } from "../support/tools";
import { FRAME_POINTERS, ourStacks, prebuiltCalls } from "./support";

const BASE = 0x7000_0000;
const [CHAIN, BRANCHES, REGISTERS, STACK] = [1 << 5, 1 << 11, 1 << 12, 1 << 13];
const [KERNEL, USER, DEFERRED] = [-128, -512, -640];
const WITH_CHAIN = { ...CYCLES, moreFields: CHAIN };
const WITH_LINK = { ...CYCLES, moreFields: CHAIN | REGISTERS, tail: [0, 0, 0, 1 << 30] };
const chain = (...entries) => u64(entries.length, ...entries);

/** A program's addresses as a process would have them. Every call that is named here is `callSize` bytes long. */
function mapped({ program, symbols, callOf }: ReturnType<typeof prebuiltCalls>, callSize: number) {
  const elf = ElfFile.tryOpen(program);
  elf.close();
  const call = (caller, callee) => BASE + callOf(caller, callee);
  return {
    call,
    start: (name) => BASE + (symbols.get(name) & ~1),
    after: (caller, callee) => call(caller, callee) + callSize,
    write(samples, event = WITH_CHAIN) {
      const file = path.join(scratch(), "perf.data");
      const mapping = mmap({ start: BASE, size: 0x10000, path: program, buildId: elf.buildId });
      fs.writeFileSync(file, syntheticRecording([mapping, ...samples], [event]));
      return file;
    },
  };
}

async function problemsOf(file) {
  const profile = await openProfile(file);
  return stackProblems(profile, profile.mainEvent).map(({ code }) => code);
}

describe("synthetic stacks on AArch64", () => {
  let code;
  before(() => (code = mapped(prebuiltCalls("aarch64-linux-gnu-gcc"), 4)));
  const stackOf = async (address, link, ...returns) =>
    (
      await ourStacks(
        code.write([sample({ address, rest: [chain(USER, address, ...returns), u64(2, link)] })], WITH_LINK),
      )
    )[0];

  it("finds a leaf function's caller in the link register", async () => {
    const stack = await stackOf(
      code.start("bare_leaf") + 8,
      code.after("hidden", "bare_leaf"),
      code.after("main", "hidden"),
    );
    assert.deepEqual(stack, ["bare_leaf", "hidden", "main"]);
  });

  it("ignores a link register that repeats the frame, is left from a call, or holds something else", async () => {
    const [inside, back] = [code.after("heavy", "work"), code.after("main", "heavy")];
    for (const link of [back, inside, code.start("light") + 4, 12345])
      assert.deepEqual(await stackOf(inside, link, back), ["heavy", "main"]);
  });

  it("keeps a recursive caller that is only in the link register", async () => {
    const again = code.after("recurse", "recurse");
    const stack = await stackOf(code.start("recurse"), again, again, code.after("main", "recurse"));
    assert.deepEqual(stack, ["recurse", "recurse", "recurse", "main"]);
  });

  it("takes signatures off return addresses, in spaces of 48 and 39 bits", async () => {
    for (const signature of [0x5a_0000_0000_0000n, 0x2b_1280_0000_0000n]) {
      const signed = (address) => BigInt(address) | signature;
      const stack = await stackOf(
        code.start("bare_leaf"),
        signed(code.after("hidden", "bare_leaf")),
        signed(code.after("main", "hidden")),
      );
      assert.deepEqual(stack, ["bare_leaf", "hidden", "main"]);
    }
  });

  it("says that a leaf's caller is missing where perf took no link register", async () => {
    const address = code.start("bare_leaf");
    const file = code.write([
      sample({ address, rest: [chain(USER, address, code.after("main", "hidden"))] }),
    ]);
    assert.deepEqual(await problemsOf(file), ["stacks-skip-callers"]);
  });
});

describe("synthetic stacks on 32-bit Arm", () => {
  for (const [mode, thumbBit] of [
    ["-mthumb", 1],
    ["-marm", 0],
  ]) {
    it(`charges the call with ${mode}, also where it ends its function`, async () => {
      const code = mapped(prebuiltCalls("arm-linux-gnueabihf-gcc", [mode]), 4);
      const address = code.start("finish");
      const returns = [
        code.after("ends_in_call", "finish") + thumbBit,
        code.after("main", "ends_in_call") + thumbBit,
      ];
      const profile = await openProfile(
        code.write([sample({ address, rest: [chain(USER, address, ...returns)] })]),
      );
      const graph = callGraphOf(profile, profile.mainEvent);
      const subject = [...graph.totals().keys()].find(({ name }) => name === "ends_in_call");
      const { callers, callees } = await neighboursOf(graph, subject, profile.mainEvent);
      assert.deepEqual(
        [...callers, ...callees].map(({ host, sites }) => [host.name, BASE + sites[0].address]),
        [
          ["main", code.call("main", "ends_in_call")],
          ["finish", code.call("ends_in_call", "finish")],
        ],
      );
    });
  }
});

describe("synthetic stacks on x86-64", () => {
  let code, address, returns;
  before(() => {
    code = mapped(prebuiltCalls("gcc", FRAME_POINTERS), 5);
    address = code.start("work") + 8;
    returns = [code.after("heavy", "work"), code.after("main", "heavy")];
  });
  const withChain = (...entries) => code.write([sample({ address, rest: [chain(...entries)] })]);

  it("starts at the sampled instruction, though a precise sample's chain starts later, or in the kernel", async () => {
    for (const entries of [
      [USER, code.start("light")],
      [KERNEL, -0x7000_0000, -0x7000_1000, USER, address],
    ])
      assert.deepEqual(await ourStacks(withChain(...entries, ...returns)), [["work", "heavy", "main"]]);
  });

  it("goes on past addresses with no code only if a real frame follows", async () => {
    const beyond = async (...more) =>
      (await ourStacks(withChain(USER, address, returns[0], 0x1234, 0x99, ...more)))[0];
    assert.deepEqual(await beyond(returns[1]), ["work", "heavy", "(no symbol)", "main"]);
    assert.deepEqual(await beyond(), ["work", "heavy"]);
    assert.deepEqual(await beyond(code.start("light") + 1), ["work", "heavy"]);
  });

  it("ends at an address that no call returns to, after code with no frame pointer", async () => {
    const leaf = code.start("bare_leaf");
    const file = code.write([sample({ address: leaf, rest: [chain(USER, leaf, code.start("light") + 1)] })]);
    assert.deepEqual([await ourStacks(file), await problemsOf(file)], [[["bare_leaf"]], ["stacks-cut"]]);
  });

  it("reads the calls in branch records", async () => {
    const calls = [code.call("heavy", "work"), code.call("main", "heavy")];
    const rest = [
      chain(USER, address, code.after("light", "work")),
      u64(2, 0, ...calls.flatMap((from) => [from, 0, 0])),
    ];
    const event = { ...CYCLES, moreFields: CHAIN | BRANCHES, tail: [0, 0, (1 << 11) | (1 << 17)] };
    assert.deepEqual(await ourStacks(code.write([sample({ address, rest })], event)), [
      ["work", "heavy", "main"],
    ]);
  });

  it("names stacks that it does not unwind, and those at the kernel's limit", async () => {
    const event = { ...CYCLES, moreFields: CHAIN | REGISTERS | STACK, tail: [0, 0, 0, 0xffff] };
    const rest = [chain(), u64(1, ...Array(16).fill(0)), u64(8, returns[0], 8)];
    assert.deepEqual(await problemsOf(code.write([sample({ address, rest })], event)), [
      "stacks-not-unwound",
    ]);
    assert.deepEqual(await problemsOf(withChain(DEFERRED, returns[0])), ["stacks-not-unwound"]);
    const deep = Array(126).fill(code.after("recurse", "recurse"));
    assert.deepEqual(await problemsOf(withChain(USER, address, ...deep)), ["stacks-too-deep"]);
  });

  it("gives any stacks the totals of a plain count, and a flame tree that adds up", () => {
    const frames = [
      ["light", "work"],
      ["heavy", "work"],
      ["recurse", "recurse"],
      ["recurse", "work"],
    ];
    const addresses = frames.map(([caller, callee]) => code.after(caller, callee));
    const stacks = fc.array(fc.tuple(fc.array(fc.nat(3), { maxLength: 6 }), fc.integer({ min: 1, max: 9 })), {
      minLength: 1,
      maxLength: 40,
    });
    const property = fc.asyncProperty(stacks, async (list) => {
      const samples = list.map(([picks, period]) =>
        sample({ address, period, rest: [chain(USER, address, ...picks.map((pick) => addresses[pick]))] }),
      );
      const profile = await openProfile(code.write(samples));
      for (const [{ name }, { periods }] of callGraphOf(profile, profile.mainEvent).totals()) {
        const holding = list.filter(
          ([picks]) => name === "work" || picks.some((pick) => frames[pick][0] === name),
        );
        assert.equal(periods[0], sum(holding.map(([, period]) => period)));
      }
      const leaves = ({ of, period, children }) => (of.name === "work" ? period : sum(children.map(leaves)));
      assert.equal(leaves(flameTree(new OpenProfile(profile), profile.mainEvent)), profile.total.periods[0]);
      profile.close();
    });
    return fc.assert(property, runs(25));
  });
});

describe("the table of stacks", () => {
  it("keeps only the sampled instruction of new stacks, once it is full", () => {
    const table = new StackTable(3);
    const [a, b, c] = [1, 2, 3].map((offset) => table.placeOf(0, offset, PlaceKind.Exact));
    for (const stack of [
      [a, b, c],
      [b, a],
      [a, b, c],
    ])
      table.add(0, table.nodeOf(stack, stack.length, Ending.Walked), 1);
    const read = (index) => {
      const places = [];
      return [table.walk(index, (place) => places.push(place)).ending, places, table.count(index).samples];
    };
    assert.deepEqual(
      [table.countsLength, read(0), read(1)],
      [2, [Ending.Walked, [a, b, c], 2], [Ending.OverLimit, [b], 1]],
    );
  });
});
