// Pages in editor tabs: the overview, counters, comparisons and the like. A click opens its code beside the page.
// A page loads only our own style sheet and script, and can ask only for one of the links that came with it.

import * as vscode from "vscode";
import { escapeHtml, type PageLink, type RenderedPage } from "../server/api/pages";
import type { Listings } from "./listings";
import { announce, messageOf, showFailure } from "./messages";
import { columnAside, moveCursor, PAGE_VIEW_TYPE, visibleEditorOf, visibleListings } from "./panes";
import type { Session } from "./session";

const MAX_TAB_TITLE_LENGTH = 48;

interface Tab {
  panel: vscode.WebviewPanel;
  page?: RenderedPage;
  refresh?: () => Promise<RenderedPage>;
  /** The profile has changed since the page was made. */
  isStale: boolean;
  /** Counts requests for content, so that a slow answer cannot replace a later one. */
  turn: number;
}

export class Pages implements vscode.Disposable {
  private readonly tabs = new Map<string, Tab>();
  private readonly following: vscode.Disposable;

  constructor(
    private readonly context: vscode.ExtensionContext,
    session: Session,
    private readonly listings: Listings,
  ) {
    this.following = session.onDidChange(() => [...this.tabs.keys()].forEach((id) => this.update(id)));
  }

  /** Shows a page in the tab with this id. With `refresh`, it follows the open profile. */
  show(id: string, page: RenderedPage, refresh?: () => Promise<RenderedPage>): void {
    const tab = this.tabs.get(id) ?? this.open(id, vscode.ViewColumn.One, false);
    this.replace(tab, page, refresh);
    tab.panel.reveal();
  }

  /** The same for the result of a run, which comes while the user may be typing: the keyboard stays where it is. */
  showAside(id: string, page: RenderedPage, refresh?: () => Promise<RenderedPage>): void {
    const known = this.tabs.get(id);
    const column = columnAside(known?.panel.viewColumn ?? vscode.ViewColumn.Active);
    this.replace(known ?? this.open(id, column, true), page, refresh);
    if (known && !known.panel.visible) known.panel.reveal(column, true);
  }

  /** Makes a tab's page again, if it is open and has a `refresh`. A hidden one waits until it is seen. */
  update(id: string): void {
    const tab = this.tabs.get(id);
    if (!tab) return;
    tab.isStale = true;
    void this.catchUp(tab);
  }

  close(id: string): void {
    this.tabs.get(id)?.panel.dispose();
  }

  dispose(): void {
    this.following.dispose();
    for (const { panel } of [...this.tabs.values()]) panel.dispose();
  }

  private replace(tab: Tab, page: RenderedPage, refresh: Tab["refresh"]): void {
    Object.assign(tab, { refresh, isStale: false, turn: tab.turn + 1 });
    this.fill(tab, page);
  }

  private open(id: string, viewColumn: vscode.ViewColumn, preserveFocus: boolean): Tab {
    const place = { viewColumn, preserveFocus };
    const panel = vscode.window.createWebviewPanel(PAGE_VIEW_TYPE, "", place, {
      enableScripts: true,
      enableForms: false,
      enableFindWidget: true,
      retainContextWhenHidden: true,
      localResourceRoots: [this.asset("dist")],
    });
    const tab: Tab = { panel, isStale: false, turn: 0 };
    // A timeline sends the two ends of a stretch with its link.
    panel.webview.onDidReceiveMessage((message: unknown) => {
      const [number, from, to] = [message].flat().filter((each) => typeof each === "number");
      const link = tab.page?.links[number];
      if (link) this.follow(to > from ? { ...link, argument: { from, to } } : link, panel).catch(showFailure);
    });
    panel.onDidChangeViewState(() => this.catchUp(tab));
    panel.onDidDispose(() => {
      tab.turn++;
      this.tabs.delete(id);
    });
    this.tabs.set(id, tab);
    return tab;
  }

  private async catchUp(tab: Tab): Promise<void> {
    if (!tab.isStale || !tab.refresh || !tab.panel.visible) return;
    tab.isStale = false;
    const turn = ++tab.turn;
    const page = await tab.refresh().catch((error) => ({
      title: tab.page?.title ?? "",
      html: `<p class="note">${escapeHtml(messageOf(error))}</p>`,
      links: [],
    }));
    if (turn === tab.turn) this.fill(tab, page);
  }

  private fill(tab: Tab, page: RenderedPage): void {
    const { webview } = tab.panel;
    const url = (file: string): string => escapeHtml(webview.asWebviewUri(this.asset(file)).toString());
    const sources = escapeHtml(webview.cspSource);
    tab.page = page;
    tab.panel.title =
      page.title.length > MAX_TAB_TITLE_LENGTH ? `${page.title.slice(0, MAX_TAB_TITLE_LENGTH)}…` : page.title;
    webview.html = `<!DOCTYPE html>
<html lang="en"><head><meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${sources}; script-src ${sources}">
<title>${escapeHtml(page.title)}</title>
<link rel="stylesheet" href="${url("dist/styles/page.css")}">
</head><body><main>${page.html}</main><script src="${url("dist/page.js")}"></script></body></html>`;
  }

  private async follow(link: PageLink, { viewColumn }: vscode.WebviewPanel): Promise<void> {
    const beside = viewColumn === vscode.ViewColumn.One ? vscode.ViewColumn.Two : vscode.ViewColumn.One;
    const open = (uri: string): Thenable<vscode.TextEditor> =>
      vscode.window.showTextDocument(vscode.Uri.parse(uri), {
        viewColumn: visibleEditorOf(uri)?.viewColumn ?? beside,
        preview: true,
      });
    if ("command" in link) {
      if (link.command.startsWith("asmheat."))
        await vscode.commands.executeCommand(link.command, link.argument);
    } else if ("uri" in link) {
      moveCursor(await open(link.uri), link.line);
    } else {
      await this.listings.get(vscode.Uri.parse(link.listing), true);
      // A listing goes where one already is.
      if (visibleListings().length === 0) await open(link.listing);
      announce((await this.listings.show(link.listing, { address: link.address })).problems);
    }
  }

  private asset(path: string): vscode.Uri {
    return vscode.Uri.joinPath(this.context.extensionUri, path);
  }
}
