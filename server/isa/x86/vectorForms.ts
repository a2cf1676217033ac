// MMX, SSE, AVX and AVX-512.

import { numbered } from "../../base/collections";
import { expand, FLAGS, type Form, type Role, type Row, row } from "./form";

const COPIES = { copies: true };
const IDIOM = { isIdiom: true };
const FLOATS = "{ps,pd,ss,sd}";
const SIZES = "{b,w,d,q}";
const PREDICATES = "{,eq,lt,le,unord,neq,nlt,nle,ord}";
const AVX_PREDICATES =
  "{eq_uq,nge,ngt,false,neq_oq,ge,gt,true,eq_os,lt_oq,le_oq,unord_s,neq_us,nlt_uq,nle_uq,ord_s,eq_us,nge_uq,ngt_uq,false_os,neq_os,ge_oq,gt_oq,true_us}";

/** Each has a twin that starts with `v` and takes the old value of its destination as one more operand. */
const WITH_TWINS: Row[] = [
  row("mov{a,u,nt}{ps,pd} movdq{a,u} movntdq{,a} lddqu movd movq", "move", "write", COPIES),
  // From memory these clear the rest, which the caller knows.
  row("movss movsd", "shuffle", "merge", COPIES),
  row("mov{l,h}{ps,pd} movhlps movlhps pinsr{b,w,d,q} insertps", "shuffle", "merge"),
  row("movddup", "shuffle", "write", COPIES),
  row("movs{l,h}dup pshuf{d,lw,hw} pmov{s,z}x{bw,bd,bq,wd,wq,dq}", "shuffle", "write"),
  row(`pextr${SIZES} extractps`, "transfer", "write", COPIES),
  row("pmovmskb movmskp{s,d}", "transfer", "write"),
  row(
    "shufp{s,d} unpck{l,h}p{s,d} pshufb palignr punpck{l,h}{bw,wd,dq,qdq} pack{ss,us}{wb,dw} ps{l,r}ldq",
    "shuffle",
    "update",
  ),
  row(`{add,sub}${FLOATS} {addsub,hadd,hsub}p{s,d}`, "floatAdd", "update"),
  row(`mul${FLOATS} dpp{s,d}`, "floatMultiply", "update"),
  row(`div${FLOATS}`, "floatDivide", "update"),
  row("sqrtp{s,d}", "squareRoot", "write"),
  row("sqrts{s,d}", "squareRoot", "merge"),
  row(`{min,max}${FLOATS} cmp${PREDICATES}${FLOATS}`, "floatOther", "update"),
  row("{rcp,rsqrt}ps", "floatOther", "write"),
  row("{rcp,rsqrt}ss", "floatOther", "merge"),
  row("{,u}comiss", "floatOther", "read", { writes: FLAGS, bytes: 4 }),
  row("{,u}comisd", "floatOther", "read", { writes: FLAGS, bytes: 8 }),
  row("roundp{s,d} cvt{,t}{ps,pd}2dq cvtdq2p{s,d} cvtps2pd cvtpd2ps cvt{,t}s{s,d}2si", "convert", "write"),
  row("rounds{s,d} cvtsi2s{s,d} cvtss2sd cvtsd2ss", "convert", "merge"),
  row(
    `pxor pandn {xor,andn}p{s,d} psub${SIZES} psub{s,us}{b,w} pcmp{eq,gt}${SIZES}`,
    "vectorInteger",
    "update",
    IDIOM,
  ),
  row(
    `pand por {and,or}p{s,d} padd${SIZES} padd{s,us}{b,w} pavg{b,w} p{min,max}{s,u}{b,w,d} psign{b,w,d} ph{add,sub}{w,d,sw}
     ps{ll,rl}{w,d,q} psra{w,d} psadbw mpsadbw blend{,v}p{s,d} pblendw pblendvb`,
    "vectorInteger",
    "update",
  ),
  row("pabs{b,w,d}", "vectorInteger", "write"),
  row("ptest", "vectorInteger", "read", { writes: FLAGS }),
  row("phminposuw", "reduce", "write"),
  row("pmul{lw,ld,hw,huw,hrsw,dq,udq} pmaddwd pmaddubsw", "vectorMultiply", "update"),
  row("pcmpistri", "reduce", "read", { writes: ["rcx", ...FLAGS] }),
  row("pcmpistrm", "reduce", "read", { writes: ["v0", ...FLAGS] }),
  row("pcmpestri", "reduce", "read", { reads: ["rax", "rdx"], writes: ["rcx", ...FLAGS] }),
  row("pcmpestrm", "reduce", "read", { reads: ["rax", "rdx"], writes: ["v0", ...FLAGS] }),
  row("aes{enc,dec}{,last} pclmulqdq gf2p8{mulb,affineqb,affineinvqb}", "crypto", "update"),
  row("aesimc aeskeygenassist", "crypto", "write"),
  row("maskmovdqu", "store", "read", {
    reads: ["rdi"],
    access: { loads: false, stores: true, base: "rdi", scale: 1, offset: 0 },
  }),
];

const WITHOUT_TWINS: Row[] = [
  row("movntq movnts{s,d} movq2dq movdq2q", "move", "write", COPIES),
  row("extrq insertq", "shuffle", "update"),
  row("pshufw", "shuffle", "write"),
  row("cvt{,t}p{s,d}2pi cvtpi2pd", "convert", "write"),
  row("cvtpi2ps", "convert", "merge"),
  row("sha1{rnds4,nexte,msg1,msg2} sha256msg{1,2}", "crypto", "update"),
  row("sha256rnds2", "crypto", "update", { reads: ["v0"] }),
];

const BLOCKS = "{f,i}{128,32x4,32x8,64x2,64x4}";

const AVX_ONLY: Row[] = [
  // The low halves, which are all that the code after it may use, stay as they are.
  row("vzeroupper", "nop", "read"),
  row("vzeroall", "move", "read", { writes: numbered("v", 0, 15) }),
  row("vmovdqa{32,64} vmovdqu{8,16,32,64}", "move", "write", COPIES),
  row(
    `vbroadcasts{s,d} vpbroadcast${SIZES} vbroadcast${BLOCKS} vbroadcast{f,i}32x2 vextract${BLOCKS}`,
    "shuffle",
    "write",
    COPIES,
  ),
  row("vmaskmovp{s,d} vpmaskmov{d,q}", "move", "write", { ...COPIES, isUnsized: true }),
  row(
    `vinsert${BLOCKS} vperm2{f,i}128 vperm{b,w,d,q,ps,pd} vpermilp{s,d} valign{d,q} vshuf{f,i}{32x4,64x2} vpmultishiftqb
     vpmov{,s,us}{wb,db,dw,qb,qw,qd}`,
    "shuffle",
    "write",
  ),
  row(`v{compress,expand}p{s,d} vp{compress,expand}${SIZES}`, "shuffle", "write", { isUnsized: true }),
  row("vperm{i2,t2}{b,w,d,q,ps,pd}", "shuffle", "update"),
  row(
    `vf{,n}m{add,sub}{132,213,231}${FLOATS} vfm{addsub,subadd}{132,213,231}p{s,d}`,
    "floatMultiplyAdd",
    "update",
  ),
  row(`vf{,n}m{add,sub}${FLOATS} vfm{addsub,subadd}p{s,d}`, "floatMultiplyAdd", "write"),
  row(
    `vcmp${AVX_PREDICATES}${FLOATS} v{rcp14,rsqrt14,rcp28,rsqrt28,getexp,getmant,scalef,range,reduce,fpclass}${FLOATS}`,
    "floatOther",
    "write",
  ),
  row(`vfixupimm${FLOATS}`, "floatOther", "update"),
  row("vtestp{s,d}", "vectorInteger", "read", { writes: FLAGS }),
  row(
    `vrndscale${FLOATS} vcvtph2ps vcvtps2ph vcvt{,t}p{s,d}2{udq,qq,uqq} vcvt{udq,qq,uqq}2p{s,d} vcvt{,t}s{s,d}2usi`,
    "convert",
    "write",
  ),
  row("vcvtusi2s{s,d}", "convert", "mergeSecond"),
  row("vp{xor,andn}{d,q}", "vectorInteger", "write", IDIOM),
  row(
    `vp{and,or}{d,q} vp{min,max}{s,u}q vpabsq vpsraq vps{ll,rl,ra}v{w,d,q} vpro{l,r}{,v}{d,q} vpsh{l,r}d{w,d,q} vpblendd
     vpopcnt${SIZES} vp{lzcnt,conflict}{d,q} vdbpsadbw vpshufbitqmb
     vpcmp{,lt,le,neq,nlt,nle,false,true}{,u}${SIZES} vpcmpequ${SIZES} vptest{,n}m${SIZES}`,
    "vectorInteger",
    "write",
  ),
  row(`vpblendm${SIZES} vblendmp{s,d}`, "vectorInteger", "write", { blends: true }),
  row("vpternlog{d,q} vpsh{l,r}dv{w,d,q}", "vectorInteger", "update"),
  row("vpmullq", "vectorMultiply", "write"),
  row("vpdp{busd,wssd}{,s} vpmadd52{l,h}uq", "vectorMultiply", "update"),
  row(`vpmovm2${SIZES} vpmov${SIZES}2m vpbroadcastm{b2q,w2d}`, "transfer", "write"),
  row("vgather{d,q}p{s,d} vpgather{d,q}{d,q}", "gather", "update", { isUnsized: true }),
  row("vscatter{d,q}p{s,d} vpscatter{d,q}{d,q}", "scatter", "write", { isUnsized: true }),
];

export const MASK_ROWS: Row[] = [
  row(`kmov${SIZES}`, "move", "write", COPIES),
  row(`k{and,andn,or,xnor,not,add,shiftl,shiftr}${SIZES} kunpck{bw,wd,dq}`, "predicate", "write"),
  row(`kxor${SIZES}`, "predicate", "write", IDIOM),
  row(`k{,or}test${SIZES}`, "predicate", "read", { writes: FLAGS }),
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
/** For work on the whole register, where lanes make no difference. */
const WHOLE_REGISTER = /^v?(pand|ps[lr]ldq|pclmulqdq)$/;
const DEFAULT_LANE_BITS = 64;

export function laneBitsOf(mnemonic: string): number {
  if (WHOLE_REGISTER.test(mnemonic)) return DEFAULT_LANE_BITS;
  const size = LANE_PATTERNS.map((pattern) => pattern.exec(mnemonic)?.[1]).find(Boolean);
  return size === undefined ? DEFAULT_LANE_BITS : (LANE_BITS[size] ?? Number(size));
}

const TWIN_ROLES: Partial<Record<Role, Role>> = { update: "write", merge: "mergeSecond" };

function twinOf([mnemonics, form]: Row): Row {
  const twin: Form = { ...form, first: TWIN_ROLES[form.first] ?? form.first };
  return [
    expand(mnemonics)
      .map((mnemonic) => `v${mnemonic}`)
      .join(" "),
    twin,
  ];
}

/** Each also has lanes, as wide as `laneBitsOf` says. */
export function vectorRows(): Row[] {
  return [...WITH_TWINS, ...WITH_TWINS.map(twinOf), ...WITHOUT_TWINS, ...AVX_ONLY];
}
