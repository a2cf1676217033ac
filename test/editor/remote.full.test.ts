import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { Client, makeKey, startSshd } from "../remote/sshd";
import { copyOfExample, EXAMPLE, scratch } from "../support/files";
import { eventually, isRunning, requires, run } from "../support/tools";
import { EDITOR_TOOLS } from "./rig";
import { openWindow, scenario, step, workbench } from "./scenario";

describe("a host over SSH, in VS Code", () => {
  requires("root", "sshd", "ssh", "unshare", "perf", "gcc", ...EDITOR_TOOLS);
  let sshd, there, backing, folder;

  after(() => sshd?.stop());

  scenario("a user profiles on a host with a locked key", () => {
    step("opens a project that the host builds", async () => {
      // The workspace has grid.c, but mix.h exists only on the host.
      folder = scratch({ "grid.c": fs.readFileSync(path.join(EXAMPLE, "grid.c")) });
      [there, backing] = [scratch(), copyOfExample()];
      const client = new Client();
      const key = path.join(client.folder, "locked");
      sshd = await startSshd(makeKey(key, "open sesame"), { mounts: `mount --bind ${backing} ${there}` });
      client.addHost("build-box", sshd.port, sshd.hostKey, { IdentityFile: key });
      await openWindow(folder, { settings: { "asmheat.sshConfig": client.config } });
      await workbench.openFromExplorer("grid.c");
    });

    step(
      "asks for the passphrase, builds and runs on the host, and paints the workspace's source",
      async () => {
        await workbench.rightClick("seed = mix(seed)", "Profile Function");
        for (const choice of ["On a host over SSH", "build-box", "Run a program that is on the host"])
          await workbench.pick(choice);
        await workbench.answer("The folder on the host", there);
        await workbench.answer("The program's path on the host", "./grid");
        await workbench.answer("Arguments for grid", "10");
        await workbench.answer("A command that builds it", "gcc -g -O2 grid.c -o grid");
        await workbench.page.locator('.quick-input-box input[type="password"]').waitFor();
        await workbench.answer("Enter passphrase", "open sesame");
        assert.equal(await workbench.listing.name(), "fill.heat");
        await eventually(async () =>
          assert.match((await workbench.source.line("seed = mix(seed)")).gutter, /%$/),
        );
        assert.ok(
          (await workbench.source.root.getAttribute("data-uri")).endsWith(path.join(folder, "grid.c")),
        );
      },
    );

    step("opens a source that exists only on the host, with heat and read-only", async () => {
      await workbench.clearNotifications();
      await workbench.listing.click("imul");
      await workbench.page.keyboard.press("F12");
      await eventually(async () =>
        assert.equal(await workbench.page.locator(".tab.active", { hasText: "mix.h" }).count(), 1),
      );
      await workbench.page.locator('.monaco-editor.focused[data-uri$="mix.h"]').waitFor();
      await workbench.assertReadOnly();
      await workbench.screenshot("host source");
      await workbench.runCommand("View: Close Editors in Other Groups");
      await eventually(async () =>
        assert.match((await workbench.source.line("value ^= value >> 12")).gutter, /%$/),
      );
    });

    step("attaches to a process from a list, over the connection that is already open", async () => {
      run("gcc", ["-g", "-O2", "grid.c", "-o", "server"], { cwd: backing });
      const server = spawn(path.join(backing, "server"), ["1000000"]);
      try {
        await workbench.openFromExplorer("grid.c");
        await workbench.runCommand("asmheat: Select Target");
        for (const choice of ["On a host over SSH", "build-box", "Attach to a running process"]) {
          await eventually(() =>
            workbench.page
              .locator(".quick-input-list .label-name")
              .getByText(choice === "build-box" ? /^build-box$/ : choice)
              .click(),
          );
        }
        await workbench.answer("How many seconds", "1");
        await workbench.page.getByText("asmheat target: a process on build-box").waitFor();
        await workbench.rightClick("seed = mix(seed)", "Profile Function");
        await workbench.page.getByPlaceholder("The process to record").fill(String(server.pid));
        await workbench.pick("server 1000000");
        await eventually(async () =>
          assert.match(await workbench.output(), /process \d+[^]*The recording is in/),
        );
        await eventually(async () =>
          assert.match(await workbench.listing.root.getAttribute("data-uri"), /server/),
        );
        assert.deepEqual([isRunning(server.pid), sshd.logins(), sshd.leftovers()], [true, 1, []]);
      } finally {
        server.kill("SIGKILL");
      }
    });

    step("says when there is nothing to fetch", async () => {
      await workbench.runAction("Fetch Recording");
      await workbench.pick("build-box");
      await workbench.notification(/build-box holds no recording/);
    });
  });
});
