// A benchmark harness runs for a fixed time, and does more iterations of faster code. Its samples and its times then say
// nothing of a change.

import { baseName } from "../base/text";
import { Binary } from "../read/binary/binary";
import type { Profile } from "./profile";

/** Go's and Google Benchmark's. Cargo's `--bench` is also given to programs that do a fixed amount of work. */
const HARNESS_ARGUMENT = /^(-test\.bench(=|$)|-bench=|--benchmark_)/;
const FIXED_ITERATIONS = /(benchtime|benchmark_min_time)[= ]\d+x\b/;
/** In the mangled names of libtest and of Criterion. */
const RUST_HARNESS = /4test5bench|9criterion/;
const GOOGLE_BENCHMARK = { library: /^libbenchmark\.so/, symbol: "_ZN9benchmark5State16StartKeepRunningEv" };

export function areHarnessArguments(args: string[]): boolean {
  return !FIXED_ITERATIONS.test(args.join(" ")) && args.some((argument) => HARNESS_ARGUMENT.test(argument));
}

export function runsForFixedTime({ recording, usedModules }: Profile): boolean {
  const args = recording.setup?.command?.slice(1) ?? [];
  if (FIXED_ITERATIONS.test(args.join(" "))) return false;
  if (areHarnessArguments(args)) return true;
  if (recording.modules.some(({ path }) => GOOGLE_BENCHMARK.library.test(baseName(path)))) return true;
  const program = usedModules.find(({ binary }) => binary instanceof Binary && binary.code.isProgram)?.binary;
  if (!(program instanceof Binary)) return false;
  const isRustHarness =
    args.includes("--bench") &&
    program.routines.some(({ symbols }) => RUST_HARNESS.test(symbols.at(0)?.name ?? ""));
  return isRustHarness || program.routinesWithSymbol(GOOGLE_BENCHMARK.symbol).length > 0;
}
