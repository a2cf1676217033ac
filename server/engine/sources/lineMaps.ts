// Follows lines from the text that was profiled into the text that the user has now.

import type { CurrentLine, Freshness, SourceFunction } from "../../api/source";
import { getOrCreate } from "../../base/collections";
import type { SourceFile } from "../../read/locate/source/finder";
import { findFunctions } from "../../read/locate/source/functions";
import { type LineMap, mapLines } from "../../read/locate/source/lineMap";
import type { Document } from "./documents";

export class LineMaps {
  private readonly maps = new WeakMap<Document, { file: SourceFile; map: LineMap }>();
  /** The compiled text of files that had already changed when they were first read, if it has turned up since. */
  private readonly originals = new Map<SourceFile, string[]>();
  /** The profiled text is compared on each edit, but never changes. */
  private readonly functions = new WeakMap<string[], SourceFunction[]>();

  /** The text by which the profile numbers a file's lines. */
  profiledLines(file: SourceFile): string[] {
    return this.originals.get(file) ?? file.lines();
  }

  hasOriginal(file: SourceFile): boolean {
    return this.originals.has(file);
  }

  /** Call it with a document that is proven to be what was compiled. */
  setOriginal(file: SourceFile, document: Document): void {
    this.originals.set(file, document.lines());
    this.maps.delete(document);
  }

  of(file: SourceFile, document: Document): LineMap {
    const known = this.maps.get(document);
    if (known?.file === file) return known.map;
    const map = mapLines(this.profiledLines(file), document.lines(), (lines) =>
      getOrCreate(this.functions, lines, () => findFunctions(file.path, lines.join("\n"))),
    );
    this.maps.set(document, { file, map });
    return map;
  }

  /** Undefined for a line that has no place any more, or in a file that is known to be another text. */
  currentLine(
    file: SourceFile,
    document: Document,
    compiled: number,
    freshness: Freshness = "compiled",
  ): CurrentLine | undefined {
    const isCertain = freshness === "compiled" || this.hasOriginal(file);
    const current = isCertain || freshness === "newer" ? this.of(file, document)(compiled) : undefined;
    if (!current) return undefined;
    const { line, isEdited } = current;
    const text = document.lines().at(line - 1) ?? "";
    return {
      path: document.path,
      line,
      start: Math.max(0, text.search(/\S/)),
      end: text.trimEnd().length,
      isEdited,
      isCertain,
    };
  }
}
