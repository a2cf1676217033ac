import fs from "node:fs";
import { DamageError, isSystemError, UserError } from "./errors";
import { decodeName, encodeName } from "./rawNames";

/** The most that one `read` system call returns on every platform, and so the largest section we load. */
export const MAX_READ_BYTES = 2 ** 31 - 4096;
const CHUNK_BYTES = 2 ** 20;

/** A regular file, held open so that lazy reads still see it after a rebuild has replaced its name. */
export class InputFile {
  private constructor(
    readonly path: string,
    private readonly descriptor: number,
    readonly stats: fs.Stats,
  ) {}

  /** Undefined for a folder, pipe or device: paths come from recordings, and must not make us block. */
  static open(path: string): InputFile | undefined {
    if (!fs.statSync(path).isFile()) return undefined;
    const descriptor = fs.openSync(path, "r");
    return new InputFile(path, descriptor, fs.fstatSync(descriptor));
  }

  /** For searches, where a missing or forbidden file is only a miss. */
  static tryOpen(path: string): InputFile | undefined {
    return path.includes("\0") ? undefined : unlessUnreadable(() => InputFile.open(path));
  }

  get size(): number {
    return this.stats.size;
  }

  /** Whether its path still leads to it, as it was when it was opened. */
  get isStillAtPath(): boolean {
    const now = unlessUnreadable(() => fs.statSync(this.path));
    return (["dev", "ino", "size", "mtimeMs"] as const).every((field) => now?.[field] === this.stats[field]);
  }

  read(offset: number, length: number): Buffer {
    if (!(offset >= 0 && length >= 0 && offset + length <= this.size)) {
      throw new DamageError("a section lies past the end of the file");
    }
    if (length > MAX_READ_BYTES) throw new DamageError("a section is over the limit of 2 GiB");
    const bytes = Buffer.allocUnsafe(length);
    if (fs.readSync(this.descriptor, bytes, 0, length, offset) < length || this.wasOverwritten()) {
      throw new UserError(`${this.path} was overwritten while it was open. Open the recording again.`, {
        kind: "reopen",
      });
    }
    return bytes;
  }

  /** A range of any length, a part at a time. */
  *chunks(offset = 0, length = this.size): Generator<Buffer> {
    for (let done = 0; done < length; done += CHUNK_BYTES)
      yield this.read(offset + done, Math.min(CHUNK_BYTES, length - done));
  }

  /** Fills `target` from `offset` on, on another thread, and gives the part that was filled. */
  readInto(target: Buffer, offset: number): Promise<Buffer> {
    return new Promise((resolve, reject) =>
      fs.read(this.descriptor, target, 0, target.length, offset, (error, length) =>
        error ? reject(error) : resolve(target.subarray(0, length)),
      ),
    );
  }

  close(): void {
    fs.closeSync(this.descriptor);
  }

  private wasOverwritten(): boolean {
    return fs.fstatSync(this.descriptor).mtimeMs !== this.stats.mtimeMs;
  }
}

/** Runs a file-system look-up, and gives undefined where the system refuses it. */
export function unlessUnreadable<T>(lookUp: () => T): T | undefined {
  try {
    return lookUp();
  } catch (error) {
    if (isSystemError(error)) return undefined;
    throw error;
  }
}

/** Without symbolic links. A path that leads nowhere stays as it is. */
export function realPath(file: string): string {
  const resolve = (): string => decodeName(fs.realpathSync.native(encodeName(file), "buffer"));
  return (file.includes("\0") ? undefined : unlessUnreadable(resolve)) ?? file;
}

/** False too for what is no readable file. Each character of `magic` is a byte. */
export function hasMagic(file: string, magic: string): boolean {
  const input = InputFile.tryOpen(file);
  try {
    return input?.read(0, Math.min(input.size, magic.length)).toString("latin1") === magic;
  } finally {
    input?.close();
  }
}
