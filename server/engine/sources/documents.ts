// Source files as the user has them now: the editor's text if it has the file open, and otherwise the text on disk.

import type { SourceCursor, SourceFunction } from "../../api/source";
import { lazy } from "../../base/collections";
import { UserError } from "../../base/errors";
import { realPath } from "../../base/inputFile";
import { baseName, splitLines } from "../../base/text";
import { SourceFinder } from "../../read/locate/source/finder";
import { findFunctions, spansLine } from "../../read/locate/source/functions";

interface Editor {
  /** Undefined unless it has the file open. */
  textOf(path: string): string | undefined;
  /** The path by which it knows a file. It may have opened the folder through a symbolic link. */
  pathOf(realPath: string): string;
}

const NO_EDITOR: Editor = { textOf: () => undefined, pathOf: (path) => path };

/** One version of a file. An edit makes a new one. */
export class Document {
  readonly lines = lazy(() => splitLines(this.text));
  readonly functions = lazy(() => findFunctions(this.path, this.text));
  readonly realPath = lazy(() => realPath(this.path));

  constructor(
    readonly path: string,
    readonly text: string,
  ) {}

  /** Its name in the editor, and its real one. The compiler may have known it by either. */
  get names(): string[] {
    return [baseName(this.path), baseName(this.realPath())];
  }

  functionAt(line: number): SourceFunction | undefined {
    return this.functions().find((candidate) => spansLine(candidate, line));
  }

  /** A quick test, which spares the analysis of every hot function when the pointer rests on any other line. */
  mayDeclareField(line: number): boolean {
    const text = this.lines().at(line - 1) ?? "";
    return text.includes(";") && !/^\s*(#|\/\/|using |typedef )/.test(text) && !this.functionAt(line);
  }

  requireFunction({ line, name }: SourceCursor): SourceFunction {
    const named = this.functions().filter((candidate) => name === undefined || candidate.name === name);
    const source =
      named.find((candidate) => spansLine(candidate, line)) ?? (name === undefined ? undefined : named.at(0));
    if (source) return source;
    throw new UserError("Put the cursor inside a function.");
  }
}

export class Documents {
  private readonly latest = new Map<string, Document>();
  /** One that `isFresh` was looked at in this turn of the event loop. */
  private readonly onDisk = new Map<string, { modifiedMs?: number; isFresh: boolean; text: string }>();

  constructor(private readonly editor: Editor = NO_EDITOR) {}

  at(path: string): Document {
    const text = this.editor.textOf(path) ?? this.textOnDisk(path);
    const known = this.latest.get(path);
    if (known?.text === text) return known;
    const document = new Document(path, text);
    this.latest.set(path, document);
    return document;
  }

  atRealPath(path: string): Document {
    return this.at(this.editor.pathOf(path));
  }

  private textOnDisk(path: string): string {
    const known = this.onDisk.get(path);
    if (known?.isFresh) return known.text;
    const file = new SourceFinder([]).open(path);
    const isUnchanged = known !== undefined && known.modifiedMs === file?.modifiedMs;
    const entry = {
      modifiedMs: file?.modifiedMs,
      isFresh: true,
      text: isUnchanged ? known.text : (file?.text() ?? ""),
    };
    this.onDisk.set(path, entry);
    setImmediate(() => (entry.isFresh = false));
    return entry.text;
  }
}
