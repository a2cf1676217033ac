// Measures how many cycles a host's core runs in a second, where no PMU counts them. The clock that a CPU states can be
// a third too low. A chain of additions takes one cycle for each on every core, so a tiny program times one.

import { Machine } from "../../read/binary/elf";
import { hex, tinyProgram, words } from "../tinyProgram";
import type { Facts } from "./facts";
import type { Host } from "./host/host";
import { commandLine, printBytes, quotePath } from "./host/shell";

const CHAIN_LENGTH = 16;
/** That takes about 5 ms. */
const LAPS = 2 ** 20;
const TIMINGS = 11;
/** A result outside these is that of an emulator, or of a failure. */
const PLAUSIBLE_HERTZ = { least: 0.3e9, most: 8e9 };

/**
 * The program runs under the same `perfArguments` as the user's did. Interrupts then take the same part of both times,
 * which on a virtual machine is over a tenth. Undefined if it cannot run.
 */
export async function measureClockRate(
  host: Host,
  facts: Facts,
  perfArguments: string[],
): Promise<number | undefined> {
  const record = `${quotePath(facts.perf.command)} ${commandLine(["record", "-o", "/dev/null", ...perfArguments])}`;
  const { reports } = await host.ask(`
folder=$(mktemp -d "\${TMPDIR:-/tmp}/asmheat-clock-XXXXXX") || exit
trap 'rm -rf "$folder"' EXIT
${printBytes(clockProgram(facts.architecture))} >"$folder/clock" && chmod +x "$folder/clock" &&
  ${record} -- /bin/sh -c 'exec "$0" >"$0.times"' "$folder/clock" >/dev/null &&
  report times "$(od -An -v -tu8 "$folder/clock.times" | tr '\\n' ' ')"`);
  return hertzOf((reports.at(0)?.value ?? "").trim().split(/\s+/).map(Number));
}

/** `numbers` are the seconds and nanoseconds of the thread's CPU time, after each chain. The median leaves out a cold start. */
function hertzOf(numbers: number[]): number | undefined {
  const secondsAt = (index: number): number => numbers[2 * index] + numbers[2 * index + 1] / 1e9;
  const times = Array.from({ length: TIMINGS }, (_, index) => secondsAt(index + 1) - secondsAt(index));
  const hertz = (CHAIN_LENGTH * LAPS) / times.sort((a, b) => a - b)[TIMINGS >> 1];
  return hertz >= PLAUSIBLE_HERTZ.least && hertz <= PLAUSIBLE_HERTZ.most ? hertz : undefined;
}

export function clockProgram(architecture: string): Buffer {
  return architecture === "aarch64" ? aarch64Program() : x86Program();
}

/** It adds a register, since some cores add a constant in no time at all. */
function x86Program(): Buffer {
  const code = [
    [hex("bb"), words(TIMINGS + 1)], // mov ebx, TIMINGS + 1
    [hex("b9"), words(LAPS)], // again: mov ecx, LAPS
    hex("4801c8".repeat(CHAIN_LENGTH)), // lap: add rax, rcx
    hex("ffc975cc"), // dec ecx; jnz lap
    hex("b8e4000000bf03000000488d7424f00f05"), // clock_gettime(CLOCK_THREAD_CPUTIME_ID, rsp - 16)
    hex("b801000000bf01000000ba100000000f05"), // write(1, rsi, 16)
    hex("ffcb75a1"), // dec ebx; jnz again
    hex("b83c00000031ff0f05"), // exit(0)
  ];
  return tinyProgram(Machine.x86_64, Buffer.concat(code.flat()));
}

function aarch64Program(): Buffer {
  const code = [
    words(0xd10043ff, 0x52800013 + ((TIMINGS + 1) << 5)), // sub sp, sp, 16; mov w19, TIMINGS + 1
    words(0x52a00009 + ((LAPS >> 16) << 5)), // again: mov w9, LAPS
    words(...Array<number>(CHAIN_LENGTH).fill(0x8b09014a)), // lap: add x10, x10, x9
    words(0x71000529, 0x54fffde1), // subs w9, w9, 1; b.ne lap
    words(0xd2800060, 0x910003e1, 0xd2800e28, 0xd4000001), // clock_gettime(CLOCK_THREAD_CPUTIME_ID, sp)
    words(0xd2800020, 0xd2800202, 0xd2800808, 0xd4000001), // write(1, x1, 16)
    words(0x71000673, 0x54fffc81), // subs w19, w19, 1; b.ne again
    words(0xd2800000, 0xd2800ba8, 0xd4000001), // exit(0)
  ];
  return tinyProgram(Machine.aarch64, Buffer.concat(code));
}
