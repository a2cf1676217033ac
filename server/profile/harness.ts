// A benchmark harness runs for a fixed time, and does more iterations of faster code. Its samples and its times then say
// nothing of a change.

import { baseName } from "../base/text";
import { Binary } from "../read/binary/binary";
import type { Profile } from "./profile";

/** Go's, Cargo's and Google Benchmark's. */
const HARNESS_ARGUMENT = /^(-(test\.)?bench(=|$)|--bench$|--benchmark_)/;
const FIXED_ITERATIONS = /(benchtime|benchmark_min_time)[= ]\d+x\b/;
const GOOGLE_BENCHMARK = { library: /^libbenchmark\.so/, symbol: "_ZN9benchmark5State16StartKeepRunningEv" };

export function runsForFixedTime({ recording, usedModules }: Profile): boolean {
  const args = recording.setup?.command?.slice(1) ?? [];
  if (FIXED_ITERATIONS.test(args.join(" "))) return false;
  if (args.some((argument) => HARNESS_ARGUMENT.test(argument))) return true;
  if (recording.modules.some(({ path }) => GOOGLE_BENCHMARK.library.test(baseName(path)))) return true;
  const program = usedModules.find(({ binary }) => binary instanceof Binary && binary.code.isProgram)?.binary;
  return program instanceof Binary && program.routinesWithSymbol(GOOGLE_BENCHMARK.symbol).length > 0;
}
