// The head of a perf.data file, and the feature sections at its tail.

import { Cursor } from "../../base/cursor";
import { DamageError, unlessDamaged, UserError } from "../../base/errors";
import type { InputFile } from "../../base/inputFile";
import type { Problem } from "../../base/problem";
import { readAttribute, readIds } from "./attribute";
import { READ_AGAIN } from "./damage";
import { Feature } from "./format";
import { Metadata } from "./metadata";
import { RecordCheck } from "./recordCheck";
import type { DataSection } from "./records";

export interface Header {
  data: DataSection;
  metadata: Metadata;
  problems: Problem[];
}

export interface Section {
  offset: number;
  size: number;
}

const MAGIC = "PERFILE2";
const BIG_ENDIAN_MAGIC = "2ELIFREP";
const ELF_MAGIC = "\x7fELF";
const PIPE_HEADER_SIZE = 16;
const FILE_HEADER_SIZE = 104;
const SECTION_SIZE = 16;
const FEATURE_BITMAP_SIZE = 32;
/** Android's simpleperf writes one or both. perf has no feature so high. */
const SIMPLEPERF_FEATURES = [128, 129];
const FEATURES_WE_READ: number[] = [
  Feature.buildId,
  Feature.hostName,
  Feature.kernelRelease,
  Feature.architecture,
  Feature.cpuName,
  Feature.cpuId,
  Feature.commandLine,
  Feature.eventDescriptions,
];

export function readHeader(file: InputFile): Header {
  const cursor = new Cursor(file.read(0, Math.min(file.size, FILE_HEADER_SIZE)));
  checkMagic(file, cursor.bytes.toString("latin1", 0, MAGIC.length));
  return unlessDamaged(
    () => {
      cursor.skip(MAGIC.length);
      const size = cursor.i64();
      if (size === PIPE_HEADER_SIZE) return pipeHeader(file);
      if (size !== FILE_HEADER_SIZE) throw new DamageError(`it claims to be ${size} bytes long`);
      return readFileHeader(file, cursor);
    },
    (cause) => {
      throw new UserError(
        `The header of ${file.path} is damaged or cut short (${cause}). Copy or record it again.`,
      );
    },
  );
}

function checkMagic(file: InputFile, magic: string): void {
  if (magic === MAGIC) return;
  if (magic === BIG_ENDIAN_MAGIC) {
    throw new UserError(
      `${file.path} was recorded on a big-endian machine. Only little-endian recordings open.`,
    );
  }
  let reason = `it does not start with ${MAGIC}`;
  if (file.size === 0) reason = "it is empty";
  if (magic.startsWith(ELF_MAGIC)) reason = "it is a program";
  throw new UserError(
    `${file.path} is not a perf recording: ${reason}. Open a file written by "asmheat record" or "perf record".`,
  );
}

function pipeHeader(file: InputFile): Header {
  const metadata = new Metadata();
  const check = new RecordCheck(metadata, "pipe");
  return {
    data: { offset: PIPE_HEADER_SIZE, size: file.size - PIPE_HEADER_SIZE, check },
    metadata,
    problems: [],
  };
}

function readFileHeader(file: InputFile, cursor: Cursor): Header {
  const entrySize = cursor.i64();
  const attributes = readSection(cursor);
  const data = readSection(cursor);
  cursor.skip(SECTION_SIZE); // A table of event types that perf no longer writes.
  const features = setBits(cursor.take(FEATURE_BITMAP_SIZE));
  if (features.includes(Feature.directoryFormat)) throw folderRecordingError(file.path);
  if (data.offset < FILE_HEADER_SIZE || data.offset > file.size || data.size < 0) {
    throw new DamageError("its records lie outside the file");
  }

  const metadata = new Metadata();
  readEvents(file, load(file, attributes), entrySize, metadata);
  const available = file.size - data.offset;
  const isSimpleperfs = features.some((feature) => SIMPLEPERF_FEATURES.includes(feature));
  const check = new RecordCheck(metadata, isSimpleperfs ? "simpleperf" : "file");
  if (data.size === 0 || data.size > available) {
    const problems = [incompleteProblem(data, available)];
    return { data: { ...data, size: available, check }, metadata, problems };
  }
  const problems = readFeatures(file, data.offset + data.size, features, metadata);
  if (metadata.isContradicted) {
    const message = `The recording is damaged: its two descriptions of the events disagree, so names and counts may be wrong. ${READ_AGAIN}`;
    problems.push({ code: "damaged-header", message });
  }
  return { data: { ...data, check }, metadata, problems };
}

export function folderRecordingError(path: string): UserError {
  return new UserError(
    `${path} is a folder, or part of one that "perf record --threads" wrote. Open a recording made as a single file.`,
  );
}

function readEvents(file: InputFile, table: Cursor, entrySize: number, metadata: Metadata): void {
  while (table.remaining > 0) {
    const entry = new Cursor(table.take(entrySize));
    const attribute = readAttribute(entry);
    entry.position = entrySize - SECTION_SIZE;
    metadata.addEvent({ ...attribute, ids: readIds(load(file, readSection(entry))) });
  }
}

function readFeatures(file: InputFile, offset: number, features: number[], metadata: Metadata): Problem[] {
  return unlessDamaged<Problem[]>(
    () => {
      const table = load(file, { offset, size: features.length * SECTION_SIZE });
      for (const feature of features) {
        const section = readSection(table);
        if (!(section.offset >= offset && section.size >= 0 && section.offset + section.size <= file.size))
          throw new DamageError("a section lies outside it");
        if (FEATURES_WE_READ.includes(feature)) metadata.readFeature(feature, load(file, section));
      }
      return [];
    },
    (cause) => [
      {
        code: "truncated",
        message:
          `The end of the recording is damaged or cut short (${cause}). ` +
          `Event names and build ids may be missing. ${READ_AGAIN}`,
      },
    ],
  );
}

function incompleteProblem(data: Section, available: number): Problem {
  if (data.size === 0) {
    return {
      code: "unfinished",
      message:
        "perf did not finish this recording: it was killed, or is still running. The samples written so far are shown.",
    };
  }
  const percent = Math.floor((100 * available) / data.size);
  return {
    code: "truncated",
    message: `The recording is cut short: only ${percent}% of its data is there, and is shown. Copy or record it again for the rest.`,
  };
}

function readSection(cursor: Cursor): Section {
  return { offset: cursor.i64(), size: cursor.i64() };
}

function load(file: InputFile, section: Section): Cursor {
  return new Cursor(file.read(section.offset, section.size));
}

function setBits(bitmap: Buffer): number[] {
  const bits = Array.from({ length: bitmap.length * 8 }, (_, bit) => bit);
  return bits.filter((bit) => bitmap[bit >> 3] & (1 << (bit & 7)));
}
