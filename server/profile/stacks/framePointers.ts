// How to get frame pointers, in the words of the language that the code was written in.

import { Machine } from "../../read/binary/elf";
import { isSystemPath } from "../../read/perf/modules";
import type { ProfiledFunction, ProfiledModule } from "../module";

export const USE_DWARF = `--call-graph dwarf (a target's "callGraph": "dwarf")`;

/** Rust's v0 names, and its legacy ones, which end in a hash. */
const RUST_SYMBOL = /^_R|^_ZN.*17h[0-9a-f]{16}E/;
const ASSEMBLY_FILE = /\.(s|asm)$/i;

/** `hosts` are the functions at which stacks end, worst first. */
export function framePointerAdvice(module: ProfiledModule, hosts: ProfiledFunction[]): string {
  const { recorded, binary, name } = module;
  if (recorded.kind === "jit" || recorded.kind === "anonymous")
    return "They end in generated code. Run Java with -XX:+PreserveFramePointer; Node.js and .NET keep frame pointers by default.";
  if (!binary) return `They end in ${name}, which may lack frame pointers.`;
  if (binary.machine === Machine.arm)
    return `On 32-bit Arm the kernel follows only APCS frames. Build ${name} with gcc -marm -mapcs-frame -fno-omit-frame-pointer.`;
  const lacks = `Code in ${name} keeps no frame pointer.`;
  if (binary.isGo)
    return `${lacks} Go's own code does, so look at its assembly or cgo, or record with ${USE_DWARF}.`;
  if (isSystemPath(recorded.path)) return `${lacks} It is the system's, so record with ${USE_DWARF}.`;
  const worst = hosts.find((host) => host.module === module);
  return `${lacks} ${howToBuild(worst)}, or record with ${USE_DWARF}.`;
}

function howToBuild(host: ProfiledFunction | undefined): string {
  const routine = host?.routine;
  if (RUST_SYMBOL.test(routine?.symbols.at(0)?.name ?? ""))
    return 'Build it with RUSTFLAGS="-C force-frame-pointers=yes"';
  const file = routine && host.module.binary?.framesAt(routine.start).at(-1)?.file;
  return ASSEMBLY_FILE.test(file ?? "")
    ? "Set one up in the assembly's prologue"
    : "Build it with -fno-omit-frame-pointer -mno-omit-leaf-frame-pointer";
}
