// HTML built so that text cannot become markup: whatever is not already `Markup` is escaped.

import { escapeHtml } from "../../api/pages";

export class Markup {
  constructor(readonly source: string) {}
}

export type Content = Markup | string | number | false | undefined | Content[];
type Attributes = Record<string, string | number | undefined>;

export function element(tag: string, attributes: Attributes, ...content: Content[]): Markup {
  const written = Object.entries(attributes).map(([name, value]) =>
    value === undefined ? "" : ` ${name}="${escapeHtml(String(value))}"`,
  );
  return new Markup(`<${tag}${written.join("")}>${sourceOf(content)}</${tag}>`);
}

export function sourceOf(content: Content): string {
  if (Array.isArray(content)) return content.map(sourceOf).join("");
  if (content instanceof Markup) return content.source;
  return content === false || content === undefined ? "" : escapeHtml(String(content));
}

export function percent(fraction: number): string {
  return `${Number((fraction * 100).toFixed(2))}%`;
}
