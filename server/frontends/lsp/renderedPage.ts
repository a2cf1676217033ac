// A page for the editor, with its links leading to listings and source files.

import { URI } from "vscode-uri";
import type { PageLink, RenderedPage } from "../../api/pages";
import { formatAddress } from "../../base/address";
import { getOrCreate } from "../../base/collections";
import { clean } from "../../report/page/content";
import { renderHtml } from "../../report/page/html";
import type { Link, Page } from "../../report/page/model";
import { listingUri } from "./listingUri";
import type { ProfileView } from "./profileView";

/** A function leads somewhere only if it has code and belongs to `view`'s profile. */
export function renderedPage(page: Page, view?: ProfileView): RenderedPage {
  const links: PageLink[] = [];
  const numbers = new Map<string, number>();
  const html = renderHtml(page, (link) => {
    const target = targetOf(link, view);
    return target && getOrCreate(numbers, JSON.stringify(target), () => links.push(target) - 1);
  });
  return { title: clean(page.title), html, links };
}

function targetOf(link: Link, view: ProfileView | undefined): PageLink | undefined {
  if ("file" in link) {
    const file = view?.profile.sources.open(link.file);
    // A line that has been deleted since still leads to its file.
    const position = file && view?.editor.positionIn(file, link.line);
    return position ?? { uri: URI.file(link.file).toString(), line: Math.max(0, link.line - 1) };
  }
  if (!("subject" in link)) return link;
  const { subject, address, command } = link;
  if (!(command ? subject.routine : subject.code) || !view?.profile.modules.includes(subject.module))
    return undefined;
  const listing = listingUri(view.profile, subject);
  if (command) return { command, argument: { uri: listing } };
  return {
    listing,
    address: address === undefined ? undefined : formatAddress(address),
  };
}
