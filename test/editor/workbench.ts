// What a user can do and see in the editor's page. Nothing here reaches into the extension.

import assert from "node:assert/strict";
import path from "node:path";
import type { Page } from "playwright-core";
import { ROOT } from "../support/files";
import { eventually, sum } from "../support/tools";

/** A row of a listing with one column: its share, and its address. */
export const INSTRUCTION = /^ *(?:~?(<?[\d.]+)%)?[^\w;.]* ([0-9a-f]+) {2}\w/;

const LINE_HEIGHT = 19;
export const START_TIMEOUT_MS = 120_000;

/** Each built-in theme's name, and the class that it gives the workbench. */
const THEMES = {
  dark: ["Dark Modern", "vs-dark"],
  light: ["Light Modern", "vs"],
  contrast: ["Dark High Contrast", "hc-black"],
  lightContrast: ["Light High Contrast", "hc-light"],
};

export class Workbench {
  constructor(readonly page: Page) {}

  get source() {
    return new Pane(this.page, '.editor-instance .monaco-editor:not([data-uri^="asmheat:"])[data-uri]');
  }

  get listing() {
    return new Pane(this.page, '.editor-instance .monaco-editor[data-uri^="asmheat:"]');
  }

  /** The document of the webview in view that holds `text`. A page that is drawn again has a new one. */
  webview(text: string | RegExp) {
    return eventually(async () => {
      for (const outer of await this.page.locator("iframe.webview:visible").all()) {
        const frame = outer.contentFrame().frameLocator("#active-frame");
        if ((await frame.locator("body", { hasText: text }).count()) > 0) return frame;
      }
      assert.fail(`no page in view holds ${text}`);
    });
  }

  tab(title: string | RegExp) {
    return this.page.locator(".tabs-container .tab", { hasText: title }).first();
  }

  statusItem(text: string | RegExp) {
    return this.page.locator(".statusbar-item", { hasText: text }).first();
  }

  async useTheme(theme: keyof typeof THEMES) {
    const [name, className] = THEMES[theme];
    await eventually(async () => {
      await this.runCommand("Preferences: Color Theme");
      await this.page.getByPlaceholder(/^Select Color Theme/).fill(name, { timeout: 5000 });
      await this.pick(name, { timeout: 5000 });
    });
    await this.page.locator(`.monaco-workbench.${className}`).waitFor();
  }

  /** Reloads the window, which starts the extension again. */
  async reload() {
    await Promise.all([
      this.page.waitForEvent("load", { timeout: START_TIMEOUT_MS }),
      this.runCommand("Developer: Reload Window"),
    ]);
    // The activity bar is drawn from a cache. The item for ports comes only once the editor has settled.
    await this.page.locator(".statusbar .codicon-radio-tower").waitFor({ timeout: START_TIMEOUT_MS });
  }

  async ready() {
    await this.page
      .locator('.activitybar [aria-label^="asmheat"]')
      .first()
      .waitFor({ timeout: START_TIMEOUT_MS });
  }

  /** Opens a file of the workspace, whichever view the side bar shows. */
  async openFile(name: string) {
    await eventually(async () => {
      await this.page.keyboard.press("F1");
      await this.page.locator(".quick-input-box input").fill(name, { timeout: 3000 });
      await this.pick(path.basename(name), { timeout: 5000 });
    });
    await this.tab(path.basename(name)).waitFor();
  }

  async press(...keys: string[]) {
    for (const key of keys) await this.page.keyboard.press(key);
  }

  async openFromExplorer(name: string) {
    const row = this.page.locator(".explorer-folders-view").getByText(name, { exact: true });
    if (!(await row.isVisible())) await this.page.keyboard.press("Control+Shift+E");
    await row.dblclick();
  }

  /** A new window takes a recording for a binary file until its extension host is up, so this waits for that. */
  async openRecording(name: string) {
    const refusal = this.page.getByText("it is either binary or uses");
    const outcome = refusal.or(this.page.locator("iframe.webview")).or(this.listing.root).first();
    for (const deadline = Date.now() + START_TIMEOUT_MS; Date.now() < deadline;) {
      await this.openFromExplorer(name);
      await outcome.waitFor({ state: "attached", timeout: START_TIMEOUT_MS });
      if (!(await refusal.isVisible())) return;
      await this.runCommand("View: Close All Editors");
      await refusal.waitFor({ state: "hidden" });
    }
    assert.fail(`${name} never opened as a recording`);
  }

  /** An editor that opens meanwhile takes the focus and closes the palette, which is then opened again. */
  runCommand(title: string) {
    return eventually(() => this.chooseInPalette(title));
  }

  /** Runs a command that the palette leaves to Show Actions. */
  runAction(title: string) {
    return eventually(async () => {
      await this.chooseInPalette("asmheat: Show Actions");
      await this.page.getByPlaceholder("What to do next").fill(title, { timeout: 5000 });
      await this.pick(title, { timeout: 5000 });
    });
  }

  private async chooseInPalette(title: string) {
    await this.page.keyboard.press("F1");
    await this.page.locator(".quick-input-box input").fill(`>${title}`, { timeout: 3000 });
    await this.pick(title, { timeout: 5000 });
  }

  /** Types until the editor with the focus refuses it. Its message would take the next keys, so that is closed. */
  async assertReadOnly() {
    const message = this.page.locator(".monaco-editor-overlaymessage", { hasText: /read-only/i }).first();
    await eventually(async () => {
      await this.page.keyboard.type("z");
      await message.waitFor({ timeout: 1000 });
    });
    // Each press closes one thing, and a notification may come first.
    await eventually(async () => {
      await this.press("Escape");
      await message.waitFor({ state: "hidden", timeout: 1000 });
    });
  }

  /** Right-clicks some text in the source, and chooses an item from the menu. */
  rightClick(text: string, item: string) {
    return this.chooseFromMenu(() => this.source.click(text, { button: "right" }), item);
  }

  /** A view that is drawn again takes the focus and closes the menu, so `open` is called until the item shows. */
  async chooseFromMenu(open: () => Promise<void>, item: string) {
    const entry = this.page.getByRole("menuitem", { name: item });
    await eventually(async () => {
      await this.press("Escape");
      await open();
      // A menu ignores clicks for a moment after it opens.
      await this.page.waitForTimeout(300);
      await entry.hover({ timeout: 2000 });
    });
    await entry.click();
  }

  offered() {
    return this.page.locator(".quick-input-list .monaco-list-row:visible").allInnerTexts();
  }

  async pick(label: string, options = {}) {
    await this.page.locator(".quick-input-list .monaco-list-row", { hasText: label }).first().click(options);
  }

  async answer(prompt: string, text: string) {
    await this.page.locator(".quick-input-message", { hasText: prompt }).waitFor();
    await this.page.locator(".quick-input-box input").fill(text);
    await this.page.keyboard.press("Enter");
  }

  async notification(pattern: RegExp) {
    const message = this.page.locator(".notification-list-item-message", { hasText: pattern }).first();
    await message.waitFor();
    return message;
  }

  /** The notifications in view, but for the true one that a run on a busy machine had to wait for a CPU. */
  async complaints() {
    const all = await this.page.locator(".notification-list-item-message").allInnerTexts();
    return all.filter((message) => !message.includes("waited for a free CPU"));
  }

  /** Clicks a button of a notification. */
  async mend(pattern: RegExp, action: string) {
    await this.page
      .locator(".notification-list-item", { hasText: pattern })
      .getByRole("button", { name: action })
      .first()
      .click();
  }

  async clearNotifications() {
    await this.runCommand("Notifications: Clear All Notifications");
  }

  /** The rows of a view in the side bar. */
  viewRows(title: string) {
    return this.page
      .locator(".pane", { has: this.page.locator(".pane-header", { hasText: title }) })
      .locator(".monaco-list-row");
  }

  async closePanel() {
    if (await this.page.locator(".part.panel").isVisible())
      await this.runCommand("View: Toggle Panel Visibility");
  }

  async output() {
    if (!(await this.page.locator(".panel .view-lines").first().isVisible()))
      await this.runAction("Show Program Output");
    return (await this.page.locator(".panel .view-lines").first().innerText()).replaceAll("\u00a0", " ");
  }

  async recordingPath() {
    const recording = await eventually(async () =>
      /The recording is in\s*(\S[^]*\.data)/.exec(await this.output())[1].replaceAll("\n", ""),
    );
    await this.closePanel();
    return recording;
  }

  hoverText(pane: Pane, text: string, hasText = "samples") {
    return eventually(async () => {
      await pane.hover(text);
      return this.page.locator(".monaco-hover:visible", { hasText }).first().innerText({ timeout: 3000 });
    });
  }

  screenshot(name: string) {
    return this.page.screenshot({
      path: path.join(ROOT, "test-results", `${name.replace(/\W+/g, "-")}.png`),
    });
  }
}

/** One text editor. */
class Pane {
  readonly root;

  constructor(
    private readonly page: Page,
    selector: string,
  ) {
    this.root = page.locator(selector).first();
  }

  /** The rendered lines from the top down, with all that is painted on each. */
  async lines() {
    await this.root.waitFor();
    const lines = await this.root.evaluate((editor) => {
      const view = editor.ownerDocument.defaultView;
      return [...editor.querySelectorAll(".lines-content > .view-lines > .view-line")].map((line) => {
        const { top, bottom } = line.getBoundingClientRect();
        const [icons, overlays, cursors] = [
          ".glyph-margin-widgets > div",
          ".view-overlays .cdr",
          ".cursors-layer .cursor",
        ].map((selector) =>
          [...editor.querySelectorAll(selector)].filter((element) => {
            const box = element.getBoundingClientRect();
            return box.top + box.height / 2 > top && box.top + box.height / 2 < bottom;
          }),
        );
        const cells = [...line.querySelectorAll("span")].map((span) =>
          view.getComputedStyle(span, "::before"),
        );
        const cell = cells.find(({ content }) => content.includes("%"));
        return {
          top,
          text: line.textContent.replaceAll("\u00a0", " "),
          gutter: cell?.content.replace(/["\s]/g, ""),
          gutterColor: cell?.backgroundColor,
          icon: icons
            .map((icon) => /heat-(\d)\.svg/.exec(view.getComputedStyle(icon).backgroundImage)?.[1])
            .find(Boolean),
          hasBreakpoint: icons.some((icon) => icon.classList.contains("codicon-debug-breakpoint")),
          isLinked: overlays.some((overlay) => view.getComputedStyle(overlay).borderLeftWidth === "3px"),
          hasSquiggle: overlays.some((overlay) => overlay.className.includes("squiggly")),
          hasCursor: cursors.length > 0,
          tokenStyles: new Set(
            [...line.querySelectorAll("span > span")].map((span) => view.getComputedStyle(span).color),
          ).size,
        };
      });
    });
    return lines.sort((a, b) => a.top - b.top);
  }

  /** The lines that the user can read with no scrolling: the editor also renders a few beyond its edges. */
  async textInView() {
    const [box, sticky] = [
      await this.root.boundingBox(),
      await this.root.locator(".sticky-widget").boundingBox(),
    ];
    const [from, to] = [box.y + (sticky?.height ?? 0), box.y + box.height - LINE_HEIGHT];
    const lines = (await this.lines()).filter(({ top }) => from <= top && top <= to);
    return lines.map(({ text }) => text).join("\n");
  }

  line(text: string | RegExp, timeoutMs = 10_000) {
    const holdsText = (line) => (typeof text === "string" ? line.text.includes(text) : text.test(line.text));
    return eventually(async () => {
      const lines = await this.lines();
      return (
        lines.find(holdsText) ??
        assert.fail(`no line holds ${text}:\n${lines.map((line) => line.text).join("\n")}`)
      );
    }, timeoutMs);
  }

  async cursorLine() {
    return (
      (await this.lines()).find(({ hasCursor }) => hasCursor) ?? assert.fail("the cursor is out of view")
    );
  }

  /** Each instruction in view has its share of `weights`, which are by address, and a bar if that is not zero. */
  assertPainted(weights: Record<string, number>) {
    const total = sum(Object.values(weights));
    return eventually(async () => {
      const rows = (await this.lines()).filter(({ text }) => INSTRUCTION.test(text));
      for (const { text, icon } of rows) {
        const [, percent = "0", address] = INSTRUCTION.exec(text);
        const weight = weights[`0x${address}`] ?? 0;
        assert.ok(Math.abs(Number(percent.replace("<0.01", "0")) - (100 * weight) / total) < 0.0051, text);
        assert.equal(icon !== undefined, weight > 0, text);
      }
      assert.ok(
        rows.length > 10 && rows.some(({ icon }) => icon === "5"),
        "the hottest instruction is out of view",
      );
    });
  }

  async name() {
    return path.basename(decodeURIComponent(await this.root.getAttribute("data-uri")).split("?")[0]);
  }

  async click(text: string | RegExp, options = {}) {
    await this.page.mouse.click(...(await this.pointOn(text)), options);
  }

  async hover(text: string | RegExp) {
    const [x, y] = await this.pointOn(text);
    await this.page.mouse.move(x - 5, y);
    await this.page.mouse.move(x, y);
  }

  async clickMargin(text: string) {
    const [, y] = await this.pointOn(text);
    const margin = await this.root.locator(".glyph-margin").boundingBox();
    await this.page.mouse.move(margin.x + 5, y);
    await this.page.mouse.click(margin.x + 8, y);
  }

  codeLenses() {
    return this.root.locator(".codelens-decoration").allInnerTexts();
  }

  /** How many pixels of the overview ruler are in a warm colour. */
  warmRulerPixels() {
    return this.root.locator(".decorationsOverviewRuler").evaluate((canvas) => {
      const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
      return data.filter((red, index) => index % 4 === 0 && data[index + 3] > 0 && red > data[index + 2] + 50)
        .length;
    });
  }

  private async pointOn(text: string | RegExp): Promise<[number, number]> {
    const { top } = await this.line(text);
    const { x } = await this.root.locator(".lines-content > .view-lines").boundingBox();
    return [x + 170, top + 8];
  }
}
