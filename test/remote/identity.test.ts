// Which file ran on a host, when this machine has files at the same paths, or with the same build id.

import assert from "node:assert/strict";
import { FIXED_ID, hottest } from "../binary/identityRig";
import { requires } from "../support/tools";
import {
  assertQuotesHotLine,
  backing,
  build,
  here,
  machine,
  record,
  there,
  useTwoMachines,
} from "./twoMachines";

describe("the file that ran on a host", () => {
  requires("root", "sshd", "ssh", "perf", "gcc", "clang-19", "unshare");
  useTwoMachines();

  it("is neither this machine's file at that path nor an earlier one, with the same build id and size", () => {
    here(build("local", FIXED_ID));
    for (const name of ["early", "later"]) {
      there(build(name, FIXED_ID));
      assert.equal(hottest(record("-o", `${name}.data`, "--", "./app")), name);
    }
    assert.equal(hottest(machine.json("top", "early.data")), "early");
  });

  it("has this machine's text if it was built here, though the host's was copied after it", () => {
    here(`${build("churn")} && cp app ${backing} && sleep 0.05 && cp app.c ${backing}`);
    record("--", "./app");
    assertQuotesHotLine();
  });
});
