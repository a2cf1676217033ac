// A real VS Code (code-server) with the packaged extension installed, driven through Chromium.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { type Browser, type BrowserContext, chromium } from "playwright-core";
import { withDotNet } from "../runtime/managed";
import { scratch } from "../support/files";
import { packagedExtension } from "../support/package";
import { attempt, eventually, findTool, isRunning, run } from "../support/tools";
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
  // The mouse rests where it last clicked, and a tooltip there would cover the next thing to click.
  "workbench.hover.delay": 600_000,
  "chat.disableAIFeatures": true,
  "editor.minimap.enabled": false,
  "editor.fontFamily": "DejaVu Sans Mono",
  "editor.fontSize": 13,
  // This draws a terminal as text, which a test can read.
  "terminal.integrated.gpuAcceleration": "off",
  "files.autoSave": "off",
  "git.enabled": false,
  "security.workspace.trust.enabled": false,
  "security.workspace.trust.startupPrompt": "never",
  // No debugger for C is installed, which would otherwise be what allows its breakpoints.
  "debug.allowBreakpointsEverywhere": true,
};

const VIEWPORT = { width: 1600, height: 900 };

export interface WindowOptions {
  settings?: Record<string, unknown>;
  /** The editor takes its default keys from the system that this names. */
  userAgent?: string;
}

/** It shows one window at a time, and each starts with nothing that an earlier one left. */
export class Editor {
  private constructor(
    /** Its data folder, where the runs are kept. */
    readonly home: string,
    private readonly server: { group: number; origin: string; end: () => void },
    private readonly browser: Browser,
    /** Windows share it for its cache, so that the editor's scripts are loaded and compiled once. */
    private readonly context: BrowserContext,
  ) {}

  static async start() {
    const home = scratch({}, "editor");
    const server = await startServer(home);
    const browser = await chromium.launch({ executablePath: findTool("chromium"), args: BROWSER_FLAGS });
    return new Editor(home, server, browser, await browser.newContext({ viewport: VIEWPORT }));
  }

  /** A window on a folder, or on none. */
  async open(folder?: string, { settings = {}, userAgent }: WindowOptions = {}) {
    this.resetData(settings);
    const page = await (userAgent
      ? this.browser.newPage({ viewport: VIEWPORT, userAgent })
      : this.context.newPage());
    page.setDefaultTimeout(Number(process.env.EDITOR_TIMEOUT_MS ?? 45_000));
    const { origin } = this.server;
    const browserTools = await page.context().newCDPSession(page);
    await browserTools.send("Storage.clearDataForOrigin", {
      origin,
      storageTypes: "indexeddb,local_storage",
    });
    const query = folder ? `folder=${encodeURIComponent(folder)}` : "ew=true";
    await page.goto(`${origin}/?${query}`, { waitUntil: "commit" });
    const firstFile = page.locator(".explorer-folders-view .monaco-list-row").first();
    if (folder) await firstFile.waitFor({ timeout: START_TIMEOUT_MS });
    const workbench = new Workbench(page);
    await workbench.ready();
    return workbench;
  }

  /** The server would keep the window's processes for hours, in case it came back. */
  async closeWindows() {
    for (const context of this.browser.contexts()) for (const page of context.pages()) await page.close();
    const pids = this.pidsOf("--type=(extensionHost|fileWatcher)|dist/cli.js lsp");
    // A scenario that failed may have left one suspended.
    for (const signal of ["-TERM", "-CONT"]) attempt("kill", [signal, ...pids.map(String)]);
    await eventually(() => assert.deepEqual(pids.filter(isRunning), []));
  }

  /** The language servers that are running. */
  serverPids() {
    return this.pidsOf("dist/cli.js lsp");
  }

  async stop() {
    await this.browser.close();
    this.server.end();
  }

  /** Only this editor's own process group is searched. */
  private pidsOf(pattern: string) {
    const { stdout } = attempt("pgrep", ["--pgroup", String(this.server.group), "--full", "--", pattern]);
    return stdout.split("\n").filter(Boolean).map(Number);
  }

  /** This is a remote window, where a setting that names a path counts only among the machine's own. */
  private resetData(settings: WindowOptions["settings"]) {
    fs.rmSync(path.join(this.home, "asmheat"), { recursive: true, force: true });
    const scopes = { User: { ...USER_SETTINGS, ...settings }, Machine: settings };
    for (const [scope, values] of Object.entries(scopes)) {
      const folder = path.join(this.home, "data", scope);
      fs.rmSync(folder, { recursive: true, force: true });
      fs.mkdirSync(folder, { recursive: true });
      fs.writeFileSync(path.join(folder, "settings.json"), JSON.stringify(values));
    }
  }
}

/** Installs the package, and starts code-server in a process group of its own. */
async function startServer(home: string) {
  // Its script finds its files from its own path.
  const codeServer = fs.realpathSync(findTool("code-server"));
  const inherited = findTool("dotnet") ? withDotNet() : process.env;
  const env = {
    ...inherited,
    // It needs the Node.js that was installed with it.
    PATH: `${path.dirname(codeServer)}:${inherited.PATH}`,
    // Otherwise it would take the PATH of a login shell.
    VSCODE_CLI: "1",
    // Build tasks run in this, and a service account has no shell of its own.
    SHELL: "/bin/bash",
    XDG_CONFIG_HOME: home,
    XDG_DATA_HOME: home,
    EXTENSIONS_GALLERY: "{}",
  };
  const folders = ["--user-data-dir", path.join(home, "data"), "--extensions-dir", scratch({}, "extensions")];
  run(codeServer, [...folders, "--install-extension", packagedExtension()], { env });
  const flags = [
    "--auth",
    "none",
    "--bind-addr",
    "127.0.0.1:0",
    "--disable-telemetry",
    "--disable-update-check",
  ];
  const server = spawn(codeServer, [...folders, ...flags], {
    env,
    detached: true,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const end = () => {
    process.off("exit", end);
    process.kill(-server.pid, "SIGKILL");
  };
  process.once("exit", end);
  let log = "";
  server.stdout.on("data", (text) => (log += text));
  const port = await eventually(
    () => /listening on http:\/\/127\.0\.0\.1:(\d+)/.exec(log)?.[1] ?? assert.fail(log),
  );
  return { group: server.pid, origin: `http://localhost:${port}`, end };
}
