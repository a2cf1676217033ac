// A page for the editor, with its links leading to listings and source files.

import { URI } from "vscode-uri";
import type { PageLink, RenderedPage } from "../../api/pages";
import { formatAddress } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import { clean } from "../../report/page/content";
import { renderHtml } from "../../report/page/html";
import type { Link, Page } from "../../report/page/model";
import type { ProfileView } from "./profileView";

/** The page's functions must be those of `shown`'s session. One leads somewhere only if it has code. */
export function renderedPage(page: Page, shown?: ProfileView): RenderedPage {
  const links: PageLink[] = [];
  const numbers = new Map<string, number>();
  const html = renderHtml(page, (link) => {
    const target = targetOf(link, shown);
    return target && getOrCreate(numbers, JSON.stringify(target), () => links.push(target) - 1);
  });
  return { title: clean(page.title), html, links };
}

function targetOf(link: Link, shown: ProfileView | undefined): PageLink | undefined {
  if ("file" in link) {
    const position = shown?.editor.positionOf(shown.session.currentLineIn(link.file, link.line));
    // A line that has been deleted since still leads to its file.
    return position ?? { uri: URI.file(link.file).toString(), line: Math.max(0, link.line - 1) };
  }
  if (!("function" in link)) return link;
  const { function: ref, address, command } = link;
  if (!shown || !(command ? ref.address !== null : ref.hasCode)) return undefined;
  const listing = shown.uriOf(ref);
  if (command) return { command, argument: { uri: listing } };
  return { listing, address: address === undefined ? undefined : formatAddress(address) };
}
