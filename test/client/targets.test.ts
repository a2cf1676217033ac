import assert from "node:assert/strict";
import { launchOf, parseTargets, targetsFromLaunchJson } from "../../src/targets/target";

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
