// Every editor can open a file, so listings are written to a temporary folder. The rest of the server knows them by
// their listing URIs only: those are swapped in as messages arrive, and out as locations leave.

import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Diagnostic, Location, Message } from "vscode-languageserver/node";
import { URI } from "vscode-uri";
import { LISTING_SCHEME } from "../../../api/requests/protocol";
import { getOrCreate, lazy } from "../../../base/collections";
import { explain } from "../../../base/errors";
import { printable } from "../../../base/text";
import { PRIVATE, writeWhole } from "../../../base/wholeFile";
import type { Workspace } from "../workspace";

const READ_ONLY = 0o444;
const UNSAFE_IN_NAME = /[^\w.@+-]+/g;

export class ListingFiles {
  private readonly folder = lazy(makeFolder);
  private readonly files = new Map<string, string>();
  /** By the file's URI. */
  private readonly listings = new Map<string, string>();
  private readonly written = new Map<string, string>();

  constructor(private readonly workspace: Workspace) {}

  inServer(message: Message): Message {
    const document = (message as { params?: { textDocument?: { uri?: unknown } } }).params?.textDocument;
    if (typeof document?.uri === "string") document.uri = this.uriInServer(document.uri);
    return message;
  }

  /** Editors escape a URI in different ways, so this also gives our way for an ordinary file. */
  uriInServer(uri: string): string {
    if (!uri.startsWith("file:")) return uri;
    const canonical = URI.parse(uri).toString();
    return this.listings.get(canonical) ?? canonical;
  }

  /** A listing's file is up to date afterwards. */
  async uriInEditor(uri: string): Promise<string> {
    if (URI.parse(uri).scheme !== LISTING_SCHEME) return uri;
    const file = getOrCreate(this.files, uri, () => this.newFile(uri));
    const text = await this.textOf(uri);
    if (text !== this.written.get(uri)) {
      fs.mkdirSync(path.dirname(file), { recursive: true });
      // Windows renames nothing over a read-only file.
      if (fs.existsSync(file)) fs.chmodSync(file, PRIVATE);
      writeWhole(file, text);
      fs.chmodSync(file, READ_ONLY);
      this.written.set(uri, text);
    }
    return URI.file(file).toString();
  }

  async locationInEditor({ uri, range }: Location): Promise<Location> {
    return { uri: await this.uriInEditor(uri), range };
  }

  async diagnosticInEditor(diagnostic: Diagnostic): Promise<Diagnostic> {
    const links = (diagnostic.relatedInformation ?? []).map(async ({ location, message }) => {
      return { location: await this.locationInEditor(location), message };
    });
    return { ...diagnostic, relatedInformation: await Promise.all(links) };
  }

  async rewriteAll(): Promise<void> {
    for (const uri of this.files.keys()) await this.uriInEditor(uri);
  }

  private async textOf(uri: string): Promise<string> {
    try {
      return (await this.workspace.ownerOf(uri).listing(uri)).document().text();
    } catch (error) {
      return `; ${printable(explain(error))}\n`;
    }
  }

  /** Each has a folder of its own, since functions may share a name. */
  private newFile(uri: string): string {
    const name = path.posix.basename(URI.parse(uri).path).replace(UNSAFE_IN_NAME, "_");
    const file = path.join(this.folder(), String(this.files.size + 1), name);
    this.listings.set(URI.file(file).toString(), uri);
    return file;
  }
}

function makeFolder(): string {
  const folder = fs.realpathSync(fs.mkdtempSync(path.join(os.tmpdir(), "asmheat-listings-")));
  process.on("exit", () => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}
