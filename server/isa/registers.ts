// Sorts the registers of both architectures into classes.

import { numbered } from "../base/collections";
import type { Register, RegisterClass } from "./effects";

const CLASSES = new Map<Register, RegisterClass>(
  (
    [
      ["general", [...numbered("x", 0, 30), "xzr", "sp"]],
      ["general", ["rax", "rbx", "rcx", "rdx", "rsi", "rdi", "rbp", "rsp", ...numbered("r", 8, 15)]],
      ["vector", numbered("v", 0, 31)],
      ["predicate", [...numbered("p", 0, 15), ...numbered("k", 0, 7)]],
      ["flags", ["nzcv", "cf", "of", "zf"]],
      ["x87", ["st"]],
    ] as const
  ).flatMap(([name, registers]) => registers.map((register) => [register, name] as const)),
);

export function classOf(register: Register): RegisterClass {
  return CLASSES.get(register) ?? "other";
}

export function isGeneral(register: Register): boolean {
  return classOf(register) === "general";
}

export function isVector(register: Register): boolean {
  return classOf(register) === "vector";
}
