// Instructions on general registers, system instructions, and the x87.

import { numbered } from "../../base/collections";
import type { Access, Register } from "../effects";
import { FLAGS, type Form, type TableEntry, entry } from "./form";

const CONDITIONS: [string, Register[]][] = [
  ["{e,ne,s,ns,p,np}", ["zf"]],
  ["{b,ae}", ["cf"]],
  ["{o,no}", ["of"]],
  ["{a,be}", ["cf", "zf"]],
  ["{l,ge,g,le}", ["of", "zf"]],
];

/** A flag that is left undefined counts as written. */
const SETS_FLAGS = { writes: FLAGS };
const STACK_SLOT = { bytes: 8, base: "rsp", scale: 1 };
const PUSH: Access = { ...STACK_SLOT, loads: false, stores: true, offset: -8, step: -8 };
const POP: Access = { ...STACK_SLOT, loads: true, stores: false, offset: 0, step: 8 };
const ON_STACK = { reads: ["rsp"], writes: ["rsp"] };

const INTEGER: TableEntry[] = [
  entry("nop endbr{32,64} fnop", "nop", "ignore"),
  entry("mov movabs movnti movdiri", "move", "write", { copies: true }),
  entry("movzx movsx movsxd movbe", "integer", "write", { copies: true }),
  entry("lea", "integer", "write", { addressOnly: true }),
  entry("add and or neg", "integer", "update", SETS_FLAGS),
  entry("sub xor", "integer", "update", { ...SETS_FLAGS, isIdiom: true }),
  entry("adc sbb", "integer", "update", { ...SETS_FLAGS, reads: ["cf"] }),
  entry("adcx", "integer", "update", { reads: ["cf"], writes: ["cf"] }),
  entry("adox", "integer", "update", { reads: ["of"], writes: ["of"] }),
  entry("inc dec", "integer", "update", { writes: ["of", "zf"] }),
  entry("not bswap", "integer", "update"),
  entry("cmp test", "integer", "read", SETS_FLAGS),
  // A count of zero keeps the flags, but the result does not wait for them, and compilers take them as lost.
  entry("shl sal shr sar shld shrd", "integer", "update", SETS_FLAGS),
  entry("rol ror btc btr bts", "integer", "update", { writes: ["cf", "of"] }),
  entry("rcl rcr", "integer", "update", { reads: ["cf"], writes: ["cf", "of"] }),
  entry("bt", "integer", "read", { writes: ["cf", "of"] }),
  // A source of zero leaves the destination as it was.
  entry("bsf bsr", "integer", "update", SETS_FLAGS),
  entry("popcnt lzcnt tzcnt andn bextr bzhi bls{i,r,msk}", "integer", "write", SETS_FLAGS),
  entry("shlx shrx sarx rorx pdep pext", "integer", "write"),
  entry("crc32", "crc", "update"),
  entry("cbw cwde cdqe", "integer", "read", { reads: ["rax"], writes: ["rax"] }),
  entry("cwd", "integer", "read", { reads: ["rax"], writes: ["rdx"], merges: ["rdx"] }),
  entry("cdq cqo", "integer", "read", { reads: ["rax"], writes: ["rdx"] }),
  entry("clc stc", "integer", "read", { writes: ["cf"] }),
  entry("cmc", "integer", "read", { reads: ["cf"], writes: ["cf"] }),
  entry("lahf", "integer", "read", { reads: ["cf", "zf"], writes: ["rax"], merges: ["rax"] }),
  entry("sahf", "integer", "read", { reads: ["rax"], writes: ["cf", "zf"] }),
  entry("xchg", "integer", "exchange"),
  entry("xadd", "integer", "exchange", SETS_FLAGS),
  entry("cmpxchg", "integer", "update", { reads: ["rax"], writes: ["rax", ...FLAGS] }),
  entry("cmpxchg{8,16}b", "integer", "update", {
    reads: ["rax", "rdx", "rbx", "rcx"],
    writes: ["rax", "rdx", "zf"],
  }),
  // The form with one operand is in `wideningForm`.
  entry("imul", "multiply", "update", SETS_FLAGS),
  entry("mulx", "multiply", "writeTwo", { reads: ["rdx"] }),
  ...CONDITIONS.flatMap(([conditions, reads]) => [
    entry(`j${conditions}`, "branch", "read", { reads }),
    entry(`set${conditions}`, "integer", "write", { reads }),
    entry(`cmov${conditions}`, "integer", "update", { reads }),
  ]),
];

const STACK_AND_BRANCHES: TableEntry[] = [
  entry("push", "store", "read", { ...ON_STACK, access: PUSH }),
  entry("pop", "load", "write", { ...ON_STACK, access: POP }),
  entry("pushfq", "store", "read", { reads: ["rsp", ...FLAGS], writes: ["rsp"], access: PUSH }),
  entry("popfq", "system", "read", { reads: ["rsp"], writes: [...FLAGS, "rsp"], access: POP }),
  entry("leave", "load", "read", {
    reads: ["rbp"],
    writes: ["rbp", "rsp"],
    access: { ...POP, base: "rbp", step: undefined },
  }),
  // The instruction after a call finds `rsp` as it was.
  entry("call", "branch", "read", { reads: ["rsp"], access: { ...PUSH, step: undefined } }),
  entry("ret", "branch", "read", { ...ON_STACK, access: POP }),
  entry("jmp", "branch", "read"),
  entry("jrcxz jecxz", "branch", "read", { reads: ["rcx"] }),
  entry("loop", "branch", "read", { reads: ["rcx"], writes: ["rcx"] }),
  entry("loope loopne", "branch", "read", { reads: ["rcx", "zf"], writes: ["rcx"] }),
];

const EDX_EAX = ["rax", "rdx"];
const SAVED_STATE = ["st", ...numbered("v", 0, 15)];
const EXTENDED_STATE = [...SAVED_STATE, ...numbered("v", 16, 31), ...numbered("k", 0, 7)];

const SYSTEM: TableEntry[] = [
  entry("mfence lfence sfence", "barrier", "read"),
  entry("prefetch{,w,wt1,nta,t0,t1,t2}", "prefetch", "read", { addressOnly: true }),
  entry("clflush clflushopt clwb cldemote", "system", "read", { addressOnly: true }),
  entry("pause hlt int3 int ud{0,1,2} cld std cli sti wait xend emms femms", "system", "read"),
  entry("syscall", "system", "read", { reads: ["rax"], writes: ["rax", "rcx", "r11"] }),
  entry("cpuid", "system", "read", { reads: ["rax", "rcx"], writes: ["rax", "rbx", "rcx", "rdx"] }),
  entry("rdtsc", "system", "read", { writes: EDX_EAX }),
  entry("rdtscp", "system", "read", { writes: [...EDX_EAX, "rcx"] }),
  entry("xgetbv rdpmc rdmsr rdpkru", "system", "read", { reads: ["rcx"], writes: EDX_EAX }),
  entry("xsetbv wrmsr wrpkru", "system", "read", { reads: [...EDX_EAX, "rcx"] }),
  entry("rdrand rdseed", "system", "write", SETS_FLAGS),
  entry("rdpid rd{fs,gs}base {,v}stmxcsr", "system", "write"),
  entry("wr{fs,gs}base incssp{d,q} {,v}ldmxcsr", "system", "read"),
  entry("rdssp{d,q}", "system", "update"),
  // An abort resumes at the target of `xbegin`, with its cause in `eax`.
  entry("xbegin", "branch", "read", { reads: ["rax"], writes: ["rax"] }),
  entry("xabort", "system", "read"),
  entry("xtest", "system", "read", SETS_FLAGS),
  entry("fxsave{,64}", "system", "write", { reads: SAVED_STATE, isUnsized: true }),
  entry("fxrstor{,64}", "system", "read", { writes: SAVED_STATE, isUnsized: true }),
  entry("xsave{,c,opt,s}{,64}", "system", "update", {
    reads: [...EDX_EAX, ...EXTENDED_STATE],
    isUnsized: true,
  }),
  entry("xrstor{,s}{,64}", "system", "read", {
    reads: [...EDX_EAX, ...EXTENDED_STATE],
    writes: EXTENDED_STATE,
    isUnsized: true,
  }),
];

/** The stack is one register, so whatever changes it also keeps the rest of it. */
const X87 = { reads: ["st"], writes: ["st"] };
const X87_PUSH = { writes: ["st"], merges: ["st"] };

const FLOATING_STACK: TableEntry[] = [
  entry("fld", "move", "read", { ...X87_PUSH, copies: true }),
  entry("fld{1,z,pi,l2e,l2t,lg2,ln2}", "move", "read", X87_PUSH),
  entry("fild fbld", "convert", "read", X87_PUSH),
  entry("fst fstp", "move", "write", { ...X87, copies: true }),
  entry("fist fistp fisttp fbstp", "convert", "write", X87),
  entry("fxch ffree ffreep fincstp fdecstp", "move", "read", X87),
  entry("f{add,sub,subr}{,p} fi{add,sub,subr}", "floatAdd", "read", X87),
  entry("fmul fmulp fimul", "floatMultiply", "read", X87),
  entry("f{div,divr}{,p} fi{div,divr} fprem fprem1", "floatDivide", "read", X87),
  entry("fsqrt", "squareRoot", "read", X87),
  entry("frndint", "convert", "read", X87),
  entry("fabs fchs fxam ftst f{,u}com{,p,pp} ficom{,p}", "floatOther", "read", X87),
  entry("f{,u}com{i,ip,pi}", "floatOther", "read", { reads: ["st"], writes: [...FLAGS, "st"] }),
  entry("fcmov{,n}b", "floatOther", "read", { ...X87, reads: ["st", "cf"] }),
  entry("fcmov{,n}{e,u}", "floatOther", "read", { ...X87, reads: ["st", "zf"] }),
  entry("fcmov{,n}be", "floatOther", "read", { ...X87, reads: ["st", "cf", "zf"] }),
  entry("f2xm1 fyl2x fyl2xp1 fscale fxtract fsin fcos fsincos fptan fpatan", "system", "read", X87),
  entry("fnstsw", "transfer", "write", { reads: ["st"] }),
  entry("fnstcw", "system", "write"),
  entry("fldcw fnclex", "system", "read"),
  entry("fninit", "system", "read", { writes: ["st"] }),
  entry("fnstenv fnsave", "system", "write", { ...X87, isUnsized: true }),
  entry("fldenv frstor", "system", "read", { ...X87, isUnsized: true }),
];

export const GENERAL_TABLE = [...INTEGER, ...STACK_AND_BRANCHES, ...SYSTEM, ...FLOATING_STACK];

/** `mul`, `div` and their signed twins with one operand, which work on `rdx:rax`, or on `ax` for bytes. */
export function wideningForm(mnemonic: string, bits: number): Form {
  const results = bits === 8 ? ["rax"] : EDX_EAX;
  const divides = mnemonic.endsWith("div");
  return {
    operation: divides ? "divide" : "multiply",
    first: "read",
    reads: divides ? results : ["rax"],
    writes: [...results, ...FLAGS],
    merges: bits < 32 ? results : [],
  };
}

/** String instructions name their operands. The pointers among them move on, which the caller adds. */
export const STRING_TABLE: TableEntry[] = [
  entry("movs{b,w,d,q} stos{b,w,d,q}", "store", "write"),
  entry("lods{b,w,d,q}", "load", "write"),
  entry("cmps{b,w,d,q} scas{b,w,d,q}", "integer", "read", SETS_FLAGS),
];
