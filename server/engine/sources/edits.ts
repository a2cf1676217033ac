// How a document differs from the text that was compiled: where its lines went, and whether that can be known at all.

import type { SourceFunction, SourceState } from "../../api/source";
import { getOrCreate, lazy } from "../../base/collections";
import type { Hit } from "../../profile/sourceCost";
import type { CodeImage } from "../../read/binary/image";
import { hasChecksum } from "../../read/locate/source/checksum";
import type { SourceFile } from "../../read/locate/source/finder";
import { freshnessOf } from "../../read/locate/source/freshness";
import { isSameText, type LineMap } from "../../read/locate/source/lineMap";
import type { Document } from "./documents";
import type { LineMaps } from "./lineMaps";

/** Lines count from 1. */
export class SourceEdits {
  /** Set if the compiled text is not known. */
  readonly doubt?: SourceState["doubt"];
  /** The file is known to be another text, so its lines cannot be told. */
  readonly isOtherText: boolean;
  readonly lineMap = lazy((): LineMap => {
    const file = this.file();
    return file ? this.lineMaps.of(file, this.document) : () => undefined;
  });
  /** False for a file with no samples, of which nothing need be said. */
  readonly isEdited = lazy(() => this.hits.length > 0 && !isSameText(this.before(), this.document.lines()));
  /** From each unedited line to its number in the profile. */
  private readonly origins = lazy(() => this.findOrigins());

  constructor(
    private readonly lineMaps: LineMaps,
    private readonly document: Document,
    private readonly hits: Hit[],
    private readonly file: () => SourceFile | undefined,
  ) {
    const sampled = hits.length > 0 ? file() : undefined;
    // The text must be read before the user can save an edit over it.
    sampled?.lines();
    this.doubt = sampled && this.doubtAbout(sampled);
    this.isOtherText = this.doubt === "differs";
  }

  textBefore(line: number): string {
    return this.before()[line - 1].trim();
  }

  /** Whether a function of the document has gained, lost or changed a line. */
  hasChanged({ firstLine, lastLine }: SourceFunction): boolean {
    const start = this.origins().get(firstLine) ?? NaN;
    for (let line = firstLine; line <= lastLine; line++)
      if (this.origins().get(line) !== start + line - firstLine) return true;
    return false;
  }

  private before(): string[] {
    const file = this.file();
    return file ? this.lineMaps.profiledLines(file) : [];
  }

  private findOrigins(): Map<number, number> {
    const origins = new Map<number, number>();
    for (const index of this.before().keys()) {
      const current = this.lineMap()(index + 1);
      if (current && !current.isEdited) origins.set(current.line, index + 1);
    }
    return origins;
  }

  private doubtAbout(file: SourceFile): SourceState["doubt"] {
    if (this.lineMaps.hasOriginal(file)) return undefined;
    const uses = usesIn(this.hits);
    const freshnesses = uses.map(({ binary, path }) => freshnessOf(file, binary, path));
    if (!freshnesses.includes("differs")) return freshnesses.includes("newer") ? "newer" : undefined;
    // An undo or a checkout can bring the compiled text back.
    const text = Buffer.from(this.document.text);
    const checksums = uses.flatMap(({ binary, path }) => binary.checksumsOf?.(path) ?? []);
    if (checksums.length === 0 || !checksums.every((md5) => hasChecksum(text, md5))) return "differs";
    this.lineMaps.setOriginal(file, this.document);
    return undefined;
  }
}

/** The binaries that have code from the file, and the paths that they know it by. */
function usesIn(hits: Hit[]): { binary: CodeImage; path: string }[] {
  const paths = new Map<CodeImage, Set<string>>();
  for (const { host, frames, matches } of hits) {
    const { binary } = host.module;
    if (binary) getOrCreate(paths, binary, () => new Set()).add(frames[matches[0]].file);
  }
  return [...paths].flatMap(([binary, names]) => [...names].map((path) => ({ binary, path })));
}
