// What AArch64 instructions do, with NEON, SVE and the LSE atomics.

import type { Spelling } from "../instruction";
import { glossary, type Terms } from "./glossary";

const CONDITIONS: Record<string, string> = {
  eq: "equal",
  ne: "not equal",
  hs: "higher or the same (unsigned), or carry",
  lo: "lower (unsigned), or no carry",
  hi: "higher (unsigned)",
  ls: "lower or the same (unsigned)",
  ge: "greater or equal (signed)",
  lt: "less (signed)",
  gt: "greater (signed)",
  le: "less or equal (signed)",
  mi: "negative",
  pl: "not negative",
  vs: "overflow, or a NaN in a float compare",
  vc: "no overflow, or no NaN in a float compare",
};

const TERMS: Terms = {
  if: CONDITIONS,
  test: {
    eq: "equal",
    ne: "not equal",
    ge: "greater or equal",
    gt: "greater",
    le: "less or equal",
    lt: "less",
    hi: "higher (unsigned)",
    hs: "higher or the same (unsigned)",
    lo: "lower (unsigned)",
    ls: "lower or the same (unsigned)",
    uo: "a NaN",
  },
  s: { "": "", s: " It sets the flags." },
  sign: { s: "signed", u: "unsigned" },
  extend: { s: "sign", u: "zero" },
  size: { "": "a register", b: "a byte", h: "16 bits" },
  loaded: {
    "": "a register",
    b: "a byte, zero-extended",
    h: "16 bits, zero-extended",
    sb: "a byte, sign-extended",
    sh: "16 bits, sign-extended",
    sw: "32 bits, sign-extended",
  },
  n: { b: "8-bit", h: "16-bit", w: "32-bit", d: "64-bit" },
  ways: { 2: "two", 3: "three", 4: "four" },
  order: {
    "": "It orders nothing else.",
    a: "It has acquire order.",
    l: "It has release order.",
    al: "It has acquire and release order.",
  },
  atomic: {
    add: "add to",
    clr: "clear bits of",
    set: "set bits of",
    eor: "flip bits of",
    smax: "take the signed maximum with",
    smin: "take the signed minimum with",
    umax: "take the unsigned maximum with",
    umin: "take the unsigned minimum with",
  },
  op: { add: "Add", sub: "Subtract" },
  into: { a: "add to", s: "subtract from" },
  pick: { min: "smaller", max: "larger" },
  most: { min: "smallest", max: "largest" },
  nan: { "": "A NaN wins.", nm: "A number wins over a quiet NaN." },
  part: { "": "", 2: ", from the upper half", b: ", from the even lanes", t: ", from the odd lanes" },
  place: { "": "", 2: ", into the upper half", b: ", into the even lanes", t: ", into the odd lanes" },
  r: { "": "", r: ", with rounding" },
  round: {
    z: "toward zero",
    m: "down",
    p: "up",
    n: "to the nearest, with ties to even",
    a: "to the nearest, with ties away from zero",
    i: "by the current mode",
    x: "by the current mode",
  },
  half: { 1: "lower", 2: "upper", lo: "lower", hi: "upper" },
  parity: { 1: "even", 2: "odd" },
  step: { inc: "Increase", dec: "Decrease" },
  zero: { z: "zero", nz: "not zero" },
};

const GENERAL = `
mov fmov = Copy a register or a constant, bit for bit.
movz = Set a register to a shifted 16-bit constant.
movn = Set a register to the inverse of a shifted 16-bit constant.
movk = Replace 16 bits of a register, and keep the rest. It builds a wide constant in steps.
adr = Compute an address near this instruction.
adrp = Compute the address of a 4 KiB page. A later instruction adds the low 12 bits.
add<s> = Add the two sources.<s>
sub<s> = Subtract the second source from the first.<s>
adc<s> = Add, with the carry flag.<s>
sbc<s> = Subtract, with the borrow of an earlier subtraction.<s>
neg<s> = Negate.<s>
ngc<s> = Negate, with the borrow of an earlier subtraction.<s>
and<s> = Bitwise AND.<s>
orr<s> = Bitwise OR.<s>
eor<s> = Bitwise exclusive OR.<s>
bic<s> = Clear the bits that are set in the last operand.<s>
orn<s> = Bitwise OR with the inverse of the last operand.<s>
eon = Bitwise exclusive OR with the inverse of the last operand.
mvn not<s> = Invert every bit.<s>
cmp = Compare: subtract, set the flags, and discard the result.
cmn = Compare with a negated value: add, set the flags, and discard the result.
tst = Bitwise AND that only sets the flags.
{,f}ccmp{,e} = Compare if the condition holds; otherwise set the flags to the constant. It chains tests without a branch.
ccmn = Compare with a negated value if the condition holds; otherwise set the flags to the constant.
{,f}csel = Take the first source if the condition holds, or else the second.
csinc = Take the first source if the condition holds, or else the second plus one.
csinv = Take the first source if the condition holds, or else the inverse of the second.
csneg = Take the first source if the condition holds, or else the second negated.
cset = Give 1 if the condition holds, or else 0.
csetm = Give all ones if the condition holds, or else 0.
cinc = Copy, adding one if the condition holds.
cinv = Copy, inverting if the condition holds.
cneg = Copy, negating if the condition holds.
lsl shl = Shift left, filling with zeros.
lsr = Shift right, filling with zeros.
asr = Shift right, filling with the sign.
ror = Rotate right.
extr = Join two registers, and take a register's width from a bit offset.
<extend>bfx = Extract a field of bits, given by its lowest bit and its width, and <extend>-extend it.
<extend>bfiz = Take the low bits, <extend>-extend them, and shift them left.
bfi = Insert the source's low bits at a position, and keep the other bits.
bfxil = Copy a field of the source to the low bits, and keep the other bits.
bfc = Clear a field of bits.
<extend>xt<n> = Widen the low <n> part, by <extend> extension.
clz = Count the leading zero bits.
cls = Count the bits after the sign that equal it.
rbit = Reverse the order of the bits. With clz after it, it counts trailing zeros.
rev = Reverse the order of the bytes, or in SVE of the lanes.
rev{16,32,64} = Reverse the bytes or lanes within each part of the size that the name gives.
mul = Multiply, and keep the low half of the product.
madd = Multiply the first two sources, and add the third.
msub = Multiply the first two sources, and subtract that from the third. After a division, it gives the remainder.
mneg = Multiply, and negate.
<sign>mull<part> = Multiply <sign> values to a product of twice their width<part>.
<sign>maddl = Multiply <sign> 32-bit values to 64 bits, and add the third source.
<sign>msubl = Multiply <sign> 32-bit values to 64 bits, and subtract that from the third source.
<sign>mnegl = Multiply <sign> 32-bit values to 64 bits, and negate.
<sign>mulh = Multiply <sign> values, and keep the high half of the product. It often stands for a division by a constant.
<sign>div = Divide <sign> integers, rounding toward zero. Dividing by zero gives zero.
crc32{b,h,w,x} = Fold data into a CRC-32 checksum.
crc32c{b,h,w,x} = Fold data into a CRC-32C checksum.
b b.{al,nv} = Branch.
{b,bc}.<if> = Branch if the flags say <if>.
cb<zero> = Branch if a register is <zero>.
tb<zero> = Branch if one bit of a register is <zero>.
br{,aa,ab,aaz,abz} = Branch to the address in a register.
bl = Call a function, with the return address in x30.
blr{,aa,ab,aaz,abz} = Call the function at the address in a register, with the return address in x30.
ret = Return, to the address in x30 unless another register is named.
reta{a,b} = Check the signature of the address in x30, and return to it.
pac{i,d}{,z}{a,b}{,sp,z,1716} = Sign a pointer, usually the return address.
aut{i,d}{,z}{a,b}{,sp,z,1716} = Check a pointer's signature, and remove it.
xpac{i,d,lri} = Remove a pointer's signature without checking it.
bti = Mark a place where an indirect branch may land. Otherwise it does nothing.
nop = Do nothing. It is usually padding that aligns the code after it.
yield = Hint that this is a spin loop. Most cores do nothing.
wfe = Sleep until an event, such as a store to the address of the last exclusive load.
wfi = Sleep until an interrupt.
sev{,l} = Send an event that ends a wfe.
svc = Call the kernel. On Linux, the call's number is in x8.
brk = Trap to the debugger.
udf = Raise an undefined-instruction fault on purpose. A word of zeros reads as this.
mrs = Read a system register. tpidr_el0 is the thread pointer.
msr = Write a system register.
dc = Maintain a line of the data cache. With zva, it writes a whole block of zeros.
ic = Invalidate the instruction cache, or a line of it.
dmb = Order the memory accesses before it ahead of those after it. The operand says which kinds, and for whom.
dsb = Run nothing further until the memory accesses before it are complete.
isb = Flush the pipeline, and fetch the next instructions afresh.
clrex = Give up the reservation of an exclusive load.
ld{,u,t}r<loaded> = Load <loaded>.
st{,u,t}r<size> = Store <size>.
ldp = Load two registers from neighbouring addresses.
ldpsw = Load two neighbouring 32-bit values, sign-extended.
stp = Store two registers at neighbouring addresses.
ldnp = Load two registers, with a hint that the data will not be used again soon.
stnp = Store two registers, with a hint that the data will not be used again soon.
prf{m,um,b,h,w,d} = Start to bring a cache line closer. It cannot fault.
ldar<size> = Load <size> with acquire order: later accesses stay after it, and it stays after earlier release stores.
ldap{,u}r<loaded> = Load <loaded>, with acquire order. Unlike ldar, it may pass earlier release stores.
stl{,u}r<size> = Store <size> with release order: earlier accesses stay before it.
ld<order>xr<size> = Load <size>, and reserve the address for an exclusive store. <order>
ld<order>xp = Load two registers, and reserve the address for an exclusive store. <order>
st<order>xr<size> = Store <size> if the reservation still holds. The first register gets 0 on success, or else 1. <order>
st<order>xp = Store two registers if the reservation still holds. The first register gets 0 on success, or else 1. <order>
ld<atomic><order>{,b,h} = Atomically <atomic> a value in memory, and give its old value to the second register. <order>
st<atomic><order>{,b,h} = Atomically <atomic> a value in memory, with no result. <order>
swp<order>{,b,h} = Atomically store the first register, and give the old value to the second. <order>
cas<order>{,b,h} = Compare and swap: if memory equals the first register, store the second. The first gets the old value. <order>
casp<order> = Compare and swap a pair of registers. The first pair gets the old value. <order>
cpy{,f}{p,m,e} = One of the three steps that copy a block of memory.
set{p,m,e} = One of the three steps that fill a block of memory.
irg gmi addg subg = Choose or change the memory tag of a pointer.
ldg = Load an address's memory tag into a pointer.
st{,z}{g,2g} stgp = Store memory tags, with zeros or data if the name has z or p.
`;

const VECTOR = `
f<op> = <op> floats.
fmul{,x} = Multiply floats.
fnmul = Multiply floats, and negate.
fdiv = Divide floats.
fsqrt = Take the square root.
fabs abs = Take the absolute value.
fneg = Negate a float.
fabd = Take the absolute difference of floats.
fmadd = Multiply the first two sources and add the third, rounding once.
fmsub = Multiply the first two sources and subtract that from the third, rounding once.
fnmadd = Multiply the first two sources, add the third and negate, rounding once.
fnmsub = Multiply the first two sources and subtract the third, rounding once.
fml<into> = Multiply floats and <into> the destination, rounding once.
fnml<into> = Multiply floats, <into> the destination and negate, rounding once.
{,f}mad = Multiply the destination by one source, and add the other.
{,f}msb = Multiply the destination by one source, and subtract that from the other.
fcmla fcadd = Multiply-add or add complex floats, which lie in pairs of lanes, with a rotation.
f<pick><nan> = Take the <pick> float. <nan>
f<pick><nan>p = Take the <pick> of each neighbouring pair of floats. <nan>
f<most><nan>v = Find the <most> float lane. <nan>
fcmp{,e} = Compare floats, and set the flags.
fcm<test> = Test floats for <test>, giving a mask.
fac<test> = Test the absolute values of floats for <test>, giving a mask.
frecpe = Approximate the reciprocal.
frsqrte = Approximate the reciprocal square root.
frecps frsqrts = Give the factor of a Newton-Raphson step, which refines an approximate reciprocal or reciprocal square root.
fcvt = Convert a float to another precision.
fcvtl<part> = Widen floats<part>.
fcvt{,x}n<place> = Narrow floats<place>.
fcvt<round><sign> = Convert float to <sign> integer, rounding <round>. It stops at the limits of the range.
<sign>cvtf = Convert <sign> integer to float.
frint<round> = Round a float to a whole number, <round>.
{,f}addp = Add neighbouring pairs of lanes.
{,f}addv = Add all lanes together.
fadda = Add all lanes to a float, strictly in order, which is slow.
<sign>add{l,}v = Add all <sign> lanes together, to a wider sum.
<sign><most>v = Find the <most> <sign> lane.
{and,or,eor}v = Combine all lanes with the bitwise operation in the name.
<sign><pick> = Take the <pick> <sign> value.
<sign><pick>p = Take the <pick> of each neighbouring pair of <sign> lanes.
<sign><op>l<part> = <op> <sign> lanes, to results of twice their width<part>.
<sign><op>w<part> = <op> narrow <sign> lanes, with wide lanes as the first source<part>.
<sign>addlp = Add neighbouring pairs of <sign> lanes, to sums of twice their width.
<sign>adalp = Add neighbouring pairs of <sign> lanes to accumulators of twice their width.
<sign>q<op> = <op> <sign> values, stopping at the limits of their range.
<sign><r>h<op> = <op> <sign> values and halve the result<r>.
<r><op>hn<place> = <op> lanes, and keep the high half of each<r><place>.
<sign>abd = Take the absolute difference of <sign> lanes.
<sign>abdl<part> = Take the absolute difference of <sign> lanes, at twice their width<part>.
<sign>aba{,l}<part> = Add the absolute difference of <sign> lanes to the destination<part>.
sq{abs,neg} = Take the absolute value or negate, stopping at the limit of the range.
ml<into> = Multiply integers, and <into> the destination.
<sign>ml<into>l<part> = Multiply <sign> lanes to twice their width, and <into> the destination<part>.
sq<r>dmulh = Multiply fixed-point lanes: double the product and keep its high half, saturating<r>.
{s,u,us,su,bf}dot = Add the dot product of each small group of lanes to one wide accumulator lane.
{s,u,us,bf,f}mmla = Multiply two small matrices, and add the result to the destination.
pmul{,l}<part> = Multiply polynomials, without carries, as CRCs and GCM do<part>.
cm<test> = Test integer lanes for <test>: all ones where it holds, and zero elsewhere.
cmtst = Give all ones in each lane where two vectors share a set bit, and zero elsewhere.
bsl = Take each bit from one of two sources, as the destination's old bit says.
bit = Copy the first source's bits where the second has ones.
bif = Copy the first source's bits where the second has zeros.
eor3 = Bitwise exclusive OR of three vectors.
bcax = Clear bits of one vector by another, and exclusive-OR with a third.
xar rax1 = Exclusive OR combined with a rotation, as SHA-3 needs.
cnt = Count the set bits of each lane.
<sign><r>shr = Shift <sign> lanes right<r>.
<sign><r>sra = Shift <sign> lanes right<r>, and add them to the destination.
<sign>{,q}<r>shl = Shift <sign> lanes left, or right where the count is negative<r>.
{,s,u}shll<part> = Widen lanes, and shift them left<part>.
<extend>xtl<part> = Widen lanes, by <extend> extension<part>.
<r>shrn<place> = Shift lanes right, and narrow them to half their width<r><place>.
{s,u}q<r>shr{,u}n<place> = Shift lanes right, and narrow them with saturation<r><place>.
xtn<place> = Keep the low half of each lane<place>.
{s,u}qxt{,u}n<place> = Narrow lanes to half their width, with saturation<place>.
sli = Shift left, and keep the destination's bits below.
sri = Shift right, and keep the destination's bits above.
movi dupm = Set every lane to a constant.
mvni = Set every lane to the inverse of a constant.
dup = Copy one value to every lane.
ins = Put a value into one lane.
<extend>mov = Copy one lane to a general register, by <extend> extension.
ext = Join two vectors, and take a vector from a byte offset.
tbl = Look lanes up in a table of vectors. An index past its end gives zero.
tbx = Look lanes up in a table of vectors. An index past its end keeps the old lane.
zip<half> = Interleave the lanes of the <half> halves of two vectors.
uzp<parity> = Take the <parity> lanes of two vectors, one vector after the other.
trn<parity> = Interleave the <parity> lanes of two vectors, as a transpose needs.
ld1 = Load whole vectors, or one lane.
st1 = Store whole vectors, or one lane.
ld1r ld1r{,s}{b,h,w,d} = Load one value into every lane.
ld<ways>r = Load <ways> neighbouring values, each into every lane of its own vector.
ld<ways>{,b,h,w,d} = Load structures of <ways> fields, each field into its own vector.
st<ways>{,b,h,w,d} = Interleave <ways> vectors, and store them as structures.
aes{e,d} = One round of AES, without its column mixing.
aes{,i}mc = The column mixing of an AES round.
sha{1,256,512}{c,m,p,h,h2,su0,su1} = A step of a SHA hash.
ld{,nt}1<n> = Load <n> items into the active lanes, and clear the others.
ld{,nt}1s<n> = Load <n> items, sign-extended, into the active lanes, and clear the others.
st{,nt}1<n> = Store the active lanes as <n> items.
ld1rq{b,h,w,d} = Load 128 bits, and repeat them across the vector.
ld{ff,nf}1{,s}<n> = Load <n> items as far as memory can be read, and note in ffr how far that was.
setffr = Mark all lanes as loaded, before a first-faulting load.
rdffr<s> = Read which lanes a first-faulting load could read.<s>
ptrue<s> = Make all lanes of a predicate active, or as many as the pattern says.<s>
pfalse = Make no lane of a predicate active.
ptest = Set the flags from a predicate.
while<test> = Make lanes active while a counter, stepping from the first source, tests <test> against the second. It sets the flags.
while{rw,wr} = Make as many lanes active as two pointers allow without overlapping.
cmp<test> = Test the active lanes for <test>, giving a predicate. It sets the flags.
{,n}match = Test each lane for being among those of the same 128-bit part of another vector.
brka<s> = Keep the lanes up to and including the first true one.<s>
brkb<s> = Keep the lanes before the first true one.<s>
cntp = Count the active lanes.
cnt<n> = Count the <n> lanes in a vector of this machine.
{,sq,uq}<step><n> = <step> by the number of <n> lanes in a vector.
{,sq,uq}<step>p = <step> by the number of active lanes.
addvl = Add a multiple of the vector's size in bytes.
addpl = Add a multiple of the predicate's size in bytes.
rdvl = Give a multiple of the vector's size in bytes.
index = Fill the lanes with a sequence, from a start and a step.
sel = Take active lanes from the first source, and the others from the second.
movprfx = Copy a vector, so that the next instruction need not overwrite its source. A core may fuse the two.
{,f}subr = Subtract, with the sources swapped.
{s,u,f}divr = Divide, with the sources swapped.
asrd = Divide signed lanes by a power of two, rounding toward zero.
{s,u,p}unpk<half> = Widen the lanes of the <half> half.
compact = Pack the active lanes into the low end.
splice = Take the span of active lanes of one vector, and fill up from another.
{,c}lastb = Take out the last active lane.
{,c}lasta = Take out the lane after the last active one.
insr = Move all lanes up by one, and put a value into the lowest.
rev{b,h,w} = Reverse the parts within each lane.
`;

/** What the operands add to the mnemonic's meaning. */
const OPERAND_NOTES: [RegExp, (match: RegExpExecArray) => string | undefined][] = [
  [/\[(\w+), [^\]]*\]!/, ([, base]) => `The offset is added to ${base} first, and stays in it.`],
  [/\[(\w+)\], \S+$/, ([, base]) => `Afterwards, ${base} moves on by the last operand.`],
  [/\[[^\]]*\bz\d/, () => "Each lane has an address of its own."],
  [/\bp\d+\/m/, () => "Inactive lanes keep their value."],
  [/, ([a-z]{2})$/, ([, name]) => (name in CONDITIONS ? `The condition is ${CONDITIONS[name]}.` : undefined)],
];

const lookUp = glossary(GENERAL + VECTOR, TERMS);

export function aarch64Meaning({ mnemonic, operands }: Spelling): string | undefined {
  const meaning = lookUp(mnemonic);
  const notes = OPERAND_NOTES.flatMap(([pattern, describe]) => {
    const match = pattern.exec(operands);
    return (match && describe(match)) ?? [];
  });
  return meaning && [meaning, ...notes].join(" ");
}
