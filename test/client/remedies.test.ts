import assert from "node:assert/strict";
import path from "node:path";
import { actionsOfError, actionsOfProblem } from "../../src/remedies";
import { scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { requires } from "../support/tools";

describe("the actions on an error", () => {
  let server, folder;
  before(
    async () =>
      (server = await startServer((folder = scratch({ ssh_config: "Host box\n  ProxyCommand false\n" })))),
  );
  after(() => server?.child.kill());
  const actionsAfter = (method, params) =>
    server.ask(method, params).then(() => assert.fail("it did not fail"), actionsOfError);
  const record = (fields, workload = {}) =>
    actionsAfter("asmheat/record", {
      output: path.join(folder, "perf.data"),
      workload: { program: "/bin/true", args: [], cwd: folder, env: {}, ...workload },
      ...fields,
    });
  const briefly = (actions) => actions.map(({ title, args = [] }) => [title, ...args].join(" ").trim());

  it("lead to what is wrong in the target", async () => {
    assert.deepEqual(briefly(await record({}, { program: "./gone" })), [
      "Build and Run…",
      "Edit Target program",
    ]);
    assert.deepEqual(briefly(await record({}, { cwd: path.join(folder, "gone") })), ["Edit Target cwd"]);
    assert.deepEqual(briefly(await record({}, { buildCommand: "exit 1" })), ["Show Output", "Edit Target"]);
    assert.ok(
      briefly(await record({ perfPath: path.join(folder, "no-perf") })).includes("Edit Target perfPath"),
    );
  });

  describe("over SSH", () => {
    requires("ssh");

    it("lead to ssh, or to its setting", async () => {
      const reach = (name) => record({ host: "box", sshConfig: path.join(folder, name) });
      assert.deepEqual(briefly(await reach("ssh_config")), ["Try ssh in a Terminal box", "Edit Target host"]);
      assert.deepEqual(briefly(await reach("gone")), ["Set sshConfig asmheat.sshConfig"]);
    });
  });

  it("lead to a profile when there is none", async () =>
    assert.deepEqual(briefly(await actionsAfter("asmheat/overview", {})), [
      "Profile Function",
      "Open Recording…",
    ]));

  it("run the target only for a problem of its own run", () => {
    const counts = ["opened", "profile", "measurement"].map(
      (origin) => actionsOfProblem("stdin-empty", origin).length,
    );
    assert.deepEqual(counts, [0, 2, 1]);
  });
});
