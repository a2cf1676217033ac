// No machine here has PEBS, IBS or SPE, so perf's verdict on each command line is faked.

import assert from "node:assert/strict";
import { Planner } from "../../server/measure/capture/plan";

const SERVER = {
  system: "Linux",
  architecture: "x86_64",
  cores: [],
  perf: { command: "perf", works: true },
  spe: {},
  devices: ["software"],
};

const GRAVITON = { architecture: "aarch64", spe: { device: "arm_spe_0" } };

/** Gives the chosen arguments as one string, or the obstacle. */
async function plan(facts, sampling, refused = /^$/, capacity: object = { user: 0 }) {
  const reports = Object.entries(capacity).map(([name, value]) => ({ name, value: String(value) }));
  const ask = async (line) => ({ status: Number(refused.test(line)), errors: "", reports });
  const result = await new Planner({ name: "host", ask }, { ...SERVER, ...facts }).plan(sampling);
  return result.args?.join(" ") ?? result;
}

describe("the plan for the mode sharing", () => {
  const sharing = (facts, refused?) => plan(facts, { mode: "sharing" }, refused);

  it("takes SPE's loads and stores", async () => {
    const args = await sharing({ architecture: "aarch64", spe: { device: "arm_spe_0" } });
    assert.match(
      args,
      /-d --sample-cpu -e arm_spe_0\/ts_enable=1,jitter=1,period=16384,load_filter=1,store_filter=1\/u$/,
    );
  });

  it("takes PEBS, with the leader that newer cores need, on each kind of core", async () => {
    assert.match(
      await sharing({ devices: ["cpu"] }, /aux/),
      /-W -d --sample-cpu .* cpu\/mem-loads,ldlat=30\/ppu,cpu\/mem-stores\/ppu$/,
    );
    assert.match(
      await sharing({ devices: ["cpu_core", "cpu_atom"] }),
      /\{cpu_core\/mem-loads-aux\/u,cpu_core\/mem-loads,[^}]*\},cpu_core\/mem-stores\/ppu,cpu_atom\/mem-loads,/,
    );
  });

  it("takes IBS, with the kernel's samples if they cannot be left out", async () => {
    assert.match(await sharing({ devices: ["cpu", "ibs_op"] }), /ibs_op\/swfilt=1\/u$/);
    assert.match(await sharing({ devices: ["cpu", "ibs_op"] }, /ibs_op\S*\/u/), /ibs_op\/\/$/);
  });

  it("names the cause and the fix where there are no data addresses", async () => {
    const said = async (...given) => Object.values(await sharing(...given)).join(" ");
    assert.match(await said({}), /no-data-addresses .*no PMU.*metal instance/);
    assert.match(await said({ devices: ["cpu"] }, /mem-/), /no PEBS/);
    assert.match(await said({ devices: ["ibs_op"] }, /ibs/), /IBS.*--sudo/);
    assert.match(
      await said({ architecture: "aarch64", instanceType: "c7g.large" }),
      /not a metal instance.*metal size of the c7g/,
    );
  });
});

describe("the plan for call stacks", () => {
  it("goes without them only if they were not asked for", async () => {
    assert.match(await plan({}, {}), /^--call-graph fp .*-F 3999/);
    assert.match(await plan({}, {}, /user-callchains/), /stack-size/);
    assert.doesNotMatch(await plan({}, {}, /call-graph/), /call-graph/);
    assert.match((await plan({}, { callGraph: "lbr" }, /call-graph/)).cause, /Intel/);
  });

  it("copies stacks beside the samples on x86-64, and less often where more threads can run", async () => {
    const bytesASecond = async (cpus) => {
      const copies = [
        ...(await plan({}, {}, undefined, { cpus })).matchAll(
          /freq=(\d+),call-graph=dwarf,stack-size=(\d+)/g,
        ),
      ];
      return copies.reduce((total, [, rate, size]) => total + rate * size, 0);
    };
    const [small, large] = [await bytesASecond(2), await bytesASecond(64)];
    assert.ok(small > 1e6 && small < 3e6 && large > 0 && large < small / 4, `${small}, ${large}`);
    assert.match(await plan({}, { frequency: 400 }), /freq=50,call-graph/);
    assert.match(await plan({}, {}, /intr-regs/), /^--call-graph fp [^/]*$/);
    assert.doesNotMatch(await plan({}, { callGraph: "fp" }), /dwarf/);
  });

  it("takes registers on AArch64 by name, unless perf refuses them or they would swell the file", async () => {
    const arm = (sampling = {}, cpus = 16, refused?) =>
      plan({ architecture: "aarch64" }, sampling, refused, { cpus });
    assert.match(
      await arm(),
      /^--call-graph fp .*--user-regs=x0,\S+,x29,lr,sp -e cpu-clock\/freq=499,\S+stack-size=512/,
    );
    assert.match(await arm({ frequency: 999 }, 64), /user-regs.*freq=499,/);
    for (const args of [await arm({}, 64), await arm({}, 2, /user-regs/), await arm({ callGraph: "fp" })])
      assert.match(args, /^--call-graph fp [^/=]*$/);
  });

  it("leaves SPE and its buffers as they are, with registers or without", async () => {
    const capacity = { user: 1000, cpus: 64, online: 64, own: 8192 };
    const [whole, refused] = [
      await plan(GRAVITON, {}, undefined, capacity),
      await plan(GRAVITON, {}, /user-regs/, capacity),
    ];
    assert.match(refused, /-m 128K,512K -e arm_spe_0\S+ --user-callchains$/);
    assert.equal(
      whole.replace(/ --intr-regs=sp --user-regs=\S+ -e \S+ -e page-faults\S+$/, "!"),
      `${refused}!`,
    );
  });

  it("takes as large a buffer for them as the user may lock", async () => {
    const buffer = async (capacity, refused?) => /-m (\S+)/.exec(await plan({}, {}, refused, capacity))?.[1];
    assert.equal(await buffer({ user: 0, online: 4 }), "4096K");
    assert.equal(await buffer({ user: 1000, online: 4, own: 8192 }), "1024K");
    assert.equal(await buffer({ user: 1000, online: 4, own: 64 }), undefined);
    assert.match(await plan({}, {}, /4096K/), /stack-size=65528\S* -e page-faults\S+$/);
  });

  it("asks only the time event for registers beside SPE, which the kernel refuses them for with SVE", async () => {
    const args = await plan(GRAVITON, { callGraph: "dwarf" }, /--call-graph dwarf|arm_spe\S*call-graph/);
    assert.match(args, /-e cpu-clock\/call-graph=dwarf,freq=999,\S+ -e arm_spe_0\//);
  });

  it("samples less often when each sample holds a copy of the stack", async () => {
    assert.match(await plan({}, { callGraph: "dwarf" }), /dwarf .*-F 999/);
    assert.match(await plan({}, { callGraph: "dwarf", frequency: 2000 }), /-F 2000/);
  });
});

describe("the buffers for SPE", () => {
  const buffers = async (capacity, sampling = {}, refused?) => {
    const args = await plan(GRAVITON, { mode: "spe", ...sampling }, refused, {
      user: 1000,
      online: 64,
      ...capacity,
    });
    return [/-m (\S+)/.exec(args)?.[1], Number(/period=(\d+)/.exec(args)[1])];
  };

  it("are as large as a user may lock, and perf's own for root", async () => {
    assert.deepEqual(await buffers({ own: "unlimited", online: 16 }), ["512K,4096K", 16384]);
    assert.deepEqual(await buffers({ own: 8192 }), ["128K,512K", 16384]);
    assert.deepEqual(await buffers({ own: 8192 }, { mode: "sharing" }), ["128K,512K", 16384]);
    assert.deepEqual(await buffers({ user: 0 }), [undefined, 16384]);
  });

  it("get a longer period where they must be small, unless the user chose one", async () => {
    assert.deepEqual(await buffers({ own: 64 }), ["256K,256K", 32768]);
    assert.deepEqual(await buffers({ own: 8192 }, {}, /K,/), [undefined, 65536]);
    assert.deepEqual(await buffers({ own: 64 }, { spe: { period: 4096 } }), ["256K,256K", 4096]);
  });
});
