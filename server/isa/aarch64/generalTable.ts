// Integer, branch and system instructions. Many of the integer mnemonics serve vectors and predicates too.

import { FLAGS, type TableEntry } from "./form";

const CONDITION = "{eq,ne,hs,lo,mi,pl,vs,vc,hi,ls,ge,lt,gt,le}";
const LINK = ["x30"];

export const GENERAL_TABLE: TableEntry[] = [
  [{ operation: "move", role: "write" }, "mov movz movn adr adrp fmov movi mvni movprfx"],
  [
    { operation: "integer", role: "write" },
    `add sub neg and orr orn eor eon bic mvn lsl lsr asr ror extr {s,u}bf{m,x,iz} {s,u}xt{b,h,w}
     cls clz rbit rev{,16,32,64} addg subg subp gmi irg pacga addvl addpl rdvl cnt{b,h,w,d}`,
  ],
  [{ operation: "integer", role: "write", writes: FLAGS }, "adds subs negs ands bics subps"],
  [
    { operation: "integer", role: "write", reads: FLAGS },
    "adc sbc ngc csel cs{inc,inv,neg} cset{,m} c{inc,inv,neg}",
  ],
  [{ operation: "integer", role: "write", reads: FLAGS, writes: FLAGS }, "adcs sbcs ngcs"],
  [{ operation: "integer", role: "read", writes: FLAGS }, "cmp cmn tst cmpp"],
  [
    { operation: "integer", role: "read", reads: FLAGS, writes: FLAGS },
    "ccmp ccmn cfinv rmif setf{8,16} axflag xaflag cterm{eq,ne}",
  ],
  [{ operation: "integer", role: "merge" }, "movk bfm bfi bfc bfxil"],
  [
    { operation: "integer", role: "update" },
    "{,sq,uq}{inc,dec}{b,h,w,d,p} {pac,aut}{i,d}{,z}{a,b} xpac{i,d}",
  ],
  [{ operation: "integer", role: "read", reads: [...LINK, "sp"], writes: LINK }, "{pac,aut}i{a,b}sp"],
  [{ operation: "integer", role: "read", reads: LINK, writes: LINK }, "{pac,aut}i{a,b}z xpaclri"],
  [{ operation: "integer", role: "read", reads: ["x17", "x16"], writes: ["x17"] }, "{pac,aut}i{a,b}1716"],
  [{ operation: "multiply", role: "write" }, "mul m{add,sub,neg} {s,u}m{add,sub,neg,ul}l {s,u}mulh"],
  [{ operation: "divide", role: "write" }, "{s,u}div{,r}"],
  [{ operation: "crc", role: "write" }, "crc32{,c}{b,h,w,x}"],

  [{ operation: "branch", role: "read" }, "b {b,bc}.{al,nv} br bra{a,b}{,z} {c,t}b{z,nz} ret"],
  [{ operation: "branch", role: "read", reads: FLAGS }, `{b,bc}.${CONDITION}`],
  [{ operation: "branch", role: "read", writes: LINK }, "bl blr blra{a,b}{,z}"],
  [{ operation: "branch", role: "read", reads: [...LINK, "sp"] }, "reta{a,b}"],

  [{ operation: "nop", role: "read" }, "nop bti"],
  [{ operation: "barrier", role: "read" }, "dmb dsb isb sb csdb ssbb pssbb"],
  [
    { operation: "system", role: "read" },
    `svc hvc smc brk hlt udf eret{,aa,ab} yield wf{e,i}{,t} sev{,l} clrex esb psb tsb dgh
     msr sys dc ic at tlbi`,
  ],
  [{ operation: "system", role: "write" }, "mrs sysl"],
];

/** Where the first or last operand changes what a mnemonic does. Each key is the mnemonic and that operand. */
export const SPECIAL_CASES: TableEntry[] = [
  [{ operation: "branch", role: "read", reads: LINK }, "ret:"],
  [{ operation: "integer", role: "write", reads: FLAGS }, "mrs:nzcv"],
  [{ operation: "integer", role: "read", writes: FLAGS }, "msr:nzcv"],
  [{ operation: "move", role: "write" }, "mrs:tpidr{,ro}_el0"],
  [{ operation: "system", role: "write", writes: FLAGS }, "mrs:rndr{,rs}"],
];
