// Cuts replies into pages that an agent's client will take whole, and keeps the later ones for the tool `more`.

import { UserError } from "../../base/errors";
import { truncate } from "../../base/text";
import type { Reply } from "./tool";

/** Under 24 kB with the protocol's own wrapping. */
const PAGE_BYTES = 22_000;
/** Above any sentence of ours. Even in the longest escapes, a page has room for two such strings. */
const MAX_TEXT_LENGTH = 1400;
const REPLIES_KEPT = 16;

type Page = Record<string, unknown>;

export class Pages {
  private readonly kept = new Map<number, Page[]>();
  private replies = 0;

  /** The first page's text. */
  open(reply: Reply): string {
    const pages = pagesOf(reply);
    if (pages.length === 1) return textOf(pages[0]);
    this.kept.set(++this.replies, pages);
    this.kept.delete(this.replies - REPLIES_KEPT);
    return this.at(`${this.replies}:1`);
  }

  at(cursor: string): string {
    const [reply, number] = cursor.split(":").map(Number);
    const pages = this.kept.get(reply) ?? [];
    const page = pages[number - 1] as Page | undefined;
    if (!page) throw new UserError("That cursor is unknown, or too old. Call the tool that gave it again.");
    const more = number < pages.length ? `${reply}:${number + 1}` : undefined;
    return textOf({ ...page, page: `${number} of ${pages.length}`, more });
  }
}

export function textOf(page: unknown): string {
  return JSON.stringify(page, (_, value: unknown) => {
    if (typeof value === "string") return truncate(value, MAX_TEXT_LENGTH).toWellFormed();
    return typeof value === "number" && !Number.isInteger(value) ? Number(value.toPrecision(4)) : value;
  });
}

/** The protocol sends a page as a string, and so escapes it once more. */
function bytesOf(value: unknown): number {
  return Buffer.byteLength(JSON.stringify(textOf(value)));
}

/** Fields keep their order, and a list goes on where the page before left it. */
function pagesOf(reply: Reply): Page[] {
  const pages: Page[] = [{}];
  let room = PAGE_BYTES;
  const pageFor = (field: string, value: unknown): Page => {
    const bytes = bytesOf(value);
    if (bytes + field.length > room) {
      pages.push({});
      room = PAGE_BYTES;
    }
    const page = pages[pages.length - 1];
    room -= bytes + (field in page ? 0 : bytesOf(field));
    return page;
  };
  for (const [field, value] of Object.entries(reply)) {
    if (Array.isArray(value))
      for (const item of value.map(fitted)) ((pageFor(field, item)[field] ??= []) as unknown[]).push(item);
    else if (value !== undefined) pageFor(field, fitted(value))[field] = fitted(value);
  }
  return pages;
}

/** What would not fit on any page is given as the start of its text. */
function fitted(value: unknown): unknown {
  return bytesOf(value) < PAGE_BYTES - 100 ? value : textOf(value);
}
