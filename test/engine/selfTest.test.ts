import assert from "node:assert/strict";
import path from "node:path";
import { scoreLoop } from "../../server/engine/selfTest";
import { Session } from "../../server/engine/session";
import { EXAMPLE } from "../support/files";

describe("the scores of the self-test", () => {
  async function scoresOf(recording: string, cause, line: number) {
    const session = await Session.open({ path: path.join(EXAMPLE, recording, "perf.data") });
    const { attribution, diagnosis, spe } = await scoreLoop(
      session,
      { name: "sum_by_columns", cause, line },
      {},
    );
    session.close();
    return [attribution.score, diagnosis.score, spe.score];
  }

  it("are right only for the true line and cause (synthetic SPE)", async () => {
    assert.deepEqual(await scoresOf("synthetic", "memory", 31), ["right", "right", "right"]);
    assert.deepEqual(await scoresOf("synthetic", "branch", 29), ["wrong", "wrong", "wrong"]);
  });

  it("leave SPE untested where there is none", async () =>
    assert.equal((await scoresOf("recorded", "memory", 31))[2], "untested"));
});
