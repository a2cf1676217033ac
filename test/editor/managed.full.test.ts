import assert from "node:assert/strict";
import { eventually, requires } from "../support/tools";
import { copyOfProject } from "../tuning/projects";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";
import { profileWith } from "./tuning";

const CASES = [
  ["java", "src/main/java/tally/Sums.java", /Sums\.java:11: the divider/],
  ["dotnet", "Report/Sums.cs", /Here: the divider/],
];

describe("Profile Function in Java and C#, with no configuration, in VS Code", () => {
  requires("x86-64", "perf", "javac", "dotnet", ...EDITOR_TOOLS);

  for (const [system, source, answer] of CASES) {
    scenario(`a user right-clicks a method in ${source}, and reads the answer`, () => {
      step("picks the program", async () => {
        await openWindow(copyOfProject(system));
        workbench.page.setDefaultTimeout(120_000);
        await workbench.openFile(source);
        await profileWith("Report");
      });

      step("sees the hottest tier, and the method's cost in its source", async () => {
        await eventually(async () => assert.match(await workbench.listing.textInView(), answer), 120_000);
        await eventually(async () =>
          assert.match((await workbench.source.codeLenses()).join(), /% of (time|cycles)/),
        );
        await workbench.screenshot(`profile ${system}`);
      });
    });
  }
});
