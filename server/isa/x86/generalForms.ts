// Instructions on general registers, system instructions, and the x87.

import { numbered } from "../../base/collections";
import type { Access, Register } from "../effects";
import { FLAGS, type Form, type Row, row } from "./form";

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

const INTEGER: Row[] = [
  row("nop endbr{32,64} fnop", "nop", "ignore"),
  row("mov movabs movnti movdiri", "move", "write", { copies: true }),
  row("movzx movsx movsxd movbe", "integer", "write", { copies: true }),
  row("lea", "integer", "write", { addressOnly: true }),
  row("add and or neg", "integer", "update", SETS_FLAGS),
  row("sub xor", "integer", "update", { ...SETS_FLAGS, isIdiom: true }),
  row("adc sbb", "integer", "update", { ...SETS_FLAGS, reads: ["cf"] }),
  row("adcx", "integer", "update", { reads: ["cf"], writes: ["cf"] }),
  row("adox", "integer", "update", { reads: ["of"], writes: ["of"] }),
  row("inc dec", "integer", "update", { writes: ["of", "zf"] }),
  row("not bswap", "integer", "update"),
  row("cmp test", "integer", "read", SETS_FLAGS),
  // A count of zero keeps the flags, but the result does not wait for them, and compilers take them as lost.
  row("shl sal shr sar shld shrd", "integer", "update", SETS_FLAGS),
  row("rol ror btc btr bts", "integer", "update", { writes: ["cf", "of"] }),
  row("rcl rcr", "integer", "update", { reads: ["cf"], writes: ["cf", "of"] }),
  row("bt", "integer", "read", { writes: ["cf", "of"] }),
  // A source of zero leaves the destination as it was.
  row("bsf bsr", "integer", "update", SETS_FLAGS),
  row("popcnt lzcnt tzcnt andn bextr bzhi bls{i,r,msk}", "integer", "write", SETS_FLAGS),
  row("shlx shrx sarx rorx pdep pext", "integer", "write"),
  row("crc32", "crc", "update"),
  row("cbw cwde cdqe", "integer", "read", { reads: ["rax"], writes: ["rax"] }),
  row("cwd", "integer", "read", { reads: ["rax"], writes: ["rdx"], merges: ["rdx"] }),
  row("cdq cqo", "integer", "read", { reads: ["rax"], writes: ["rdx"] }),
  row("clc stc", "integer", "read", { writes: ["cf"] }),
  row("cmc", "integer", "read", { reads: ["cf"], writes: ["cf"] }),
  row("lahf", "integer", "read", { reads: ["cf", "zf"], writes: ["rax"], merges: ["rax"] }),
  row("sahf", "integer", "read", { reads: ["rax"], writes: ["cf", "zf"] }),
  row("xchg", "integer", "exchange"),
  row("xadd", "integer", "exchange", SETS_FLAGS),
  row("cmpxchg", "integer", "update", { reads: ["rax"], writes: ["rax", ...FLAGS] }),
  row("cmpxchg{8,16}b", "integer", "update", {
    reads: ["rax", "rdx", "rbx", "rcx"],
    writes: ["rax", "rdx", "zf"],
  }),
  // The form with one operand is in `wideningForm`.
  row("imul", "multiply", "update", SETS_FLAGS),
  row("mulx", "multiply", "writeTwo", { reads: ["rdx"] }),
  ...CONDITIONS.flatMap(([conditions, reads]) => [
    row(`j${conditions}`, "branch", "read", { reads }),
    row(`set${conditions}`, "integer", "write", { reads }),
    row(`cmov${conditions}`, "integer", "update", { reads }),
  ]),
];

const STACK_AND_BRANCHES: Row[] = [
  row("push", "store", "read", { ...ON_STACK, access: PUSH }),
  row("pop", "load", "write", { ...ON_STACK, access: POP }),
  row("pushfq", "store", "read", { reads: ["rsp", ...FLAGS], writes: ["rsp"], access: PUSH }),
  row("popfq", "system", "read", { reads: ["rsp"], writes: [...FLAGS, "rsp"], access: POP }),
  row("leave", "load", "read", {
    reads: ["rbp"],
    writes: ["rbp", "rsp"],
    access: { ...POP, base: "rbp", step: undefined },
  }),
  // The instruction after a call finds `rsp` as it was.
  row("call", "branch", "read", { reads: ["rsp"], access: { ...PUSH, step: undefined } }),
  row("ret", "branch", "read", { ...ON_STACK, access: POP }),
  row("jmp", "branch", "read"),
  row("jrcxz jecxz", "branch", "read", { reads: ["rcx"] }),
  row("loop", "branch", "read", { reads: ["rcx"], writes: ["rcx"] }),
  row("loope loopne", "branch", "read", { reads: ["rcx", "zf"], writes: ["rcx"] }),
];

const EDX_EAX = ["rax", "rdx"];
const SAVED_STATE = ["st", ...numbered("v", 0, 15)];
const EXTENDED_STATE = [...SAVED_STATE, ...numbered("v", 16, 31), ...numbered("k", 0, 7)];

const SYSTEM: Row[] = [
  row("mfence lfence sfence", "barrier", "read"),
  row("prefetch{,w,wt1,nta,t0,t1,t2}", "prefetch", "read", { addressOnly: true }),
  row("clflush clflushopt clwb cldemote", "system", "read", { addressOnly: true }),
  row("pause hlt int3 int ud{0,1,2} cld std cli sti wait xend emms femms", "system", "read"),
  row("syscall", "system", "read", { reads: ["rax"], writes: ["rax", "rcx", "r11"] }),
  row("cpuid", "system", "read", { reads: ["rax", "rcx"], writes: ["rax", "rbx", "rcx", "rdx"] }),
  row("rdtsc", "system", "read", { writes: EDX_EAX }),
  row("rdtscp", "system", "read", { writes: [...EDX_EAX, "rcx"] }),
  row("xgetbv rdpmc rdmsr rdpkru", "system", "read", { reads: ["rcx"], writes: EDX_EAX }),
  row("xsetbv wrmsr wrpkru", "system", "read", { reads: [...EDX_EAX, "rcx"] }),
  row("rdrand rdseed", "system", "write", SETS_FLAGS),
  row("rdpid rd{fs,gs}base {,v}stmxcsr", "system", "write"),
  row("wr{fs,gs}base incssp{d,q} {,v}ldmxcsr", "system", "read"),
  row("rdssp{d,q}", "system", "update"),
  // An abort resumes at the target of `xbegin`, with its cause in `eax`.
  row("xbegin", "branch", "read", { reads: ["rax"], writes: ["rax"] }),
  row("xabort", "system", "read"),
  row("xtest", "system", "read", SETS_FLAGS),
  row("fxsave{,64}", "system", "write", { reads: SAVED_STATE, isUnsized: true }),
  row("fxrstor{,64}", "system", "read", { writes: SAVED_STATE, isUnsized: true }),
  row("xsave{,c,opt,s}{,64}", "system", "update", {
    reads: [...EDX_EAX, ...EXTENDED_STATE],
    isUnsized: true,
  }),
  row("xrstor{,s}{,64}", "system", "read", {
    reads: [...EDX_EAX, ...EXTENDED_STATE],
    writes: EXTENDED_STATE,
    isUnsized: true,
  }),
];

/** The stack is one register, so whatever changes it also keeps the rest of it. */
const X87 = { reads: ["st"], writes: ["st"] };
const X87_PUSH = { writes: ["st"], merges: ["st"] };

const FLOATING_STACK: Row[] = [
  row("fld", "move", "read", { ...X87_PUSH, copies: true }),
  row("fld{1,z,pi,l2e,l2t,lg2,ln2}", "move", "read", X87_PUSH),
  row("fild fbld", "convert", "read", X87_PUSH),
  row("fst fstp", "move", "write", { ...X87, copies: true }),
  row("fist fistp fisttp fbstp", "convert", "write", X87),
  row("fxch ffree ffreep fincstp fdecstp", "move", "read", X87),
  row("f{add,sub,subr}{,p} fi{add,sub,subr}", "floatAdd", "read", X87),
  row("fmul fmulp fimul", "floatMultiply", "read", X87),
  row("f{div,divr}{,p} fi{div,divr} fprem fprem1", "floatDivide", "read", X87),
  row("fsqrt", "squareRoot", "read", X87),
  row("frndint", "convert", "read", X87),
  row("fabs fchs fxam ftst f{,u}com{,p,pp} ficom{,p}", "floatOther", "read", X87),
  row("f{,u}com{i,ip,pi}", "floatOther", "read", { reads: ["st"], writes: [...FLAGS, "st"] }),
  row("fcmov{,n}b", "floatOther", "read", { ...X87, reads: ["st", "cf"] }),
  row("fcmov{,n}{e,u}", "floatOther", "read", { ...X87, reads: ["st", "zf"] }),
  row("fcmov{,n}be", "floatOther", "read", { ...X87, reads: ["st", "cf", "zf"] }),
  row("f2xm1 fyl2x fyl2xp1 fscale fxtract fsin fcos fsincos fptan fpatan", "system", "read", X87),
  row("fnstsw", "transfer", "write", { reads: ["st"] }),
  row("fnstcw", "system", "write"),
  row("fldcw fnclex", "system", "read"),
  row("fninit", "system", "read", { writes: ["st"] }),
  row("fnstenv fnsave", "system", "write", { ...X87, isUnsized: true }),
  row("fldenv frstor", "system", "read", { ...X87, isUnsized: true }),
];

export const GENERAL_ROWS = [...INTEGER, ...STACK_AND_BRANCHES, ...SYSTEM, ...FLOATING_STACK];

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
export const STRING_ROWS: Row[] = [
  row("movs{b,w,d,q} stos{b,w,d,q}", "store", "write"),
  row("lods{b,w,d,q}", "load", "write"),
  row("cmps{b,w,d,q} scas{b,w,d,q}", "integer", "read", SETS_FLAGS),
];
