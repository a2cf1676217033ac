// A program that only calls an empty function, to measure the probes by. It is written out here, byte by byte,
// because the host needs no compiler, and none of the user's code can be known to cost nothing.

import type { FileOffset } from "../../base/address";
import { Machine } from "../../read/binary/elf";
import { CODE_START, hex, tinyProgram, words } from "../tinyProgram";
import type { ProbeSites } from "./sites";

const CALLS = 2000;

/** The function follows the loop. It is `first`, and then `ret`. */
interface Parts {
  machine: number;
  loop: Buffer;
  /** Where in the loop the call returns to. */
  returnSite: number;
  first: Buffer;
  ret: Buffer;
}

/** Its function starts with the same kind of instruction as the real one, and has the same kind of probes. */
export function emptyProgram(real: ProbeSites): { bytes: Buffer; sites: ProbeSites } {
  const { machine, loop, returnSite, first, ret } =
    real.architecture === "aarch64" ? aarch64Parts(real) : x86Parts(real);
  const code = Buffer.concat([loop, first, ret]);
  const entry = (CODE_START + loop.length) as FileOffset;
  const exit = (real.returns === "uretprobe" ? entry : entry + first.length) as FileOffset;
  const returnProbes =
    real.returns === "callers"
      ? { exits: [], returnSites: [(CODE_START + returnSite) as FileOffset] }
      : { exits: [exit], returnSites: [] };
  return {
    bytes: tinyProgram(machine, code),
    sites: {
      ...real,
      entries: [entry],
      ...returnProbes,
      programReturnSites: [],
      isGo: false,
      loopsAtEntry: false,
    },
  };
}

function x86Parts({ first: { mnemonic, operands, transfer } }: ProbeSites): Parts {
  const loop = [
    [hex("bb"), words(CALLS)], // mov ebx, CALLS
    hex("e80d000000"), // again: call function
    hex("ffcb"), // dec ebx
    hex("75f7"), // jnz again
    hex("b83c000000"), // mov eax, 60 (exit)
    hex("31ff"), // xor edi, edi
    hex("0f05"), // syscall
  ];
  let first = "89c8"; // mov eax, ecx
  if (mnemonic === "push" && /^r\w+$/.test(operands)) first = "5058"; // push rax; pop rax
  if (mnemonic === "endbr64") first = "f30f1efa";
  if (mnemonic === "nop") first = "90";
  if (transfer && transfer !== "return" && /^(0x)?[0-9a-f]+$/.test(operands)) first = "eb00"; // jmp to the next
  return {
    machine: Machine.x86_64,
    loop: Buffer.concat(loop.flat()),
    returnSite: 10,
    first: hex(first),
    ret: hex("c3"),
  };
}

function aarch64Parts({ first: { mnemonic, transfer, reference } }: ProbeSites): Parts {
  const loop = words(
    0x52800013 + (CALLS << 5), // mov w19, CALLS
    0x94000006, // again: bl function
    0x71000673, // subs w19, w19, 1
    0x54ffffc1, // b.ne again
    0xd2800000, // mov x0, 0
    0xd2800ba8, // mov x8, 93 (exit)
    0xd4000001, // svc 0
  );
  let first = 0xaa0103e0; // mov x0, x1
  if (mnemonic === "nop") first = 0xd503201f;
  if (transfer ?? (reference !== undefined || mnemonic.startsWith("adr"))) first = 0x10000000; // adr x0, here
  return { machine: Machine.aarch64, loop, returnSite: 8, first: words(first), ret: words(0xd65f03c0) };
}
