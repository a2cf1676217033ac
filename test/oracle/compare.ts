// Holds a profile against the oracles.

import assert from "node:assert/strict";
import { DEFAULT_VIEW } from "../../server/api/profile";
import { advance, formatAddress } from "../../server/base/address";
import { Session } from "../../server/engine/session";
import { openProfile } from "../../server/measure/runs/openProfile";
import type { Frame } from "../../server/model/frame";
import { Profile } from "../../server/profile/profile";
import { annotateJson, topJson } from "../../server/report/json/profile";
import { sum } from "../support/tools";
import { objdumpInstructions, perfSamples, symbolAddresses, symbolizerFrames } from "./oracles";

/** The JSON listing of each function of a binary that `isWanted`. */
export async function listingsOf(
  recording: string,
  binary: string,
  isWanted = (subject) => subject.cost.sampleCount > 0,
) {
  const profile = await openProfile(recording);
  const module = profile.modules.find(({ recorded }) => recorded.path === binary);
  const session = new Session(profile);
  const wanted = module.binary.routines.filter((routine) => isWanted(module.functionOf(routine)));
  const neighbour = session.top().functions.find((row) => row.function.module.path === binary).function.id;
  const listings = [];
  for (const { start } of wanted) {
    const { id } = session.functionAt(start, neighbour);
    listings.push(
      annotateJson(await session.listing(id, DEFAULT_VIEW), {
        row: session.row(id),
        findings: [],
        problems: [],
      }),
    );
  }
  const top = topJson(session.top());
  session.close();
  return { top, listings };
}

export function tally(items, keyOf, valueOf: (item) => number = () => 1) {
  const totals = {};
  for (const item of items)
    if (valueOf(item) > 0) totals[keyOf(item)] = (totals[keyOf(item)] ?? 0) + valueOf(item);
  return totals;
}

export function assertCountsEqualPerf(recording: string, binary: string, { top, listings }) {
  const samples = perfSamples(recording);
  const rows = top.events.flatMap(({ name }) => top.functions.map((row) => ({ ...row, event: name })));
  const byModule = ({ event, module }) => `${event} ${module}`;
  assert.deepEqual(
    tally(rows, byModule, (row) => row.samples[row.event]),
    tally(samples, byModule),
  );
  assert.deepEqual(
    tally(rows, byModule, (row) => row.periods[row.event]),
    tally(samples, byModule, ({ period }) => period),
  );

  // perf guesses at the names of PLT stubs, so those are held against objdump instead.
  const starts = symbolAddresses(binary);
  const isPlain = (symbol) => symbol !== null && starts.has(symbol) && !/^_init$|plt$/.test(symbol);
  const expected = samples.filter(({ module, symbol }) => module === binary && isPlain(symbol));
  const counted = listings
    .filter((listing) => isPlain(listing.function.symbol))
    .flatMap(({ instructions }) =>
      instructions.flatMap(({ address, samples }) =>
        Object.entries(samples).map(([event, count]) => ({ address, event, count })),
      ),
    );
  assert.ok(expected.length > 50, `only ${expected.length} samples fell in ${binary}`);
  assert.deepEqual(
    tally(
      counted,
      ({ event, address }) => `${event} ${Number(address)}`,
      ({ count }) => count,
    ),
    tally(expected, ({ event, symbol, offset }) => `${event} ${starts.get(symbol) + offset}`),
  );
  for (const { instructions } of listings.filter(
    (listing) => listing.function.samples[top.events[0].name] > 0,
  )) {
    assert.ok(Math.abs(sum(instructions.map(({ blame }) => blame)) - 1) < 1e-9);
  }
}

export function assertFramesEqualSymbolizer(binary: string, { listings }) {
  const instructions = listings.flatMap(({ instructions }) => instructions);
  const expected = symbolizerFrames(
    binary,
    instructions.map(({ address }) => address),
  );
  const starts = symbolAddresses(binary);
  // Of several symbols at one address, llvm-symbolizer and perf prefer different ones.
  const comparable = (frames) =>
    frames.map(({ file, line, symbol }, depth) => ({
      file,
      line,
      symbol: depth === frames.length - 1 ? starts.get(symbol) : symbol,
    }));
  instructions.forEach(({ address, source }, index) =>
    assert.deepEqual(comparable(source), comparable(expected[index]), address),
  );
  assert.ok(instructions.filter(({ source }) => source.length > 0).length > 5);
}

/** The same instruction boundaries, the same branch targets, and the same names for PLT stubs. */
export function assertCodeEqualsObjdump(binary: string, { listings }, ...objdump) {
  assert.ok(listings.length > 0);
  const all = objdumpInstructions(binary, ...objdump);
  const indexes = new Map(all.map(({ address }, index) => [address, index]));
  for (const { instructions } of listings) {
    const expected = all.slice(indexes.get(instructions[0].address)).slice(0, instructions.length);
    assert.deepEqual(
      instructions.map(({ address }) => address),
      expected.map(({ address }) => address),
    );
    expected.forEach(({ text }, index) => {
      const [, target, name] =
        /^(?:j\w+|call|bl?|b\.\w+|[ct]bn?z)\s[^#[]*?(?:#\d+, )?([0-9a-f]+) <(.*?)>/.exec(text) ?? [];
      // capstone writes a single digit bare, as in a static program's call of a weak symbol at 0.
      const prefix = /^\d$/.test(target) ? "[ #]" : "0x";
      if (target) assert.match(instructions[index].text, new RegExp(`${prefix}${target}\\b`));
      if (/^[a-z]\w*@plt$/.test(name))
        assert.ok(instructions[index].text.endsWith(`<${name}>`), `${instructions[index].text} is ${text}`);
    });
  }
}

/** The inline chain of every other byte of the functions whose symbol `matches`, with no recording. */
export function framesOf(file: string, matches = /./, binaryPaths: string[] = []) {
  const profile = Profile.ofProgram(file, { binaryPaths });
  const { binary } = profile.modules[0];
  const frames = new Map<string, Frame[]>();
  for (const { start, end } of binary.routines.filter(({ symbols }) => matches.test(symbols[0].name))) {
    for (let address = start; address < end; address = advance(address, 2)) {
      const chain = binary.framesAt(address);
      if (chain.length > 0) frames.set(formatAddress(address), chain);
    }
  }
  profile.close();
  return { frames, problems: profile.problems };
}

/** Where `binary` is a debug file, `program` holds its code. */
export function assertLinesEqualSymbolizer(binary: string, matches = /./, program = binary) {
  const ours = framesOf(program, matches);
  const instructions = [...ours.frames].map(([address, source]) => ({ address, source }));
  assertFramesEqualSymbolizer(binary, { listings: [{ instructions }] });
  assert.deepEqual(ours.problems, []);
  return ours;
}
