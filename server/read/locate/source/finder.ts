// Finds the source files that debug info names, also when the build happened somewhere else.

import fs from "node:fs";
import path from "node:path";
import { getOrCreate, lazy, maxBy } from "../../../base/collections";
import { digestOf } from "../../../base/copyFile";
import { realPath, unlessUnreadable } from "../../../base/inputFile";
import { hasRawBytes } from "../../../base/rawNames";
import { splitLines } from "../../../base/text";
import type { Frame } from "../../../model/frame";
import { Binary } from "../../binary/binary";
import { demangle } from "../../binary/demangle";
import type { CodeImage } from "../../binary/image";
import { nameParts } from "../../binary/names";
import { isSystemPath, type RecordedModule } from "../../perf/modules";
import { BinaryStore, keyOf } from "../binaries/store";
import { hasChecksum } from "./checksum";
import { freshnessOf } from "./freshness";
import { copyNameOf, copyPathFor, hostCopyPath } from "./hostCopies";

/** Above the largest amalgamations and generated parsers. */
export const MAX_SOURCE_BYTES = 64 * 2 ** 20;

/** The packages that Cargo and Go fetch. */
export const DEPENDENCY_SOURCE = /\/\.cargo\/(registry|git)\/|\/pkg\/mod\/(?!golang\.org\/toolchain@)/;
/** Other people's code. A file of the same name in the workspace is never the same file. */
export const TOOLCHAIN_SOURCE =
  /^\/(rustc|rust\/deps|usr\/(include|lib|local\/go))\/|\/\.cargo\/(registry|git)\/|\/pkg\/mod\/|^(javax?|jdk|sun|com\/sun)\/.*\.java$/;
/** A class names its source file from the top of its package tree, which Maven and Gradle keep in these folders. */
const JVM_SOURCE = /\.(java|kt|scala)$/;
const JVM_SOURCE_FOLDERS = [
  "src",
  ...["main/java", "test/java", "jmh/java", "main/kotlin", "main/scala"].map((each) => `src/${each}`),
];
/** A program is seldom further below its project than `target/x86_64-unknown-linux-gnu/release/deps`. */
const BINARY_ANCESTORS = 5;
/** This is a share of a file's lines. Two checkouts of a project share more, and mere namesakes far less. */
const MIN_SHARED_LINES = 0.5;
/** Each part of a path costs a look in every root. */
const MAX_PATH_PARTS = 40;

/** The copies in a run, by `copyNameOf`. One that `isSuspect` was already newer than the build when it was kept. */
export type KeptSources = Map<string, KeptSource>;
type KeptSource = { path: string; isSuspect: boolean };

/** A module whose frames name source files. */
interface SourceUser {
  recorded: RecordedModule;
  binary: CodeImage | undefined;
  ranElsewhere: boolean;
}

export class SourceFile {
  /** As they were when first needed. */
  readonly bytes = lazy(() => unlessUnreadable(() => this.read()) ?? Buffer.alloc(0));
  readonly text = lazy(() => new TextDecoder().decode(this.bytes()));
  readonly lines = lazy(() => splitLines(this.text()));

  /**
   * `path` has no symbolic links in it. `copyPath` holds the text that was compiled, where that is elsewhere.
   * `placedMs` is the ctime of a file that is no copy.
   */
  constructor(
    readonly path: string,
    public modifiedMs: number,
    private readonly copyPath?: string,
    readonly placedMs?: number,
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
  /** The files that `find` has given out, by each path that the user may open. */
  private readonly shown = new Map<string, SourceFile>();
  /** By module index and recorded path. */
  private readonly found = new Map<number, Map<string, SourceFile | undefined>>();
  private readonly digests = new Map<Binary, string>();
  private readonly candidates = new Map<string, SourceFile[]>();
  private readonly folders = new Map<string, string[]>();
  private kept?: KeptSources;

  /** `sourceMap` replaces the start of a recorded path with a local one. */
  constructor(
    private readonly roots: string[],
    private readonly sourceMap: Record<string, string> = {},
    private readonly modules: SourceUser[] = [],
  ) {}

  /** The file of a frame in a module. Its text is the text that was compiled, wherever that can be had. */
  find(frame: Frame, module: RecordedModule): SourceFile | undefined {
    const found = getOrCreate(this.found, module.index, () => new Map<string, SourceFile | undefined>());
    if (found.has(frame.file)) return found.get(frame.file);
    const user = this.modules.find(({ recorded }) => recorded.index === module.index);
    const local = this.findLocal(frame, module);
    const text = this.textOf(frame, module, local, user?.binary);
    const checkout = text && user?.ranElsewhere ? this.checkoutOf(text, local, frame, module) : undefined;
    const file = text && this.withText(checkout ?? local ?? this.twinInCache(text, frame, module), text);
    // Where there are candidates, a frame of another function may yet match one.
    if (file || this.candidates.get(candidatesKey(frame, module))?.length === 0) found.set(frame.file, file);
    return file;
  }

  /** The file on this machine, as it is now. */
  findLocal(frame: Frame, module: RecordedModule): SourceFile | undefined {
    return this.mapped(frame.file) ?? this.inPlace(frame.file) ?? this.moved(frame, module);
  }

  /** From now on, a file that a run has kept has that text, whatever becomes of the file itself. */
  useKept(kept: KeptSources): void {
    this.kept = kept;
    this.forget();
  }

  /** Drops what was learned, for when more files have arrived. */
  forget(): void {
    for (const cache of [this.files, this.shown, this.found, this.candidates, this.folders]) cache.clear();
  }

  open(file: string): SourceFile | undefined {
    const onDisk = this.onDisk(file);
    return this.shown.get(onDisk?.path ?? file) ?? onDisk;
  }

  private onDisk(file: string): SourceFile | undefined {
    return getOrCreate(this.files, file, () =>
      unlessUnreadable(() => {
        const stats = fs.statSync(file, { throwIfNoEntry: false });
        // Files in /proc and /sys that wait for data, such as `trace_pipe`, pass for regular but have no size.
        if (!stats?.isFile() || stats.size === 0 || stats.size > MAX_SOURCE_BYTES) return undefined;
        const real = realPath(file);
        return real === file
          ? new SourceFile(file, stats.mtimeMs, undefined, stats.ctimeMs)
          : this.onDisk(real);
      }),
    );
  }

  /** The first that is the compiled text: of the run's copy, the cache's, and the file here. Failing that, the first. */
  private textOf(
    frame: Frame,
    module: RecordedModule,
    local: SourceFile | undefined,
    binary: CodeImage | undefined,
  ): SourceFile | undefined {
    const isCompiled = (file: SourceFile | undefined): boolean =>
      file !== undefined &&
      (binary ? freshnessOf(file, binary, frame.file) === "compiled" : file.modifiedMs === 0);
    const inRun = this.inRun(frame, module);
    if (isCompiled(inRun)) return inRun;
    const inCache = this.inCache(frame, module);
    if (isCompiled(inCache)) return inCache;
    const copy = inRun ?? inCache;
    // The copy was of the very file that the compiler read, so only a checksum can speak for another.
    const isProvable = (binary?.checksumsOf?.(frame.file).length ?? 0) > 0;
    if (isCompiled(local) && (!copy || isProvable)) return local;
    const earlier = binary instanceof Binary ? this.fromEarlierRecording(frame, binary) : undefined;
    return isCompiled(earlier) ? earlier : (copy ?? local);
  }

  private inCache({ file }: Frame, module: RecordedModule): SourceFile | undefined {
    return this.onDisk(hostCopyPath(module, file)) ?? this.onDisk(copyPathFor(keyOf(module), file));
  }

  /** A host's file is first shown from the cache. It keeps that path in a run, so that its tab and the links to it keep their heat. */
  private twinInCache(text: SourceFile, frame: Frame, module: RecordedModule): SourceFile | undefined {
    const copy = this.inCache(frame, module);
    return copy?.bytes().equals(text.bytes()) ? copy : undefined;
  }

  /** The kept text is what was profiled, so an edit since then casts no doubt on its lines. */
  private inRun(frame: Frame, module: RecordedModule): SourceFile | undefined {
    const kept = this.kept?.get(copyNameOf(module, frame.file));
    const copy = kept && this.onDisk(kept.path);
    return copy && new SourceFile(copy.path, kept.isSuspect ? Infinity : 0, copy.path);
  }

  /** Perf alone keeps no text, and nor does `analyze`, but we may have recorded this very binary before. */
  private fromEarlierRecording(frame: Frame, binary: Binary): SourceFile | undefined {
    const elf = binary.debug ?? binary.code;
    const keptWith = (digest: string): SourceFile | undefined => this.onDisk(copyPathFor(digest, frame.file));
    if (!new BinaryStore().digestsLike(elf).some(keptWith)) return undefined;
    return keptWith(getOrCreate(this.digests, binary, () => digestOf(elf.file)));
  }

  /**
   * For a program that ran on a host, whose path may hold anything here. The file that the user works on is the one in
   * their own folders, if it is a version of the same text.
   */
  private checkoutOf(
    text: SourceFile,
    local: SourceFile | undefined,
    frame: Frame,
    module: RecordedModule,
  ): SourceFile | undefined {
    const isOurs = ({ path: file }: SourceFile): boolean =>
      this.roots.some((root) => file.startsWith(path.join(realPath(root), path.sep)));
    if (!local || isOurs(local) || this.mapped(frame.file)) return undefined;
    return this.candidatesFor(frame, module).find((file) => isOurs(file) && isVersionOf(file, text));
  }

  /** The user may open either. An editor cannot open a path that is not UTF-8, but can open its copy. */
  private withText(local: SourceFile | undefined, text: SourceFile): SourceFile {
    const file =
      !local || local === text || hasRawBytes(local.path)
        ? text
        : new SourceFile(local.path, text.modifiedMs, text.textPath);
    const known = this.shown.get(file.path);
    const isKnown = known?.modifiedMs === file.modifiedMs && known.textPath === file.textPath;
    if (isKnown) return known;
    this.shown.set(text.path, text).set(file.path, file);
    return file;
  }

  private mapped(recorded: string): SourceFile | undefined {
    const prefixes = Object.keys(this.sourceMap).filter((prefix) =>
      recorded.startsWith(prefix.replace(/\/?$/, "/")),
    );
    const prefix = maxBy(prefixes, ({ length }) => length);
    return prefix === undefined
      ? undefined
      : this.onDisk(path.join(this.sourceMap[prefix], recorded.slice(prefix.length)));
  }

  private inPlace(recorded: string): SourceFile | undefined {
    // `/proc/self/cwd` meant the compiler's folder, not ours.
    return path.isAbsolute(recorded) && !recorded.startsWith("/proc/") ? this.onDisk(recorded) : undefined;
  }

  /** A file whose path ends the same way, and that has the right checksum, or else mentions the frame's function. */
  private moved(frame: Frame, module: RecordedModule): SourceFile | undefined {
    const candidates = this.candidatesFor(frame, module);
    if (candidates.length === 0) return undefined;
    const { binary } = this.modules.find(({ recorded }) => recorded.index === module.index) ?? {};
    const checksums = binary?.checksumsOf?.(frame.file) ?? [];
    const name = nameParts(demangle(frame.symbol)).findLast((part) => /^\w+$/.test(part)) ?? "";
    return (
      candidates.find((file) => checksums.some((md5) => hasChecksum(file.bytes(), md5))) ??
      candidates.find((file) => file.text().includes(name))
    );
  }

  private candidatesFor(frame: Frame, module: RecordedModule): SourceFile[] {
    return getOrCreate(this.candidates, candidatesKey(frame, module), () =>
      this.filesEndingLike(frame.file, module.path),
    );
  }

  /** Longest match first. */
  private filesEndingLike(recorded: string, binaryPath: string): SourceFile[] {
    if (TOOLCHAIN_SOURCE.test(recorded)) return [];
    const parts = path.posix
      .normalize(recorded.replaceAll("\\", "/"))
      .split("/")
      .filter(Boolean)
      .slice(-MAX_PATH_PARTS);
    if (JVM_SOURCE.test(recorded) && !path.isAbsolute(recorded))
      return this.packageRoots().flatMap((root) => this.onDisk(path.join(root, ...parts)) ?? []);
    const isSystem = isSystemPath(binaryPath);
    const roots = isSystem ? this.roots : [...this.roots, ...ancestorsOf(binaryPath)];
    // A system library's `malloc.c` is not the user's: its whole path must match.
    const endings = (isSystem ? [parts] : parts.map((_, index) => parts.slice(index))).map((ending) =>
      ending.join("/"),
    );
    return endings.flatMap((ending) =>
      this.foldersEndingIn(path.posix.dirname(ending), roots).flatMap(
        (folder) => this.onDisk(path.join(folder, path.posix.basename(ending))) ?? [],
      ),
    );
  }

  /** Those of each root, and of the modules directly in it. */
  private packageRoots(): string[] {
    return getOrCreate(this.folders, "", () => {
      const namesIn = (root: string): string[] => unlessUnreadable(() => fs.readdirSync(root)) ?? [];
      const modules = this.roots.flatMap((root) => [
        root,
        ...namesIn(root).map((name) => path.join(root, name)),
      ]);
      return modules
        .flatMap((module) => ["", ...JVM_SOURCE_FOLDERS].map((folder) => path.join(module, folder)))
        .filter((folder) => fs.existsSync(folder));
    });
  }

  /** Most do not exist, which need be learned only once for all their files. */
  private foldersEndingIn(ending: string, roots: string[]): string[] {
    return getOrCreate(this.folders, [ending, ...roots].join("\0"), () =>
      roots.map((root) => path.join(root, ending)).filter((folder) => fs.existsSync(folder)),
    );
  }
}

function candidatesKey({ file }: Frame, { index }: RecordedModule): string {
  return `${index}\0${file}`;
}

function isVersionOf(file: SourceFile, original: SourceFile): boolean {
  const wordy = (source: SourceFile): string[] =>
    source
      .lines()
      .map((line) => line.trim())
      .filter((line) => /\w/.test(line));
  const [present, wanted] = [new Set(wordy(file)), wordy(original)];
  return wanted.filter((line) => present.has(line)).length >= wanted.length * MIN_SHARED_LINES;
}

function ancestorsOf(file: string): string[] {
  const folders = [path.dirname(file)];
  while (folders.length < BINARY_ANCESTORS) folders.push(path.dirname(folders[folders.length - 1]));
  return [...new Set(folders)];
}
