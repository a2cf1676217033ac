import assert from "node:assert/strict";
import path from "node:path";
import { InputNotification, OutputNotification, RecordRequest } from "../../server/api/requests/protocol";
import { newMachine } from "../runs/machine";
import { scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { codesOf, eventually, requires } from "../support/tools";

describe("a program's standard input", () => {
  requires("perf");
  let machine;
  before(() => (machine = newMachine(scratch({ "my input é.txt": "from a file\n" }))));

  it("comes from --stdin, found from the current folder, and afresh for each counted run", () => {
    const flags = ["--stdin", "my input é.txt", "--cwd", scratch(), "--", "cat"];
    assert.match(machine.text("record", ...flags).stdout, /^from a file\n/);
    assert.match(machine.text("stat", "--runs", "2", ...flags).stdout, /^(from a file\n){3}/);
  });

  it("is refused with a cause and a fix", () => {
    machine.fails(
      ["record", "--stdin", "gone", "--", "cat"],
      /input file .*gone does not exist\. Correct --stdin/,
    );
    machine.fails(["stat", "--stdin", ".", "--", "cat"], /is not a regular file/);
    machine.fails(["stat", "--stdin", "-", "--", "cat"], /Give --stdin a file/, 2);
    machine.fails(["record", "--stdin", "-", "--pid", "1"], /need a command, not --pid/, 2);
  });

  describe("from an editor", () => {
    let server, output;
    const record = (script: string, launch = {}, params = {}) =>
      server.ask(RecordRequest, {
        output: path.join(machine.cwd, "perf.data"),
        workload: { program: "sh", args: ["-c", script], cwd: machine.cwd, env: {}, ...launch },
        ...params,
      });
    const complains = async (...args) => codesOf(await record(...args)).includes("stdin-empty");
    before(async () => {
      server = await startServer(machine.cwd);
      server.connection.onNotification(OutputNotification, ({ text }) => (output += text));
    });
    beforeEach(() => (output = ""));
    after(() => server?.child.kill());

    it("is said to be empty only if the program read it, and nothing was given", async () => {
      assert.deepEqual(
        [await complains("cat"), await complains("true"), await complains("cat", { stdin: "/dev/null" })],
        [true, false, false],
      );
    });

    it("can be typed, ahead of the start and in answer to the program", async () => {
      const running = record(
        'read a; echo "got $a"; cat /dev/stdin; echo ended',
        {},
        { isInteractive: true },
      );
      await server.connection.sendNotification(InputNotification, { text: "early\n" });
      await eventually(() => assert.match(output, /got early/));
      await server.connection.sendNotification(InputNotification, { text: "late é\n" });
      await server.connection.sendNotification(InputNotification, { text: null });
      assert.ok(!codesOf(await running).includes("stdin-empty"));
      assert.match(output, /got early\nlate é\nended\n/);
    });
  });
});
