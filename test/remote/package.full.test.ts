import { assertPackageWorks, unpackedPackage } from "../support/package";
import { requires, run } from "../support/tools";
import { GUEST_NEEDS } from "./guest";
import { guest, useGuest } from "./guestProject";

describe("an emulated arm64 host with Node.js", () => {
  requires(...GUEST_NEEDS, "arm64 node");
  useGuest(["node"]);

  it("runs the package that was built here, beside this machine's code cache", () => {
    const input = run("tar", ["-c", "dist", "examples"], {
      cwd: unpackedPackage().folder,
      encoding: "buffer",
    });
    guest.client.ssh("graviton", "busybox tar -x", { input });
    assertPackageWorks((script, input) => guest.client.ssh("graviton", script, { input }));
  });
});
