import assert from "node:assert/strict";
import {
  launchOf,
  offsetInSettings,
  parseTargets,
  splitCommandTail,
  targetsFromLaunchJson,
} from "../../src/targets/target";

const variables = {
  home: "/my work",
  lookUp: async (name, argument) =>
    name === "env" ? `<${argument}>` : { workspaceFolder: "/my work", odd: "$& ${odd}" }[name],
};

describe("targets", () => {
  it("fill in variables, and resolve paths from the workspace folder", async () => {
    const [target] = parseTargets([
      {
        name: "t",
        program: " build/app ",
        args: [10, "${odd}", "$HOME *"],
        cwd: "${workspaceFolder}/data",
        env: { N: 4, P: "${env:PATH}:x" },
      },
    ]);
    assert.deepEqual(await launchOf(target, variables), {
      program: "/my work/build/app",
      args: ["10", "$& ${odd}", "$HOME *"],
      cwd: "/my work/data",
      env: { N: "4", P: "<PATH>:x" },
      upload: undefined,
      buildCommand: undefined,
    });
  });

  it("leave a host's paths alone, but for the program to upload", async () => {
    const target = { name: "t", host: "arm", program: "build/app", cwd: "~/data" };
    const paths = async (target) => (({ program, cwd }) => [program, cwd])(await launchOf(target, variables));
    assert.deepEqual(await paths(target), ["build/app", "~/data"]);
    assert.deepEqual(await paths({ ...target, upload: true }), ["/my work/build/app", "~/data"]);
  });

  it("name their input as they name their program", async () => {
    const inputOf = async (fields) =>
      (await launchOf(parseTargets([{ name: "t", program: "app", ...fields }])[0], variables)).stdin;
    assert.equal(await inputOf({ stdin: "data/${env:SET}" }), "/my work/data/<SET>");
    assert.equal(await inputOf({ stdin: "~/in", host: "arm" }), "~/in");
    assert.equal(await inputOf({ stdin: "in", host: "arm", upload: true }), "/my work/in");
  });

  it("take their input from a redirection, unless it is in quotes", () => {
    assert.deepEqual(splitCommandTail("-n 3 < 'my file'"), { args: ["-n", "3"], stdin: "my file" });
    assert.deepEqual(splitCommandTail("<in -v"), { args: ["-v"], stdin: "in" });
    assert.deepEqual(splitCommandTail("'a < b' c\\<d"), { args: ["a < b", "c<d"] });
    assert.equal(splitCommandTail("< 'in"), undefined);
    const entries = [
      { args: ["-v", "<", "in"] },
      { args: "-v <in" },
      { args: ["-v"], stdio: ["in", null] },
      { args: ["-v"], stdinFrom: "in" },
    ];
    for (const entry of entries) {
      const [{ args, stdin }] = targetsFromLaunchJson({
        name: "t",
        type: "lldb",
        request: "launch",
        program: "app",
        ...entry,
      });
      assert.deepEqual([args, stdin], [["-v"], "in"]);
    }
  });

  it("are found in the text of the settings", () => {
    const text = '{ "name": "b", "asmheat.targets": [{ "name": "a" }, { "name": "b", "cwd": "x" }] }';
    const from = (name, field?) => text.slice(offsetInSettings(text, name, field));
    assert.match(from("b", "cwd"), /^"cwd"/);
    assert.match(from("a", "cwd"), /^"name": "a"/);
    assert.match(from("gone"), /^"asmheat.targets"/);
  });

  it("refuse a variable that they do not know", () =>
    assert.rejects(
      launchOf({ name: "t", program: "${input:pick}" }, variables),
      /cannot fill in \$\{input:pick\}/,
    ));

  for (const [setting, message] of [
    [{ name: "t" }, "asmheat.targets must be a list of targets"],
    [["./app"], "asmheat.targets[0] must be an object"],
    [[{ name: "t" }], "asmheat.targets[0].program is missing"],
    [[{ name: "t", program: "p", args: "-n 1" }], "asmheat.targets[0].args must be a list"],
    [[{ name: "t", program: "p", env: ["A=1"] }], "asmheat.targets[0].env must be an object"],
    [[{ name: "t", program: "p", arguments: [] }], "asmheat.targets[0].arguments is not a field"],
    [[{ name: "t", program: "p", stdin: "in", interactive: true }], 'stdin cannot go with "interactive"'],
    [[{ name: "t", attach: true, stdin: "in" }], "attach takes no input"],
  ]) {
    it(`name the mistake in ${JSON.stringify(setting)}`, () =>
      assert.throws(
        () => parseTargets(setting),
        (error) => error.message.includes(message),
      ));
  }

  it("come from the launch.json entries that start a native program", () => {
    const entry = (type, fields = {}) => ({ name: type, type, request: "launch", program: "app", ...fields });
    const targets = targetsFromLaunchJson([
      entry("cppdbg", {
        environment: [{ name: "A", value: "1" }],
        preLaunchTask: "make",
        args: ["x y"],
        cwd: "run",
      }),
      entry("lldb", { args: "--name 'x y'", env: { B: "2" } }),
      entry("go", { mode: "exec" }),
      ...[
        entry("go", { mode: "debug" }),
        entry("node"),
        entry("gdb", { request: "attach" }),
        entry("lldb", { program: undefined }),
        null,
      ],
    ]);
    assert.deepEqual(JSON.parse(JSON.stringify(targets)), [
      { name: "cppdbg", program: "app", args: ["x y"], cwd: "run", env: { A: "1" }, buildTask: "make" },
      { name: "lldb", program: "app", args: ["--name", "x y"], env: { B: "2" } },
      { name: "go", program: "app", args: [], env: {} },
    ]);
  });
});
