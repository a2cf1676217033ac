// Three kinds of address, kept apart by the type checker.
//
// All are 64-bit values read as *signed* and held in doubles. That is exact for user addresses (small and
// positive) and for kernel addresses (small and negative), and keeps BigInt out of the hot loops.

/** Where an instruction was in a running process. */
export type RuntimeAddress = number & { readonly kind: "runtime" };
/** Where an instruction is in its file. */
export type FileOffset = number & { readonly kind: "file" };
/** The address that symbols, DWARF and objdump use. */
export type ElfAddress = number & { readonly kind: "elf" };

/** A span of ELF addresses; `end` is just past it. */
export interface AddressRange {
  start: ElfAddress;
  end: ElfAddress;
}

export function contains(range: AddressRange, address: ElfAddress): boolean {
  return range.start <= address && address < range.end;
}

export function advance(address: ElfAddress, bytes: number): ElfAddress {
  return (address + bytes) as ElfAddress;
}

export function hexDigits(address: number): string {
  return address >= 0 ? address.toString(16) : BigInt.asUintN(64, BigInt(address)).toString(16);
}

export function formatAddress(address: number): string {
  return `0x${hexDigits(address)}`;
}

/** Reads a hexadecimal (`0x…`) or decimal literal. */
export function parseAddress(literal: string): ElfAddress {
  const value = Number(literal);
  return (Number.isSafeInteger(value) ? value : Number(BigInt.asIntN(64, BigInt(literal)))) as ElfAddress;
}
