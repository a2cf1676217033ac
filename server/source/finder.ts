// Finds the source files that debug info names, also when the build happened somewhere else.

import fs from "node:fs";
import path from "node:path";
import { demangle } from "../binary/demangle";
import type { Frame } from "../binary/dwarf/debugInfo";
import { nameParts } from "../binary/names";
import { isSystemPath } from "../perf/modules";
import { getOrCreate, lazy } from "../support/collections";
import { unlessUnreadable } from "../support/inputFile";
import { splitLines } from "../support/text";

/** Above the largest amalgamations and generated parsers. */
export const MAX_SOURCE_BYTES = 64 * 2 ** 20;

/** Other people's code. A file of the same name in the workspace is never the same file. */
const TOOLCHAIN_SOURCE =
  /^\/(rustc|rust\/deps|usr\/(include|lib|local\/go))\/|\/\.cargo\/(registry|git)\/|\/pkg\/mod\//;
/** A program is seldom further below its project than `target/x86_64-unknown-linux-gnu/release/deps`. */
const BINARY_ANCESTORS = 5;

export class SourceFile {
  /** The text as it was when first needed. */
  readonly text = lazy(
    () => unlessUnreadable(() => new TextDecoder().decode(fs.readFileSync(this.path))) ?? "",
  );
  readonly lines = lazy(() => splitLines(this.text()));

  /** `path` has no symbolic links in it. */
  constructor(
    readonly path: string,
    readonly modifiedMs: number,
  ) {}
}

export class SourceFinder {
  private readonly files = new Map<string, SourceFile | undefined>();
  private readonly found = new Map<string, SourceFile>();
  private readonly candidates = new Map<string, SourceFile[]>();

  constructor(private readonly roots: string[]) {}

  /** The file of a frame in the binary recorded at `binaryPath`. */
  find(frame: Frame, binaryPath: string): SourceFile | undefined {
    const key = `${binaryPath}\0${frame.file}`;
    const file = this.found.get(key) ?? this.inPlace(frame.file) ?? this.moved(key, frame, binaryPath);
    if (file) this.found.set(key, file);
    return file;
  }

  open(file: string): SourceFile | undefined {
    return getOrCreate(this.files, file, () =>
      unlessUnreadable(() => {
        const stats = fs.statSync(file);
        if (!stats.isFile() || stats.size > MAX_SOURCE_BYTES) return undefined;
        const realPath = fs.realpathSync.native(file);
        return realPath === file ? new SourceFile(file, stats.mtimeMs) : this.open(realPath);
      }),
    );
  }

  private inPlace(recorded: string): SourceFile | undefined {
    // `/proc/self/cwd` meant the compiler's folder, not ours.
    return path.isAbsolute(recorded) && !recorded.startsWith("/proc/") ? this.open(recorded) : undefined;
  }

  /** A file whose path ends the same way, provided that the frame's function appears in it. */
  private moved(key: string, frame: Frame, binaryPath: string): SourceFile | undefined {
    const candidates = getOrCreate(this.candidates, key, () => this.filesEndingLike(frame.file, binaryPath));
    if (candidates.length === 0) return undefined;
    const name = nameParts(demangle(frame.symbol)).findLast((part) => /^\w+$/.test(part)) ?? "";
    return candidates.find((file) => file.text().includes(name));
  }

  /** Longest match first. */
  private filesEndingLike(recorded: string, binaryPath: string): SourceFile[] {
    if (TOOLCHAIN_SOURCE.test(recorded)) return [];
    const parts = path.posix.normalize(recorded.replaceAll("\\", "/")).split("/").filter(Boolean);
    const isSystem = isSystemPath(binaryPath);
    const roots = isSystem ? this.roots : [...this.roots, ...ancestorsOf(binaryPath)];
    // A system library's `malloc.c` is not the user's: its whole path must match.
    const endings = (isSystem ? [parts] : parts.map((_, index) => parts.slice(index))).map((ending) =>
      ending.join("/"),
    );
    return endings.flatMap((ending) => roots.flatMap((root) => this.open(path.join(root, ending)) ?? []));
  }
}

function ancestorsOf(file: string): string[] {
  const folders = [path.dirname(file)];
  while (folders.length < BINARY_ANCESTORS) folders.push(path.dirname(folders[folders.length - 1]));
  return [...new Set(folders)];
}
