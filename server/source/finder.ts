// Finds the source files that debug info names, also when the build happened somewhere else.

import fs from "node:fs";
import path from "node:path";
import { demangle } from "../binary/demangle";
import type { Frame } from "../binary/dwarf/debugInfo";
import type { CodeImage } from "../binary/image";
import { nameParts } from "../binary/names";
import { isSystemPath, type RecordedModule } from "../perf/modules";
import { getOrCreate, lazy, maxBy } from "../support/collections";
import { realPath, unlessUnreadable } from "../support/inputFile";
import { splitLines } from "../support/text";
import { copyNameOf, hasHostCopies, hostCopyPath } from "./hostCopies";

/** Above the largest amalgamations and generated parsers. */
export const MAX_SOURCE_BYTES = 64 * 2 ** 20;

/** Other people's code. A file of the same name in the workspace is never the same file. */
export const TOOLCHAIN_SOURCE =
  /^\/(rustc|rust\/deps|usr\/(include|lib|local\/go))\/|\/\.cargo\/(registry|git)\/|\/pkg\/mod\//;
/** A program is seldom further below its project than `target/x86_64-unknown-linux-gnu/release/deps`. */
const BINARY_ANCESTORS = 5;
/** Each part of a path costs a look in every root. */
const MAX_PATH_PARTS = 40;

/** The copies in a run, by `copyNameOf`. One that `isSuspect` was already newer than the build when it was kept. */
export type KeptSources = Map<string, KeptSource>;
type KeptSource = { path: string; isSuspect: boolean };

export class SourceFile {
  /** As they were when first needed. */
  readonly bytes = lazy(() => unlessUnreadable(() => this.read()) ?? Buffer.alloc(0));
  readonly text = lazy(() => new TextDecoder().decode(this.bytes()));
  readonly lines = lazy(() => splitLines(this.text()));

  /** `path` has no symbolic links in it. `copyPath` holds the text that was compiled, where that is elsewhere. */
  constructor(
    readonly path: string,
    public modifiedMs: number,
    private readonly copyPath?: string,
  ) {}

  get textPath(): string {
    return this.copyPath ?? this.path;
  }

  private read(): Buffer {
    const bytes = fs.readFileSync(this.textPath);
    // The file may have been saved since it was found, and the date must be that of this text.
    if (this.copyPath === undefined)
      this.modifiedMs = Math.max(this.modifiedMs, fs.statSync(this.path).mtimeMs);
    return bytes;
  }
}

export class SourceFinder {
  private readonly files = new Map<string, SourceFile | undefined>();
  /** By module index and recorded path. */
  private readonly found = new Map<number, Map<string, SourceFile | undefined>>();
  private readonly hostCopies = new Map<string, SourceFile | undefined>();
  private readonly candidates = new Map<string, SourceFile[]>();
  private readonly folders = new Map<string, string[]>();
  private kept?: KeptSources;

  /** `sourceMap` replaces the start of a recorded path with a local one. */
  constructor(
    private readonly roots: string[],
    private readonly sourceMap: Record<string, string> = {},
    readonly modules: { recorded: RecordedModule; binary: CodeImage | undefined }[] = [],
  ) {}

  /** The file of a frame in a module. */
  find(frame: Frame, module: RecordedModule): SourceFile | undefined {
    const found = getOrCreate(this.found, module.index, () => new Map<string, SourceFile | undefined>());
    if (found.has(frame.file)) return found.get(frame.file);
    const key = `${module.index}\0${frame.file}`;
    const local = this.mapped(frame.file) ?? this.inPlace(frame.file) ?? this.moved(key, frame, module.path);
    const file =
      this.withKeptText(local, this.kept?.get(copyNameOf(module, frame.file))) ??
      this.withHostCopy(
        local,
        getOrCreate(this.hostCopies, key, () =>
          hasHostCopies() ? this.open(hostCopyPath(module, frame.file)) : undefined,
        ),
      );
    // Where there are candidates, a frame of another function may yet match one.
    if (file || this.candidates.get(key)?.length === 0) found.set(frame.file, file);
    return file;
  }

  /** From now on, a file that a run has kept has that text, whatever becomes of the file itself. */
  useKept(kept: KeptSources): void {
    this.kept = kept;
    this.forget();
  }

  /** Drops what was learned, for when more files have arrived. */
  forget(): void {
    for (const cache of [this.files, this.found, this.hostCopies, this.candidates, this.folders])
      cache.clear();
  }

  open(file: string): SourceFile | undefined {
    return getOrCreate(this.files, file, () =>
      unlessUnreadable(() => {
        const stats = fs.statSync(file, { throwIfNoEntry: false });
        // Files in /proc and /sys that wait for data, such as `trace_pipe`, pass for regular but have no size.
        if (!stats?.isFile() || stats.size === 0 || stats.size > MAX_SOURCE_BYTES) return undefined;
        const real = realPath(file);
        return real === file ? new SourceFile(file, stats.mtimeMs) : this.open(real);
      }),
    );
  }

  /** The kept text is what was profiled, so an edit since then casts no doubt on its lines. */
  private withKeptText(local: SourceFile | undefined, kept: KeptSource | undefined): SourceFile | undefined {
    const copy = kept && this.open(kept.path);
    if (!copy) return undefined;
    // The user may open either.
    const paths = [copy.path, (local ?? copy).path];
    for (const each of paths)
      this.files.set(each, new SourceFile(each, kept.isSuspect ? Infinity : 0, copy.path));
    return this.files.get(paths[1]);
  }

  /** Lines are numbered as in the host's copy. A local file that differs is treated as edited since the build. */
  private withHostCopy(local: SourceFile | undefined, copy: SourceFile | undefined): SourceFile | undefined {
    if (!local || !copy) return local ?? copy;
    const isSame = local.lines().join("\n") === copy.lines().join("\n");
    const file = new SourceFile(local.path, isSame ? copy.modifiedMs : Infinity, copy.path);
    this.files.set(local.path, file);
    return file;
  }

  private mapped(recorded: string): SourceFile | undefined {
    const prefixes = Object.keys(this.sourceMap).filter((prefix) =>
      recorded.startsWith(prefix.replace(/\/?$/, "/")),
    );
    const prefix = maxBy(prefixes, ({ length }) => length);
    return prefix === undefined
      ? undefined
      : this.open(path.join(this.sourceMap[prefix], recorded.slice(prefix.length)));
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
    const parts = path.posix
      .normalize(recorded.replaceAll("\\", "/"))
      .split("/")
      .filter(Boolean)
      .slice(-MAX_PATH_PARTS);
    const isSystem = isSystemPath(binaryPath);
    const roots = isSystem ? this.roots : [...this.roots, ...ancestorsOf(binaryPath)];
    // A system library's `malloc.c` is not the user's: its whole path must match.
    const endings = (isSystem ? [parts] : parts.map((_, index) => parts.slice(index))).map((ending) =>
      ending.join("/"),
    );
    return endings.flatMap((ending) =>
      this.foldersEndingIn(path.posix.dirname(ending), roots).flatMap(
        (folder) => this.open(path.join(folder, path.posix.basename(ending))) ?? [],
      ),
    );
  }

  /** Most do not exist, which need be learned only once for all their files. */
  private foldersEndingIn(ending: string, roots: string[]): string[] {
    return getOrCreate(this.folders, [ending, ...roots].join("\0"), () =>
      roots.map((root) => path.join(root, ending)).filter((folder) => fs.existsSync(folder)),
    );
  }
}

function ancestorsOf(file: string): string[] {
  const folders = [path.dirname(file)];
  while (folders.length < BINARY_ANCESTORS) folders.push(path.dirname(folders[folders.length - 1]));
  return [...new Set(folders)];
}
