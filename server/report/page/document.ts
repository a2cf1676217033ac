// A page as one HTML file that needs nothing else.

import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { escapeHtml } from "../../api/pages";
import { clean } from "./content";
import { renderHtml } from "./html";
import type { Page } from "./model";

interface PageAssets {
  style: string;
  script: string;
}

/** From beside the bundle. */
export function readPageAssets(): PageAssets {
  // A browser hashes the text after it has turned CRLF into LF.
  const read = (file: string): string =>
    fs.readFileSync(path.join(__dirname, file), "utf8").replaceAll("\r\n", "\n");
  return { style: read("styles/page.css"), script: read("page.js") };
}

/** Its policy allows this style and script by their hashes, and nothing else. Only a flame graph needs the script. */
export function renderDocument(page: Page, { style, script }: PageAssets): string {
  const hasFlame = page.sections.some(({ blocks }) => blocks.some(({ kind }) => kind === "flame"));
  const hashOf = (text: string): string => `'sha256-${createHash("sha256").update(text).digest("base64")}'`;
  const policy = `default-src 'none'; base-uri 'none'; form-action 'none'; style-src ${hashOf(style)}`;
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy}${hasFlame ? `; script-src ${hashOf(script)}` : ""}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>${escapeHtml(clean(page.title))}</title>
<style>${style}</style>
</head>
<body>
<main>${renderHtml(page)}</main>${hasFlame ? `\n<script>${script}</script>` : ""}
</body>
</html>
`;
}
