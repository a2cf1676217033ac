import assert from "node:assert/strict";
import fs from "node:fs";
import { requires } from "../support/tools";
import { copyOfProject } from "../tuning/projects";
import { EDITOR_TOOLS } from "./rig";
import { scenario, step, workbench } from "./scenario";
import { fixAndRunAgain, openAtSlowLine, profileWith, readAnswer, readVerdict } from "./tuning";

describe("a Cargo project with no configuration, in VS Code", () => {
  requires("x86-64", "perf", "cargo", ...EDITOR_TOOLS);

  scenario("a user picks a test, reads the answer, edits, presses one key and reads the verdict", () => {
    let folder, files;
    step("picks the test that calls the function", async () => {
      folder = copyOfProject("cargo");
      files = fs.readdirSync(folder);
      await openAtSlowLine("cargo", folder);
      await profileWith("tally_kit/sums::tests::grows");
      await readAnswer("cargo");
    });

    step("gets the verdict", async () => {
      await fixAndRunAgain();
      await readVerdict("cargo");
      await workbench.statusItem("x faster").click();
      await workbench.webview("Judged by");
      assert.deepEqual(fs.readdirSync(folder), files);
    });
  });
});
