// Source files as the editor has them. The engine knows a file by its path, and the editor by a URI, which may lead
// through a symbolic link. Lines count from 1 in the engine, and from 0 in the protocol.

import path from "node:path";
import { Location, Range, type TextDocuments } from "vscode-languageserver";
import type { TextDocument } from "vscode-languageserver-textdocument";
import { URI } from "vscode-uri";
import type { SourcePosition } from "../../api/requests/protocol";
import type { CurrentLine, SourceCursor } from "../../api/source";
import { memoized } from "../../base/collections";
import { realPath } from "../../base/inputFile";
import { Documents } from "../../engine/session";

export class EditorFiles {
  readonly documents = new Documents({
    textOf: (file) => this.open.get(this.uriOf(file))?.getText(),
    pathOf: (real) => {
      const folder = this.folders.find((each) => real.startsWith(each.real + path.sep));
      return folder ? folder.opened + real.slice(folder.real.length) : real;
    },
  });
  private folders: { opened: string; real: string }[] = [];
  /** A long listing asks for the same few files thousands of times. */
  private readonly uriOf = memoized((file) => URI.file(file).toString());

  constructor(private readonly open: TextDocuments<TextDocument>) {}

  setFolders(folders: { uri: string }[]): void {
    this.folders = folders.map(({ uri }) => ({ opened: pathOf(uri), real: realPath(pathOf(uri)) }));
  }

  get workspaceFolders(): string[] {
    return this.folders.map(({ opened }) => opened);
  }

  /** The text of a source file or a listing. For a listing that the editor does not have open, it is empty. */
  textOf(uri: string): string {
    return isFile(uri) ? this.documents.at(pathOf(uri)).text : (this.open.get(uri)?.getText() ?? "");
  }

  positionOf(current: CurrentLine | undefined): SourcePosition | undefined {
    return current && { uri: this.uriOf(current.path), line: current.line - 1 };
  }

  /** The line's text, without its indent. Undefined unless it surely still says what was compiled. */
  locationOf(current: CurrentLine | undefined): Location | undefined {
    if (!current?.isCertain || current.isEdited) return undefined;
    const { path: file, line, start, end } = current;
    return Location.create(this.uriOf(file), Range.create(line - 1, start, line - 1, end));
  }
}

export function isFile(uri: string): boolean {
  return URI.parse(uri).scheme === "file";
}

export function pathOf(uri: string): string {
  return URI.parse(uri).fsPath;
}

export function cursorAt({ uri, line, name }: SourcePosition & { name?: string }): SourceCursor {
  return { path: pathOf(uri), line: line + 1, name };
}
