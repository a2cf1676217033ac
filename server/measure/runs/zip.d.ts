// Types for the parts we use of the two zip libraries.

declare module "yazl" {
  import type { EventEmitter } from "node:events";
  import type { PassThrough } from "node:stream";
  export class ZipFile extends EventEmitter {
    readonly outputStream: PassThrough;
    addFile(file: string, name: string): void;
    addBuffer(bytes: Buffer, name: string): void;
    end(): void;
  }
}

declare module "yauzl" {
  import type { Readable } from "node:stream";
  export interface Entry {
    fileName: string;
    /** Reading fails if the entry turns out to have another size. */
    uncompressedSize: number;
    crc32: number;
  }
  export interface ZipFile {
    entryCount: number;
    eachEntry(): AsyncIterable<Entry>;
    openReadStreamPromise(entry: Entry): Promise<Readable>;
    close(): void;
  }
  export function openPromise(file: string, options: { autoClose: boolean }): Promise<ZipFile>;
}
