import assert from "node:assert/strict";
import { Client, startSshd } from "../remote/sshd";
import { scratch } from "../support/files";
import { asmheat, asmheatJson, assertFails, codesOf, eventually, isRunning, run } from "../support/tools";
import { makeContainer } from "./container";

const PROGRAM = "/srv/app/grid";

export const CONTAINER_NEEDS = ["root", "x86-64", "perf", "gcc", "unshare", "pivot_root"];

export function testContainers(place: "on this machine" | "over SSH") {
  let container, sshd, flags, options;

  before(async () => {
    container = makeContainer();
    flags = [];
    if (place !== "over SSH") return;
    const client = new Client();
    sshd = await startSshd(client.publicKey, {
      login: `PATH="${container.folder}:$PATH" exec sh -c "$SSH_ORIGINAL_COMMAND"`,
    });
    client.addHost("box", sshd.port, sshd.hostKey);
    flags = client.flags("box");
  });
  beforeEach(() => {
    options = {
      cwd: scratch(),
      env: { ...process.env, XDG_CACHE_HOME: scratch(), PATH: `${container.folder}:${process.env.PATH}` },
    };
  });
  after(() => [container?.stop(), sshd?.stop()]);

  /** Its code and its source must be there, though the container is gone. */
  async function assertRecords(...args) {
    const top = asmheatJson("record", [...flags, ...args], options);
    run(container.docker, ["kill"]);
    assert.deepEqual(
      codesOf(top).filter((code) => !/timer-only|program-stopped|stacks-/.test(code)),
      [],
    );
    const { stdout } = asmheat(["annotate", "last", "-f", "sum_by_columns"], options);
    assert.match(stdout, /grid\.c:\d+ +unsigned cell = grid/);
    await eventually(() => assert.equal(container.pid(), 0));
    return top;
  }

  it("gets its own binaries and sources when it is started under perf", () =>
    assertRecords("--", container.enter, PROGRAM, "20"));

  it("gets them when a daemon starts it, and ends as its client does", async () => {
    const { ending } = await assertRecords("--", "docker", "run", "image", PROGRAM, "40");
    assert.deepEqual(ending, { kind: "exited", status: 0 });
  });

  it("is killed when the time of a recording that started it is up", async () => {
    const { ending } = asmheatJson(
      "record",
      [...flags, "--duration", "3", "--", "docker", "run", "image", PROGRAM, "100000"],
      options,
    );
    assert.deepEqual(ending, { kind: "stopped", by: "duration" });
    await eventually(() => assert.equal(container.pid(), 0));
  });

  it("gets them when it is attached to by name, and is left running", async () => {
    container.start(`${PROGRAM} 100000`);
    const pid = await eventually(() => container.pid() || assert.fail("it has not started"));
    asmheatJson("record", [...flags, "--container", "c0ffee", "--duration", "0.2"], options);
    assert.ok(isRunning(pid));
    await assertRecords("--pid", String(pid), "--duration", "0.7");
  });

  it("is named as missing, and so is a program that a client only asks for", () => {
    assertFails(
      ["record", ...flags, "--container", "nope"],
      1,
      /No container "nope" is running.*No such object/,
      options,
    );
    assert.ok(
      codesOf(asmheatJson("record", [...flags, "--", "docker", "exec", "x", "y"], options)).includes(
        "container-client",
      ),
    );
  });
}
