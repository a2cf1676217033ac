// What each function of test/fixtures/accesses loads and stores, as read from its source.

import assert from "node:assert/strict";
import fs from "node:fs";
import path from "node:path";
import { Session } from "../../server/engine/session";
import { ROOT } from "../support/files";

/**
 * A name is "expression: type". In a pattern, # is any index, and @ is any way to spell the pointer that leads there.
 * Each of `all` must be given, and no name that is not in `all` or `may`. `gaps` lets some accesses go without one.
 */
interface Case {
  all?: string[];
  may?: string[];
  gaps?: boolean;
}

const CASES: Record<string, Record<string, Case>> = {
  "known.c": {
    walk: { all: ["@speed.y: float"] },
    pick: {
      all: [
        "w->bodies: Body *",
        "order[#]: int",
        "w->bodies[#].partner: Body *",
        "w->bodies[#].partner->mass: int",
      ],
      may: ["*order: int", "@partner: Body *", "@mass: int"],
    },
    chase: { all: ["node->weight: long", "node->next: Node *"] },
    count: { all: ["histogram[#]: long"], may: ["bytes[#]: uint8_t", "*bytes: uint8_t"] },
    global: { all: ["world.grid[#][#]: short", "world.count: int"], may: ["&world: World *"] },
    scale: {
      may: ["in", "out"].flatMap((array) =>
        ["", "[2]", "[4]", "[8]"].flatMap((lanes) => [
          `${array}[#]: float${lanes}`,
          `*${array}: float${lanes}`,
        ]),
      ),
    },
    inlined: { all: ["body->position.z: float", "body->speed.z: float"] },
    result: { all: ["find(…)->mass: int"] },
    local: { all: ["body.mass: int"] },
    isDirty: { all: ["flags->dirty: unsigned int"] },
    inUnion: { all: ["cell->as: union"], gaps: true },
    flexible: { all: ["text->bytes[i]: char"] },
    eitherBody: { all: ["@partner: Body *", "@id: long"] },
    word: { all: ["data[3]: uint8_t[4]"] },
    literal: { all: ["v->x: float", "0.123456789: double"] },
    afterCall: { all: ["@mass: int"] },
    afterPushes: {
      all: ["body.mass: int"],
      may: [
        "pair->first: long",
        "pair->second: long",
        "pair->{first, second}: long",
        "copy of pair->{first, second}: long",
        "sum: long",
      ],
    },
    built: { may: ["(result).#: #", "node.#: #"] },
    magnitude: { all: ["v->y: float"], may: ["magnitude mask: float"] },
    fresh: { all: ["w->bodies: Body *", "@mass: int"] },
    backwards: { may: ["w->after[#]: int", "w->{after[#], #}: int", "w->after[#]: int[#]"], gaps: true },
    sharedSlot: { all: ["node.weight: long", "later[i]: long"], may: ["first: long", "i: int"] },
    carved: {
      may: [
        "columns->first: #",
        "columns->second: #",
        "columns->{first, second}: #",
        "columns->second[3]: long",
      ],
      gaps: true,
    },
    downcast: { gaps: true },
    header: { gaps: true },
    inTail: { gaps: true },
    punned: { gaps: true },
    pastUnion: { may: ["keyed->tail[#]: int"], gaps: true },
    previous: { may: ["w->after[#]: int"], gaps: true },
    eitherArray: { gaps: true },
    eitherField: { may: ["v->x: float", "v->z: float"], gaps: true },
  },
  "known.cpp": {
    inherited: { all: ["square.serial: long", "square.sides: int"] },
    inPadding: { all: ["square->colour: int"] },
    method: { all: ["scene->floor: Square *", "scene->floor->edge: double"] },
    dispatch: { all: ["shape->_vptr: void **", "*shape->_vptr: void *"], may: ["1.0: double"] },
    element: { all: ["scene.particles._M_start: Particle *", "scene.particles[i].charge: int"] },
    listed: { all: ["@charge: int", "@_M_next: #"] },
    // clang does not describe a node, which has no constructor.
    mapped: { all: ["@_M_nxt: #"], may: ["@second.serial: long"], gaps: true },
    range: {
      all: ["@charge: int"],
      may: [
        "scene.particles._M_start: Particle *",
        "scene.particles._M_finish: Particle *",
        "scene.particles.{_M_start, _M_finish}: Particle *",
      ],
    },
  },
  "known.rs": {
    walk: { all: ["@mass: u32"] },
    element: {
      all: ["world.bodies[i].speed[1]: f32", "world.ticks: u64", "world.bodies.ptr: *const u8"],
      may: ["world.bodies.len: usize", "world.{bodies.len, ticks}: usize, u64"],
    },
    // On AArch64, rustc does not say where the parameter is.
    chase: { all: ["@id: u64"], may: ["@next: Option<#>"], gaps: true },
  },
  "known.go": {
    "main.walk": { all: ["@speed.y: float32"], may: ["bodies.array: *main.Body", "&bodies[0]: *main.Body"] },
    "main.element": {
      all: ["world.ticks: int", "world.bodies[i].mass: int32"],
      may: [
        "world.bodies.len: int",
        "world.bodies.array: *main.Body",
        "world.bodies.{array, len}: *main.Body, int",
        "g.stackguard0: uintptr",
        "world: *main.World",
        "i: int",
        "world.{ticks, bodies.array}: int, *main.Body",
      ],
    },
    "main.link": {
      all: ["world.ticks: int", "body.next: *main.Body"],
      gaps: true,
      may: ["g.stackguard0: uintptr", "runtime.writeBarrier.#: #", "world: *main.World", "body: *main.Body"],
    },
    "main.chase": { all: ["body.id: int", "body.next: *main.Body"] },
  },
};

export function sourcesOf(...names: string[]) {
  const read = (name: string) => fs.readFileSync(path.join(ROOT, "test/fixtures/accesses", name));
  return Object.fromEntries(names.map((name) => [name, read(name)]));
}

export async function instructionsOf(session: Session, name: string) {
  const view = { heat: "measured", syntax: "intel", disabledRules: [], names: "all" } as const;
  return (await session.listing(session.findFunction(name).function.id, view)).code.instructions;
}

export async function assertNames(program: string, source: string) {
  const session = Session.ofProgram(program);
  const faults: string[] = [];
  for (const [name, expected] of Object.entries(CASES[source]))
    faults.push(
      ...faultsIn(await instructionsOf(session, name), expected).map((fault) => `${name}: ${fault}`),
    );
  const problems = session.problems().filter(({ code }) => code === "partial-debug-info");
  session.close();
  assert.deepEqual([...faults, ...problems], []);
}

function faultsIn(instructions, { all = [], may = [], gaps = false }: Case) {
  // gcc spells `long` as `long int`.
  const given = instructions.flatMap(({ access }) =>
    access ? `${access.expression}: ${access.type.replace(/(long|short) int/, "$1")}` : [],
  );
  const unnamed = instructions.filter(
    ({ access, mnemonic, operands }) =>
      !access &&
      /\[(?!sp|x29|rsp|rip|\d)/.test(operands) &&
      !/^(lea|nop)/.test(mnemonic) &&
      !isNilCheck(mnemonic, operands),
  );
  return [
    ...all
      .filter((pattern) => !given.some((name) => matches(pattern, name)))
      .map((pattern) => `lacks ${pattern}`),
    ...given
      .filter((name) => ![...all, ...may].some((pattern) => matches(pattern, name)))
      .map((name) => `gives ${name}`),
    ...(gaps ? [] : unnamed.map(({ mnemonic, operands }) => `has no name for ${mnemonic} ${operands}`)),
  ];
}

function isNilCheck(mnemonic: string, operands: string) {
  return (
    (mnemonic === "test" && operands.endsWith(", al")) || (mnemonic === "ldrsb" && operands.startsWith("x27"))
  );
}

function matches(pattern: string, name: string) {
  const escaped = pattern.replace(/[.*+?^${}()|[\]\\]/g, "\\$&");
  return new RegExp(`^${escaped.replaceAll("#", "[^:]+(::[^:]+)*").replace("@", ".+(\\.|->)")}$`).test(name);
}
