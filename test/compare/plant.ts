// Synthetic recordings over real binaries, with samples planted where a test wants them.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { footerOf } from "../../server/read/perf/footer";
import { scratch } from "../support/files";
import { prebuilt, textIn } from "../support/prebuilt";
import { mmap, sample, syntheticRecording, u32 } from "../support/synthetic";
import { headerString, joinFile, splitFile } from "../support/syntheticFile";

const TIMER = { type: 1, config: 0 };
export const MILLISECOND = 1e6;
const BASE = 0x10000000;
const KERNEL_ADDRESS = 0xffffffff81000000n;
const ATTRIBUTE = { frequency: 16, flags: 40 };
const FLAG = { excludeKernel: 1 << 5, frequency: 1 << 10 };
const COMMAND_LINE = 11;

/** `files` as built in a folder of their own, and the instructions as objdump places them. `then` is run last. */
export function build(files: Record<string, string>, command: string, name = "program", then = "") {
  const objdump = command.startsWith("aarch64") ? "aarch64-linux-gnu-objdump" : "objdump";
  const listing = `${objdump} -dlF --no-show-raw-insn -j .text ${name} > objdump.txt`;
  const folder = prebuilt(files, [`${command} -o ${name}`, listing, then].join("\n"));
  const binary = path.join(folder, name);
  const instructions = [];
  let [symbol, place, shift] = ["", "", 0];
  for (const line of textIn(folder, "objdump.txt").split("\n")) {
    const head = /^([0-9a-f]+) <(.*)> \(File Offset: 0x([0-9a-f]+)\):$/.exec(line);
    if (head) [symbol, shift] = [head[2], parseInt(head[3], 16) - parseInt(head[1], 16)];
    place = /^\/.*?([^/]+:\d+)/.exec(line)?.[1] ?? place;
    const [, address, text] = /^ +([0-9a-f]+):\t(.*)/.exec(line) ?? [];
    if (address)
      instructions.push({ offset: parseInt(address, 16) + shift, where: `${symbol} ${place} ${text}` });
  }
  return { folder, binary, instructions };
}

/** Each key of `counts` is a pattern for "SYMBOL FILE:LINE INSTRUCTION", whose first match gets the samples. */
export function plant(
  { binary, instructions },
  counts: Record<string, number>,
  {
    event = TIMER,
    period = MILLISECOND,
    frequency = 0,
    perfArguments = [],
    kernel = undefined,
    more = [],
    outcome = undefined,
    buildId = undefined,
  } = {},
) {
  const records = [mmap({ start: BASE, size: fs.statSync(binary).size, path: binary, buildId }), ...more];
  for (const [pattern, count] of Object.entries(counts)) {
    const { offset } = instructions.find(({ where }) => RegExp(pattern).test(where)) ?? assert.fail(pattern);
    records.push(...Array(count).fill(sample({ address: BASE + offset, period })));
  }
  const inKernel = sample({ address: KERNEL_ADDRESS, period });
  inKernel.writeUInt16LE(1, 4);
  const parts = splitFile(syntheticRecording([...records, ...Array(kernel ?? 0).fill(inKernel)], [event]));
  const [{ attribute }] = parts.events;
  const flags = (frequency ? FLAG.frequency : 0) | (kernel === undefined ? FLAG.excludeKernel : 0);
  attribute.writeUInt32LE(attribute.readUInt32LE(ATTRIBUTE.flags) | flags, ATTRIBUTE.flags);
  attribute.writeUInt32LE(frequency || period, ATTRIBUTE.frequency);
  const words = ["perf", "record", ...perfArguments];
  if (perfArguments.length > 0)
    parts.features.set(COMMAND_LINE, Buffer.concat([u32(words.length), ...words.map(headerString)]));
  const file = path.join(scratch(), "perf.data");
  fs.writeFileSync(file, Buffer.concat([joinFile(parts), ...(outcome ? [footerOf(outcome)] : [])]));
  return file;
}
