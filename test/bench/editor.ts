// How long the language server takes to answer, once a profile is open.

import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { startServer } from "../support/languageServer";
import { withSyntheticSpe } from "../support/syntheticSpe";
import { writeRepeated } from "./recordings";
import { median } from "./timing";

const SAMPLES = 100_000;
const FUNCTIONS = 40;
/** A person reads for longer than this between two clicks. */
const PAUSE_MS = 300;

async function timeEach<T>(title: string, items: T[], act: (item: T) => Promise<unknown>) {
  const times = [];
  for (const item of items) {
    await delay(PAUSE_MS);
    const start = performance.now();
    await act(item);
    times.push(performance.now() - start);
  }
  console.log(
    `  ${title.padEnd(48)} median ${median(times).toFixed(0)} ms, worst ${Math.max(...times).toFixed(0)} ms`,
  );
}

export async function benchEditor(python: string) {
  // Synthetic SPE records give it events to switch between.
  const recording = writeRepeated(python, SAMPLES, `${python}.spe`);
  fs.writeFileSync(recording, withSyntheticSpe(fs.readFileSync(recording)));
  const server = await startServer(path.dirname(recording));
  const { functions, events } = await server.ask("asmheat/open", { path: recording });
  const [hottest, ...others] = functions.flatMap(({ listing }) => listing ?? []).slice(0, FUNCTIONS + 1);
  const list = (uri: string) => server.ask("asmheat/listing", { uri });
  const switchTo =
    (uri: string) =>
    async ({ name }) => {
      await server.ask("asmheat/selectEvent", { event: name });
      await list(uri);
    };
  console.log("The language server, with CPython open");
  await timeEach("The first listing, of the interpreter loop", [hottest], list);
  await timeEach(`The listing of each of the next ${FUNCTIONS} functions`, others, list);
  await timeEach("Another event, and an ordinary listing in it", events, switchTo(others[0]));
  await timeEach("Another event, and the interpreter loop in it", events, switchTo(hottest));
  server.child.kill();
}
