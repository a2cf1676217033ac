// MMX, SSE, AVX and AVX-512.

import { numbered } from "../../base/collections";
import { expand } from "../mnemonics";
import { entry, FLAGS, type Form, type Role, type TableEntry } from "./form";

const COPIES = { copies: true };
const IDIOM = { isIdiom: true };
const FLOATS = "{ps,pd,ss,sd}";
const SIZES = "{b,w,d,q}";
const PREDICATES = "{,eq,lt,le,unord,neq,nlt,nle,ord}";
const AVX_PREDICATES =
  "{eq_uq,nge,ngt,false,neq_oq,ge,gt,true,eq_os,lt_oq,le_oq,unord_s,neq_us,nlt_uq,nle_uq,ord_s,eq_us,nge_uq,ngt_uq,false_os,neq_os,ge_oq,gt_oq,true_us}";

/** Each has a twin that starts with `v` and takes the old value of its destination as one more operand. */
const WITH_TWINS: TableEntry[] = [
  entry("mov{a,u,nt}{ps,pd} movdq{a,u} movntdq{,a} lddqu movd movq", "move", "write", COPIES),
  // From memory these clear the rest, which the caller knows.
  entry("movss movsd", "shuffle", "merge", COPIES),
  entry("mov{l,h}{ps,pd} movhlps movlhps pinsr{b,w,d,q} insertps", "shuffle", "merge"),
  entry("movddup", "shuffle", "write", COPIES),
  entry("movs{l,h}dup pshuf{d,lw,hw} pmov{s,z}x{bw,bd,bq,wd,wq,dq}", "shuffle", "write"),
  entry(`pextr${SIZES} extractps`, "transfer", "write", COPIES),
  entry("pmovmskb movmskp{s,d}", "transfer", "write"),
  entry(
    "shufp{s,d} unpck{l,h}p{s,d} pshufb palignr punpck{l,h}{bw,wd,dq,qdq} pack{ss,us}{wb,dw} ps{l,r}ldq",
    "shuffle",
    "update",
  ),
  entry(`{add,sub}${FLOATS} {addsub,hadd,hsub}p{s,d}`, "floatAdd", "update"),
  entry(`mul${FLOATS} dpp{s,d}`, "floatMultiply", "update"),
  entry(`div${FLOATS}`, "floatDivide", "update"),
  entry("sqrtp{s,d}", "squareRoot", "write"),
  entry("sqrts{s,d}", "squareRoot", "merge"),
  entry(`{min,max}${FLOATS} cmp${PREDICATES}${FLOATS}`, "floatOther", "update"),
  entry("{rcp,rsqrt}ps", "floatOther", "write"),
  entry("{rcp,rsqrt}ss", "floatOther", "merge"),
  entry("{,u}comiss", "floatOther", "read", { writes: FLAGS, bytes: 4 }),
  entry("{,u}comisd", "floatOther", "read", { writes: FLAGS, bytes: 8 }),
  entry("roundp{s,d} cvt{,t}{ps,pd}2dq cvtdq2p{s,d} cvtps2pd cvtpd2ps cvt{,t}s{s,d}2si", "convert", "write"),
  entry("rounds{s,d} cvtsi2s{s,d} cvtss2sd cvtsd2ss", "convert", "merge"),
  entry(
    `pxor pandn {xor,andn}p{s,d} psub${SIZES} psub{s,us}{b,w} pcmp{eq,gt}${SIZES}`,
    "vectorInteger",
    "update",
    IDIOM,
  ),
  entry(
    `pand por {and,or}p{s,d} padd${SIZES} padd{s,us}{b,w} pavg{b,w} p{min,max}{s,u}{b,w,d} psign{b,w,d} ph{add,sub}{w,d,sw}
     ps{ll,rl}{w,d,q} psra{w,d} psadbw mpsadbw blend{,v}p{s,d} pblendw pblendvb`,
    "vectorInteger",
    "update",
  ),
  entry("pabs{b,w,d}", "vectorInteger", "write"),
  entry("ptest", "vectorInteger", "read", { writes: FLAGS }),
  entry("phminposuw", "reduce", "write"),
  entry("pmul{lw,ld,hw,huw,hrsw,dq,udq} pmaddwd pmaddubsw", "vectorMultiply", "update"),
  entry("pcmpistri", "reduce", "read", { writes: ["rcx", ...FLAGS] }),
  entry("pcmpistrm", "reduce", "read", { writes: ["v0", ...FLAGS] }),
  entry("pcmpestri", "reduce", "read", { reads: ["rax", "rdx"], writes: ["rcx", ...FLAGS] }),
  entry("pcmpestrm", "reduce", "read", { reads: ["rax", "rdx"], writes: ["v0", ...FLAGS] }),
  entry("aes{enc,dec}{,last} pclmulqdq gf2p8{mulb,affineqb,affineinvqb}", "crypto", "update"),
  entry("aesimc aeskeygenassist", "crypto", "write"),
  entry("maskmovdqu", "store", "read", {
    reads: ["rdi"],
    access: { loads: false, stores: true, base: "rdi", scale: 1, offset: 0 },
  }),
];

const WITHOUT_TWINS: TableEntry[] = [
  entry("movntq movnts{s,d} movq2dq movdq2q", "move", "write", COPIES),
  entry("extrq insertq", "shuffle", "update"),
  entry("pshufw", "shuffle", "write"),
  entry("cvt{,t}p{s,d}2pi cvtpi2pd", "convert", "write"),
  entry("cvtpi2ps", "convert", "merge"),
  entry("sha1{rnds4,nexte,msg1,msg2} sha256msg{1,2}", "crypto", "update"),
  entry("sha256rnds2", "crypto", "update", { reads: ["v0"] }),
];

const BLOCKS = "{f,i}{128,32x4,32x8,64x2,64x4}";

const AVX_ONLY: TableEntry[] = [
  // The low halves, which are all that the code after it may use, stay as they are.
  entry("vzeroupper", "nop", "read"),
  entry("vzeroall", "move", "read", { writes: numbered("v", 0, 15) }),
  entry("vmovdqa{32,64} vmovdqu{8,16,32,64}", "move", "write", COPIES),
  entry(
    `vbroadcasts{s,d} vpbroadcast${SIZES} vbroadcast${BLOCKS} vbroadcast{f,i}32x2 vextract${BLOCKS}`,
    "shuffle",
    "write",
    COPIES,
  ),
  entry("vmaskmovp{s,d} vpmaskmov{d,q}", "move", "write", { ...COPIES, isUnsized: true }),
  entry(
    `vinsert${BLOCKS} vperm2{f,i}128 vperm{b,w,d,q,ps,pd} vpermilp{s,d} valign{d,q} vshuf{f,i}{32x4,64x2} vpmultishiftqb
     vpmov{,s,us}{wb,db,dw,qb,qw,qd}`,
    "shuffle",
    "write",
  ),
  entry(`v{compress,expand}p{s,d} vp{compress,expand}${SIZES}`, "shuffle", "write", { isUnsized: true }),
  entry("vperm{i2,t2}{b,w,d,q,ps,pd}", "shuffle", "update"),
  entry(
    `vf{,n}m{add,sub}{132,213,231}${FLOATS} vfm{addsub,subadd}{132,213,231}p{s,d}`,
    "floatMultiplyAdd",
    "update",
  ),
  entry(`vf{,n}m{add,sub}${FLOATS} vfm{addsub,subadd}p{s,d}`, "floatMultiplyAdd", "write"),
  entry(
    `vcmp${AVX_PREDICATES}${FLOATS} v{rcp14,rsqrt14,rcp28,rsqrt28,getexp,getmant,scalef,range,reduce,fpclass}${FLOATS}`,
    "floatOther",
    "write",
  ),
  entry(`vfixupimm${FLOATS}`, "floatOther", "update"),
  entry("vtestp{s,d}", "vectorInteger", "read", { writes: FLAGS }),
  entry(
    `vrndscale${FLOATS} vcvtph2ps vcvtps2ph vcvt{,t}p{s,d}2{udq,qq,uqq} vcvt{udq,qq,uqq}2p{s,d} vcvt{,t}s{s,d}2usi`,
    "convert",
    "write",
  ),
  entry("vcvtusi2s{s,d}", "convert", "mergeSecond"),
  entry("vp{xor,andn}{d,q}", "vectorInteger", "write", IDIOM),
  entry(
    `vp{and,or}{d,q} vp{min,max}{s,u}q vpabsq vpsraq vps{ll,rl,ra}v{w,d,q} vpro{l,r}{,v}{d,q} vpsh{l,r}d{w,d,q} vpblendd
     vpopcnt${SIZES} vp{lzcnt,conflict}{d,q} vdbpsadbw vpshufbitqmb
     vpcmp{,lt,le,neq,nlt,nle,false,true}{,u}${SIZES} vpcmpequ${SIZES} vptest{,n}m${SIZES}`,
    "vectorInteger",
    "write",
  ),
  entry(`vpblendm${SIZES} vblendmp{s,d}`, "vectorInteger", "write", { blends: true }),
  entry("vpternlog{d,q} vpsh{l,r}dv{w,d,q}", "vectorInteger", "update"),
  entry("vpmullq", "vectorMultiply", "write"),
  entry("vpdp{busd,wssd}{,s} vpmadd52{l,h}uq", "vectorMultiply", "update"),
  entry(`vpmovm2${SIZES} vpmov${SIZES}2m vpbroadcastm{b2q,w2d}`, "transfer", "write"),
  entry("vgather{d,q}p{s,d} vpgather{d,q}{d,q}", "gather", "update", { isUnsized: true }),
  entry("vscatter{d,q}p{s,d} vpscatter{d,q}{d,q}", "scatter", "write", { isUnsized: true }),
];

export const MASK_TABLE: TableEntry[] = [
  entry(`kmov${SIZES}`, "move", "write", COPIES),
  entry(`k{and,andn,or,xnor,not,add,shiftl,shiftr}${SIZES} kunpck{bw,wd,dq}`, "predicate", "write"),
  entry(`kxor${SIZES}`, "predicate", "write", IDIOM),
  entry(`k{,or}test${SIZES}`, "predicate", "read", { writes: FLAGS }),
];

/** The first that matches gives the width of a lane, by its captured part. For a conversion it is the result's. */
const LANE_PATTERNS = [
  /^v?cvt.*2(ps|pd|ss|sd|ph)$/,
  /^v?cvtt?(ps|pd|ss|sd)2/,
  /^v?punpck[lh]([bwdq])/,
  /^v?pack..[wd]([bw])$/,
  /^v?p(?!erm.*p[sd]$).*([bwdq])$/,
  /^(?!k).*(ps|pd|ss|sd)$/,
  /^v.*?(8|16|32|64)(?:x\d)?$/,
  /^v?mov([dq])$/,
];
const LANE_BITS: Record<string, number> = {
  b: 8,
  w: 16,
  d: 32,
  q: 64,
  ph: 16,
  ps: 32,
  ss: 32,
  pd: 64,
  sd: 64,
};
/** These work on the whole register, so lanes make no difference. */
const WHOLE_REGISTER = /^v?(pand|ps[lr]ldq|pclmulqdq)$/;
const DEFAULT_LANE_BITS = 64;

export function laneBitsOf(mnemonic: string): number {
  if (WHOLE_REGISTER.test(mnemonic)) return DEFAULT_LANE_BITS;
  const size = LANE_PATTERNS.map((pattern) => pattern.exec(mnemonic)?.[1]).find(Boolean);
  return size === undefined ? DEFAULT_LANE_BITS : (LANE_BITS[size] ?? Number(size));
}

const TWIN_ROLES: Partial<Record<Role, Role>> = { update: "write", merge: "mergeSecond" };

function twinOf([mnemonics, form]: TableEntry): TableEntry {
  const twin: Form = { ...form, first: TWIN_ROLES[form.first] ?? form.first };
  return [
    expand(mnemonics)
      .map((mnemonic) => `v${mnemonic}`)
      .join(" "),
    twin,
  ];
}

/** Each also has lanes, as wide as `laneBitsOf` says. */
export function vectorTable(): TableEntry[] {
  return [...WITH_TWINS, ...WITH_TWINS.map(twinOf), ...WITHOUT_TWINS, ...AVX_ONLY];
}
