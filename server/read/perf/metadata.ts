// What a recording says about itself: its events and its binaries' build ids. A plain file keeps this in
// sections around the data. A file written to a pipe has it as records in the stream.

import { Cursor } from "../../base/cursor";
import { DamageError } from "../../base/errors";
import { type EventAttribute, readAttribute, readIds } from "./attribute";
import { BUILD_ID_BYTES, Feature, Misc, RECORD_HEADER_SIZE, RecordType } from "./format";

/** Far above the few dozen events that `perf record` is ever given. */
export const MAX_EVENTS = 1024;
const EVENT_UPDATE_NAME = 2;
const BUILD_ID_FIELD_SIZE = 24;
const PID_SIZE = 4;
const LENGTH_SIZE = 4;

export class Metadata {
  readonly attributes: EventAttribute[] = [];
  readonly buildIdsByPath = new Map<string, string>();
  cpuId?: string;
  hostName?: string;
  kernelRelease?: string;
  architecture?: string;
  cpuName?: string;
  /** perf's own command line. */
  perfArguments?: string[];
  /** A file describes its events twice, at its head and at its tail. This is set if the two differ. */
  isContradicted = false;
  private readonly eventsById = new Map<number, number>();

  addEvent(attribute: EventAttribute): void {
    if (this.attributes.length === MAX_EVENTS) throw new DamageError(`it lists over ${MAX_EVENTS} events`);
    for (const id of attribute.ids) this.eventsById.set(id, this.attributes.length);
    this.attributes.push(attribute);
  }

  /** The index of the event that owns a kernel id. Records that perf made up itself have id 0. */
  eventOf(id: number): number | undefined {
    return id === 0 ? 0 : this.eventsById.get(id);
  }

  readFeature(feature: number, cursor: Cursor): void {
    if (feature === Feature.eventDescriptions) this.readEventNames(cursor);
    if (feature === Feature.cpuId) this.cpuId = cursor.paddedString(cursor.u32());
    if (feature === Feature.hostName) this.hostName = cursor.paddedString(cursor.u32());
    if (feature === Feature.kernelRelease) this.kernelRelease = cursor.paddedString(cursor.u32());
    if (feature === Feature.architecture) this.architecture = cursor.paddedString(cursor.u32());
    if (feature === Feature.cpuName) this.cpuName = cursor.paddedString(cursor.u32());
    if (feature === Feature.commandLine) this.readCommandLine(cursor);
    if (feature === Feature.buildId) this.readBuildIdTable(cursor);
  }

  /** Takes in a record of a piped file, given a cursor on its body. */
  readRecord(type: RecordType, misc: number, body: Cursor): void {
    if (type === RecordType.Attribute) this.addEvent({ ...readAttribute(body), ids: readIds(body) });
    if (type === RecordType.Feature) this.readFeature(body.i64(), body);
    if (type === RecordType.BuildId) this.readBuildId(misc, body);
    if (type === RecordType.EventUpdate && body.i64() === EVENT_UPDATE_NAME) {
      this.nameEvent(this.eventOf(body.i64()), body.paddedString(body.remaining));
    }
  }

  /** In a pipe, a record's size limit may have cut it short. */
  private readCommandLine(cursor: Cursor): void {
    const words: string[] = [];
    for (let left = cursor.u32(); left > 0 && cursor.remaining > LENGTH_SIZE; left--)
      words.push(cursor.paddedString(Math.min(cursor.u32(), cursor.remaining)));
    this.perfArguments = words;
  }

  private readEventNames(cursor: Cursor): void {
    const eventCount = cursor.u32();
    const attributeSize = cursor.u32();
    this.isContradicted ||= eventCount !== this.attributes.length;
    for (let index = 0; index < eventCount; index++) {
      const copy = readAttribute(new Cursor(cursor.take(attributeSize)));
      const idCount = cursor.u32();
      const name = cursor.paddedString(cursor.u32());
      const ids = readIds(cursor, idCount);
      this.isContradicted ||= !isSameEvent({ ...copy, ids }, this.attributes.at(index));
      this.nameEvent(idCount > 0 ? this.eventsById.get(ids[0]) : index, name);
    }
  }

  private nameEvent(index: number | undefined, name: string): void {
    if (index !== undefined && index < this.attributes.length && name) this.attributes[index].name = name;
  }

  private readBuildIdTable(cursor: Cursor): void {
    while (cursor.remaining > 0) {
      cursor.u32();
      const misc = cursor.u16();
      this.readBuildId(misc, new Cursor(cursor.take(cursor.u16() - RECORD_HEADER_SIZE)));
    }
  }

  private readBuildId(misc: number, body: Cursor): void {
    body.skip(PID_SIZE);
    const field = body.take(BUILD_ID_FIELD_SIZE);
    const size = misc & Misc.buildIdSize ? field[BUILD_ID_BYTES] : BUILD_ID_BYTES;
    const path = body.paddedString(body.remaining);
    if (field.subarray(0, size).some(Boolean)) this.buildIdsByPath.set(path, field.toString("hex", 0, size));
  }
}

function isSameEvent(copy: EventAttribute, original: EventAttribute | undefined): boolean {
  const fields = ["type", "config", "fixedPeriod", "frequency", "sampleType", "readFormat", "flags"] as const;
  return (
    fields.every((field) => copy[field] === original?.[field]) && copy.ids.join() === original?.ids.join()
  );
}
