// Source files as the editor has them. The engine knows a file by its real path and the text that was
// profiled; the editor may have opened it through a symbolic link, and the user may have edited it since.

import path from "node:path";
import { Location, Range, type TextDocuments } from "vscode-languageserver/node";
import { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import type { SourcePosition } from "../../api/requests/protocol";
import { getOrCreate } from "../../base/collections";
import { realPath } from "../../base/inputFile";
import { baseName, splitLines } from "../../base/text";
import { type SourceFile, SourceFinder } from "../../read/locate/source/finder";
import { findFunctions, type SourceFunction } from "../../read/locate/source/functions";
import { type LineMap, mapLines } from "../../read/locate/source/lineMap";

export class EditorFiles {
  private folders: { opened: string; real: string }[] = [];
  private readonly uris = new Map<string, string>();
  private readonly lineMaps = new WeakMap<
    TextDocument,
    { file: SourceFile; version: number; map: LineMap }
  >();
  /** Files that the editor does not have open. One that `isFresh` was looked at in this turn of the event loop. */
  private readonly onDisk = new Map<
    string,
    { modifiedMs?: number; isFresh: boolean; document: TextDocument }
  >();
  /** The compiled text of files that had already changed when they were first read, if it has turned up since. */
  private readonly originals = new WeakMap<SourceFile, string[]>();
  /** The profiled text is compared on each edit, but never changes. */
  private readonly functions = new WeakMap<string[], SourceFunction[]>();

  constructor(private readonly documents: TextDocuments<TextDocument>) {}

  setFolders(folders: { uri: string }[]): void {
    this.folders = folders.map(({ uri }) => ({ opened: URI.parse(uri).fsPath, real: realPathOf(uri) }));
  }

  get workspaceFolders(): string[] {
    return this.folders.map(({ opened }) => opened);
  }

  /** The editor's text if it has the file open, or else the text on disk. */
  document(uri: string): TextDocument {
    return this.documents.get(uri) ?? this.documentOnDisk(uri);
  }

  /** The text by which a profile numbers a file's lines. */
  profiledLines(file: SourceFile): string[] {
    return this.originals.get(file) ?? file.lines();
  }

  hasOriginal(file: SourceFile): boolean {
    return this.originals.has(file);
  }

  /** Call it with a document that is proven to be what was compiled. */
  setOriginal(file: SourceFile, document: TextDocument): void {
    this.originals.set(file, splitLines(document.getText()));
    this.lineMaps.delete(document);
  }

  lineMap(file: SourceFile, document: TextDocument): LineMap {
    const cached = this.lineMaps.get(document);
    if (cached?.file === file && cached.version === document.version) return cached.map;
    const map = mapLines(this.profiledLines(file), splitLines(document.getText()), (lines) =>
      this.functionsIn(file, lines),
    );
    this.lineMaps.set(document, { file, version: document.version, map });
    return map;
  }

  /** Where a profiled line, counted from 1, is in the editor now. */
  positionIn(file: SourceFile, line: number): SourcePosition | undefined {
    const { uri, document } = this.find(file);
    const current = this.lineMap(file, document)(line)?.line;
    return current === undefined ? undefined : { uri, line: current - 1 };
  }

  /** The same line's text, without its indent. Undefined if it was edited, since it no longer says what was compiled. */
  textIn(file: SourceFile, line: number): Location | undefined {
    const { uri, document } = this.find(file);
    const current = this.lineMap(file, document)(line);
    if (!current || current.isEdited) return undefined;
    const row = current.line - 1;
    const text = document.getText(Range.create(row, 0, row + 1, 0));
    return Location.create(
      uri,
      Range.create(row, Math.max(0, text.search(/\S/)), row, text.trimEnd().length),
    );
  }

  private functionsIn(file: SourceFile, lines: string[]): SourceFunction[] {
    return getOrCreate(this.functions, lines, () => findFunctions(file.path, lines.join("\n")));
  }

  private find(file: SourceFile): { uri: string; document: TextDocument } {
    const uri = getOrCreate(this.uris, file.path, () => this.uriOf(file.path));
    return { uri, document: this.document(uri) };
  }

  private documentOnDisk(uri: string): TextDocument {
    const known = this.onDisk.get(uri);
    if (known?.isFresh) return known.document;
    const file = new SourceFinder([]).open(URI.parse(uri).fsPath);
    const isUnchanged = known !== undefined && known.modifiedMs === file?.modifiedMs;
    const document = isUnchanged ? known.document : TextDocument.create(uri, "", 0, file?.text() ?? "");
    const entry = { modifiedMs: file?.modifiedMs, isFresh: true, document };
    this.onDisk.set(uri, entry);
    setImmediate(() => (entry.isFresh = false));
    return document;
  }

  private uriOf(file: string): string {
    const folder = this.folders.find(({ real }) => file.startsWith(real + path.sep));
    return URI.file(folder ? folder.opened + file.slice(folder.real.length) : file).toString();
  }
}

export function realPathOf(uri: string): string {
  return realPath(URI.parse(uri).fsPath);
}

/** A document's name in the editor, and its real one. The compiler may have known it by either. */
export function namesOf(uri: string): string[] {
  return [baseName(URI.parse(uri).path), baseName(realPathOf(uri))];
}
