// Floating point, NEON and SVE, apart from loads and stores. A destructive SVE form names its destination
// twice and a merging one has a `/m` predicate, so both count as "write" here.

import { FAULTS, FLAGS, type TableEntry } from "./form";

/** The mnemonics that halve the width of each lane, with each of the given endings. */
function narrowing(endings: string): string {
  const stems = ["{,r}{add,sub}hn", "{,r}shrn", "{s,u}q{,r}shrn", "sq{,r}shrun", "{,sq,uq}xtn", "sqxtun"];
  return stems.map((stem) => stem + endings).join(" ");
}

export const VECTOR_TABLE: TableEntry[] = [
  [{ operation: "floatAdd", role: "write" }, "fadd fsub fsubr fabd faddp fcadd"],
  [{ operation: "floatMultiply", role: "write" }, "fmul fmulx fnmul fscale ftsmul"],
  [{ operation: "floatMultiplyAdd", role: "write" }, "f{,n}m{add,sub} frecps frsqrts ftmad"],
  [
    { operation: "floatMultiplyAdd", role: "update" },
    "f{,n}m{la,ls,ad,sb} fcmla fml{a,s}l{,2,b,t} bfmlal{b,t} bfdot {,b}fmmla",
  ],
  [{ operation: "floatDivide", role: "write" }, "fdiv fdivr"],
  [{ operation: "squareRoot", role: "write" }, "fsqrt"],
  [
    { operation: "floatOther", role: "write" },
    `fabs fneg f{max,min}{,nm}{,p} fcm{eq,ne,ge,gt,le,lt,uo} fac{ge,gt} {f,u}{recp,rsqrt}e frecpx
     fexpa flogb ftssel`,
  ],
  [{ operation: "floatOther", role: "write", reads: FLAGS }, "fcsel"],
  [{ operation: "floatOther", role: "read", writes: FLAGS }, "fcmp fcmpe"],
  [{ operation: "floatOther", role: "read", reads: FLAGS, writes: FLAGS }, "fccmp fccmpe"],
  [
    { operation: "convert", role: "write" },
    `fcvt{,l,l2,lt,n,x,xn} fcvt{a,m,n,p,z}{s,u} {s,u}cvtf bfcvt{,n} frint{a,i,m,n,p,x,z} frint{32,64}{x,z}`,
  ],
  [{ operation: "convert", role: "write", writes: FLAGS }, "fjcvtzs"],
  [{ operation: "convert", role: "merge" }, "{fcvt,fcvtx,bfcvt}n{2,t}"],

  [
    { operation: "vectorInteger", role: "write" },
    `abs not cnt cnot subr addp sq{abs,neg} cm{eq,ge,gt,hi,hs,le,lt,tst} {s,u}{max,min}{,p} {s,u}abd
     {s,u}{h,q}{add,sub,subr} {s,u}rhadd {s,u}addlp {s,u}{add,sub}{l,w}{,2,b,t} {s,u}abdl{,2,b,t}
     saddlbt ssubl{bt,tb} shl {s,u}{,r}shr {s,u}{,q}{,r}shl{,r} sqshlu {,s,u}shll{,2} {s,u}shll{b,t}
     {s,u}xtl{,2} {lsl,lsr,asr}r asrd ${narrowing("{,b}")} {,sq}cadd eor3 bcax xar bsl{1,2}n nbsl
     bdep bext bgrp histcnt histseg index sel dupm`,
  ],
  [
    { operation: "vectorInteger", role: "update" },
    `bsl bit bif {s,u}aba {s,u}abal{,2,b,t} {s,u}adalp {s,u}{,r}sra suqadd usqadd {adc,sbc}l{b,t} {s,u}clamp`,
  ],
  [{ operation: "vectorInteger", role: "merge" }, `${narrowing("{2,t}")} sli sri eorbt eortb`],
  [{ operation: "vectorMultiply", role: "write" }, "pmul {s,u}mull{2,b,t} sq{,r}dmulh sqdmull{,2,b,t}"],
  [
    { operation: "vectorMultiply", role: "update" },
    `mla mls mad msb {s,u,sqd}ml{a,s}l{,2,b,t} sqdml{a,s}lbt sqrdml{a,s}h cmla sqrdcmlah
     {s,u,us,su,c}dot {s,u,us}mmla`,
  ],
  [
    { operation: "shuffle", role: "write" },
    "dup ins {s,u}mov ext tbl {zip,uzp,trn}{1,2} rev{b,h,w,d} {s,u,p}unpk{lo,hi} splice compact {,c}last{a,b}",
  ],
  [{ operation: "shuffle", role: "merge" }, "tbx"],
  [{ operation: "shuffle", role: "update" }, "insr"],
  [
    { operation: "reduce", role: "write" },
    "{,s,u,f}addv {s,u}addlv {s,u,f}{max,min}v f{max,min}nmv andv orv eorv fadda",
  ],
  [{ operation: "crypto", role: "write" }, "aes{,i}mc pmull{,2,b,t} sha1h rax1 sm3ss1 sm4ekey"],
  [
    { operation: "crypto", role: "update" },
    "aes{e,d} sha1{c,m,p} sha{1,256,512}su{0,1} sha{256,512}h{,2} sm3partw{1,2} sm3tt{1,2}{a,b} sm4e",
  ],

  [{ operation: "predicate", role: "write" }, "ptrue pfalse nand nor brk{a,b,n,pa,pb} cntp"],
  [
    { operation: "predicate", role: "write", writes: FLAGS },
    `{ptrue,nand,nor,not,mov,eor,orr,orn}s brk{a,b,n,pa,pb}s pfirst pnext {,n}match
     while{ge,gt,hi,hs,le,lo,ls,lt,rw,wr} cmp{eq,ne,ge,gt,hi,hs,le,lo,ls,lt}`,
  ],
  [{ operation: "predicate", role: "read", writes: FLAGS }, "ptest"],
  [{ operation: "predicate", role: "write", reads: FAULTS }, "rdffr"],
  [{ operation: "predicate", role: "write", reads: FAULTS, writes: FLAGS }, "rdffrs"],
  [{ operation: "predicate", role: "read", writes: FAULTS }, "setffr wrffr"],
];
