// A real VS Code (code-server) with the packaged extension installed, driven through Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import path from "node:path";
import { chromium } from "playwright-core";
import { scratch } from "../support/files";
import { packagedExtension } from "../support/package";
import { attempt, eventually, findTool, run } from "../support/tools";
import { START_TIMEOUT_MS, Workbench } from "./workbench";

export const EDITOR_TOOLS = ["code-server", "chromium"];

/** No name but localhost resolves. Blocking requests in Playwright would turn off the browser's cache. */
const BROWSER_FLAGS = [
  "--disable-gpu",
  "--no-proxy-server",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE localhost",
];

const USER_SETTINGS = {
  "workbench.startupEditor": "none",
  "workbench.colorTheme": "Dark Modern",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.tips.enabled": false,
  // With no GPU, every frame of an animation takes the CPU from the test.
  "workbench.reduceMotion": "on",
  "editor.cursorBlinking": "solid",
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.fontSize": 13,
  // This draws a terminal as text, which a test can read.
  "terminal.integrated.gpuAcceleration": "off",
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  // No debugger for C is installed, which would otherwise be what allows its breakpoints.
  "debug.allowBreakpointsEverywhere": true,
};

let extensions: string | undefined;

/** Installs the package, once. */
function installedExtensions(codeServer: string, env) {
  if (extensions) return extensions;
  const folder = scratch({}, "extensions");
  const vsix = packagedExtension();
  run(codeServer, ["--user-data-dir", scratch(), "--extensions-dir", folder, "--install-extension", vsix], {
    env,
  });
  return (extensions = folder);
}

export async function startEditor({ asksForTrust = false, settings = {} } = {}) {
  const codeServer = findTool("code-server");
  // This is a remote window, where a setting that names a path counts only among the machine's own.
  const files = {
    "data/User/settings.json": JSON.stringify({ ...USER_SETTINGS, ...settings }),
    "data/Machine/settings.json": JSON.stringify(settings),
  };
  const home = scratch(files, "editor");
  const env = {
    ...process.env,
    // It needs the Node.js that was installed with it.
    PATH: `${path.dirname(codeServer)}:${process.env.PATH}`,
    XDG_CONFIG_HOME: home,
    XDG_DATA_HOME: home,
    EXTENSIONS_GALLERY: "{}",
  };
  const args = [
    ...["--user-data-dir", path.join(home, "data"), "--extensions-dir", installedExtensions(codeServer, env)],
    ...["--auth", "none", "--bind-addr", "127.0.0.1:0", "--disable-telemetry", "--disable-update-check"],
    ...(asksForTrust ? [] : ["--disable-workspace-trust"]),
  ];
  const server = spawn(codeServer, args, { env, detached: true, stdio: ["ignore", "pipe", "ignore"] });
  const endServer = () => process.kill(-server.pid, "SIGKILL");
  process.once("exit", endServer);
  let log = "";
  server.stdout.on("data", (text) => (log += text));
  const port = await eventually(
    () => /listening on http:\/\/127\.0\.0\.1:(\d+)/.exec(log)?.[1] ?? assert.fail(log),
  );
  const browser = await chromium.launch({ executablePath: findTool("chromium"), args: BROWSER_FLAGS });

  return {
    /** Its data folder, where the runs are kept. */
    home,
    /** A window on a folder, or on none. The editor takes its default keys from the system that `userAgent` names. */
    async open(folder?: string, userAgent?: string) {
      const context = await browser.newContext({ viewport: { width: 1600, height: 900 }, userAgent });
      const page = await context.newPage();
      page.setDefaultTimeout(Number(process.env.EDITOR_TIMEOUT_MS ?? 45_000));
      await page.goto(
        `http://localhost:${port}/?${folder ? `folder=${encodeURIComponent(folder)}` : "ew=true"}`,
        { waitUntil: "commit" },
      );
      if (folder)
        await page
          .locator(".explorer-folders-view .monaco-list-row")
          .first()
          .waitFor({ timeout: START_TIMEOUT_MS });
      const workbench = new Workbench(page);
      await workbench.ready();
      return workbench;
    },
    /** The language servers in this editor's own process group. */
    serverPids() {
      const { stdout } = attempt("pgrep", ["--pgroup", String(server.pid), "--full", "dist/cli.js lsp"]);
      return stdout.split("\n").filter(Boolean).map(Number);
    },
    async stop() {
      await browser.close();
      process.off("exit", endServer);
      endServer();
      await once(server, "exit");
    },
  };
}

/**
 * Call it in each suite that drives the editor. A script acts faster than a person, and the editor now and then
 * drops its input, so a failed test gets a second try. The reporter names it, and a screenshot is kept.
 */
export function watchEditor(currentWorkbench: () => Workbench | undefined) {
  beforeEach(function () {
    this.currentTest.retries(1);
  });
  afterEach(async function () {
    if (this.currentTest.state !== "passed") await currentWorkbench()?.screenshot(this.currentTest.title);
  });
}
