import assert from "node:assert/strict";
import { buildKernels } from "../caliper/kernels";
import { scratch } from "../support/files";
import { asmheatJson, eventually, requires } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { editor, openWindow, scenario, step, workbench } from "./scenario";

describe("agents and the caliper, in VS Code", () => {
  requires("gcc", ...EDITOR_TOOLS);

  scenario("a user finds asmheat among the MCP servers, and starts it", () => {
    step("sees its tools", async () => {
      await openWindow(scratch({ "main.c": "" }), { settings: { "chat.disableAIFeatures": false } });
      await workbench.runCommand("MCP: List Servers");
      await workbench.pick("asmheat");
      await workbench.pick("Start Server");
      await eventually(async () => assert.match(await workbench.output(), /Discovered 9 tools/));
      await workbench.screenshot("mcp");
    });
  });

  scenario("a user opens what the caliper measured", () => {
    step("finds it among the runs", async () => {
      const cwd = buildKernels("gcc");
      await openWindow(cwd);
      asmheatJson("caliper", ["--name", "marked", "--", "./kernels"], {
        cwd,
        env: { ...process.env, XDG_DATA_HOME: editor.home },
      });
      await workbench.runAction("Open Run");
      await workbench.pick("marked");
      await (await workbench.webview("Beside the estimates")).getByText("latency-bound").waitFor();
      await workbench.screenshot("caliper");
    });
  });
});
