// What several tables say of where their figures come from.

export function llvmModel(cpu: string, version = 19): string {
  return `LLVM ${version}'s scheduling model, as \`llvm-mca-${version} -mcpu=${cpu} -instruction-tables\` reports it, and its mispredict penalty.`;
}

export const LLVM_WIDTH =
  "Estimates use LLVM's width in micro-operations. The hardware takes in fewer instructions, so it can be slower on wide loops.";

export const NO_FORWARDING =
  "As in LLVM, a multiply-add waits for its addend from the start. " +
  "The hardware takes it late, so such chains can be twice as fast.";

export const EARLY_FORWARDING =
  "Integer latencies are those from one integer instruction to the next, and a base register is updated in one cycle. " +
  "LLVM has a branch or an address wait up to 3 cycles for an integer result, so its loops come out slower than ours.";

export const NOMINAL_FIGURES =
  "The width in instructions, the fetch block, the memory latency and the costs of atomics, " +
  "barriers and system instructions are nominal.";

export const LLVM_22_WIDTH =
  "Estimates use LLVM 22's width, in which a store or an update of a base register counts as a micro-operation of its own.";
