import assert from "node:assert/strict";
import path from "node:path";
import { scratch } from "../support/files";
import { startServer } from "../support/languageServer";
import { buildSharing, mixedWorkload, writeAccesses } from "../support/syntheticSpeSharing";
import { requires } from "../support/tools";

describe("the language server, on a run whose recording is replaced by synthetic SPE", () => {
  requires("perf");
  let server;
  after(() => server?.child.kill());

  it("finds the lines of a run that was just recorded and kept", async () => {
    const program = buildSharing();
    server = await startServer(program.folder);
    const synthetic = writeAccesses(program, mixedWorkload(program));
    const output = path.join(program.folder, "run.data");
    // It stands in for the hardware: what the real perf wrote is replaced.
    const script = `#!/bin/sh\nperf "$@" || exit\nfor next; do [ "$last" = -o ] && [ -f "$next" ] && cp ${synthetic} "$next"; last=$next; done; exit 0`;
    const perfPath = path.join(scratch({ perf: script }), "perf");
    const workload = { program: "/bin/true", args: [], cwd: program.folder, env: {} };
    await server.ask("asmheat/record", { workload, perfPath, output });
    assert.match((await server.ask("asmheat/sharing", {})).html, /3 contended lines.*buf\.reader1/s);
  });
});
