import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { ROOT } from "./support/files";
import { run } from "./support/tools";

describe("the third-party notices", () => {
  it("cover what is bundled (npm run notices)", () => {
    assert.equal(
      fs.readFileSync(path.join(ROOT, "THIRD-PARTY-NOTICES.md"), "utf8"),
      run(process.execPath, ["scripts/notices.mjs"], { cwd: ROOT }),
    );
  });
});
