// Instructions that name an address.

import { FAULTS, FLAGS, type Form, type MemoryForm, type TableEntry } from "./form";

type Details = Omit<MemoryForm, "loads" | "stores">;

const ORDER = "{,a,l,al}";
const ATOMIC_OPERATION = "{add,clr,eor,set,smax,smin,umax,umin}";
const ELEMENT = "{b,h,w,d}";
const ANY_ELEMENT = "{b,h,w,d,sb,sh,sw}";
const COPY_OPTIONS = "{,wt,rt,t}{,wn,rn,n}";
const SET_OPTIONS = "{,t}{,n}";

function load(details?: Details): Form {
  return { operation: "load", role: "write", memory: { loads: true, stores: false, ...details } };
}

function store(details?: Details): Form {
  return { operation: "store", role: "read", memory: { loads: false, stores: true, ...details } };
}

function atomic(details?: Details): Form {
  return {
    operation: "atomic",
    role: "write",
    memory: { loads: true, stores: true, isOrdered: true, ...details },
  };
}

/** The entries for mnemonics that also come with `b` and `h` at the end. */
function sized(form: Form, mnemonics: string): TableEntry[] {
  const narrow = (bytes: number): Form => ({ ...form, memory: form.memory && { ...form.memory, bytes } });
  return [
    [form, mnemonics],
    [narrow(1), mnemonics.replace(/\S+/g, "$&b")],
    [narrow(2), mnemonics.replace(/\S+/g, "$&h")],
  ];
}

function signExtending(details: Details, stem: string): TableEntry[] {
  return Object.entries({ sb: 1, sh: 2, sw: 4 }).map(([ending, bytes]) => [
    load({ ...details, bytes }),
    stem + ending,
  ]);
}

const ORDERED = { isOrdered: true };
const STORE_EXCLUSIVE: Form = { ...store({ ...ORDERED, results: "first" }), role: "write" };
const COMPARE_AND_SWAP: Form = { ...atomic({ results: "firstHalf" }), role: "update" };

export const MEMORY_TABLE: TableEntry[] = [
  ...sized(load(), "ld{,u,t}r"),
  ...signExtending({}, "ld{,u,t}r"),
  ...sized(store(), "st{,u,t}r"),
  [load(), "ld{,n}p ldra{a,b} ld{1,2,3,4}"],
  [load({ bytes: 4 }), "ldpsw"],
  [load({ bytes: "lane" }), "ld{1,2,3,4}r"],
  [store(), "st{,n}p stgp st{1,2,3,4}"],

  ...sized(load(ORDERED), "ld{a,la,ap,apu,x,ax}r"),
  ...signExtending(ORDERED, "ldapur"),
  [load(ORDERED), "ld{,a}xp"],
  ...sized(store(ORDERED), "st{l,ll,lu}r"),
  ...sized(STORE_EXCLUSIVE, "st{,l}xr"),
  [STORE_EXCLUSIVE, "st{,l}xp"],
  ...sized(atomic({ results: "last" }), `ld${ATOMIC_OPERATION}${ORDER} swp${ORDER}`),
  ...sized({ ...atomic(), role: "read" }, `st${ATOMIC_OPERATION}{,l}`),
  ...sized(COMPARE_AND_SWAP, `cas${ORDER}`),
  [COMPARE_AND_SWAP, `casp${ORDER}`],

  [load({ bytes: "open" }), `ld{1,1r,nt1}${ANY_ELEMENT} ld{1rq,1ro,2,3,4}${ELEMENT} ldgm`],
  [{ ...load({ bytes: "open" }), reads: FAULTS, writes: FAULTS }, `ld{ff,nf}1${ANY_ELEMENT}`],
  [store({ bytes: "open" }), `st{1,2,3,4,nt1}${ELEMENT} st{,z}{g,2g,gm}`],
  [{ ...load({ bytes: "open" }), role: "merge" }, "ldg"],
  [
    { operation: "prefetch", role: "read", memory: { loads: false, stores: false, bytes: "open" } },
    `prf{m,um} prf${ELEMENT}`,
  ],

  // A copy or a fill takes three instructions, of which the first tells the others its plan in the flags.
  [{ operation: "string", role: "update", writes: FLAGS }, `cpy{,f}p${COPY_OPTIONS} set{,g}p${SET_OPTIONS}`],
  [
    { operation: "string", role: "update", reads: FLAGS },
    `cpy{,f}{m,e}${COPY_OPTIONS} set{,g}{m,e}${SET_OPTIONS}`,
  ],
];
