// The words for slow ways to divide, to copy and to compute a CRC.

import type { FindingOf } from "../../api/analysis";
import type { Polynomial } from "../../api/facts";
import { formatAddress } from "../../base/address";
import { countOf } from "../../base/text";
import { cite, type FindingWords, type Fix, sentences } from "./phrases";

export function constantDivision(finding: FindingOf<"constant-division">): FindingWords {
  const { divisor, origin, isSigned, isModulo, multiplier } = finding.facts;
  const cheaper = multiplier ? "multiply and a shift" : "shift or mask";
  return {
    summary: `This ${isModulo ? "takes a remainder" : "divides"} by the constant ${divisor}, where a ${cheaper} would do.`,
    evidence:
      `The divisor is always ${divisor} here${origin ? `, from ${cite(origin)}` : ""}. ` +
      "A divide takes longer, and holds up the next one.",
    fix: {
      assembly: divisionAdvice(finding),
      source: sentences(
        "Compilers do this themselves at `-O2` when the divisor is a compile-time constant.",
        "They may keep the divide at `-Os`, `-Oz` or `-O0`, and in code that they take for cold.",
        isSigned && "If the dividend is never negative, an unsigned type makes it shorter still.",
      ),
    },
  };
}

function divisionAdvice({ facts, rewrite }: FindingOf<"constant-division">): string {
  const { multiplier, shift, isSigned, isInLoop } = facts;
  if (!multiplier)
    return rewrite
      ? "Use this in its place:"
      : `Shift right by ${shift}${isSigned ? ", rounding towards zero" : ""}. That needs a spare register.`;
  const method = `Multiply by ${multiplier} and shift the whole product right by ${shift}`;
  if (!rewrite)
    return `${method}${isSigned ? ", then correct for the signs" : ""}. That needs a spare register.`;
  return `${method}${isInLoop ? ", building the multiplier before the loop if a register is free" : ""}:`;
}

export function scalarBlockCopy(finding: FindingOf<"scalar-block-copy">): FindingWords {
  const { copies, bytes, isLoop, instructions, last } = finding.facts;
  const moved = `${copies ? "copies" : "zeroes"} ${bytes} bytes`;
  return {
    summary: `This ${isLoop ? `loop ${moved} a trip` : moved} through general registers, where vector registers would do.`,
    evidence: isLoop
      ? `Each trip goes on where the last one stopped, and ${cite(last)} stores ${copies ? "what was loaded, unchanged" : "zeroes"}.`
      : `It takes ${countOf(instructions, "instruction")}, from here to ${cite(last)}. A vector register moves twice as much.`,
    fix: { assembly: copyInAssembly(finding), source: copyInSource(finding) },
  };
}

function copyInAssembly({ facts, rewrite, target }: FindingOf<"scalar-block-copy">): string {
  const wide =
    target.architecture === "aarch64"
      ? `${facts.copies ? "`ldp` and " : ""}\`stp\` of q registers, 32 bytes at a time`
      : "`movups`, 16 bytes at a time";
  const advice = facts.isLoop
    ? `do the bulk with ${wide}, and keep this loop for what is left over.`
    : `use ${wide}${rewrite ? ":" : "."}`;
  return facts.needsNoOverlap
    ? `If the source and the destination do not overlap, ${advice}`
    : advice[0].toUpperCase() + advice.slice(1);
}

function copyInSource({ facts, target }: FindingOf<"scalar-block-copy">): string {
  if (facts.isGo)
    return "Go picks the registers itself. Use `copy` or `clear` on slices, and pass large structs by pointer.";
  const call = facts.copies
    ? "`memcpy` (`memmove` if the blocks may overlap), or assign the whole struct"
    : "`memset`, or a zero initialiser";
  const flags =
    target.architecture === "aarch64"
      ? "`-mgeneral-regs-only` and `-mstrict-align` keep"
      : "`-mno-sse` keeps";
  return `Use ${call}. ${flags} the compiler from vector registers, and so does \`volatile\`.`;
}

export function softwareCrc({ at, facts: { fold, table }, target }: FindingOf<"software-crc">): FindingWords {
  return {
    summary: table
      ? `This computes ${table.polynomial} from a table, where ${target.core.name} has an instruction for it.`
      : `This computes a CRC from a table, where ${target.core.name} may have an instruction for it.`,
    evidence: sentences(
      `${cite(at)} looks up a byte, and ${cite(fold)} folds the entry in.`,
      table
        ? `The table at ${formatAddress(table.address)} is that of ${table.polynomial}.`
        : "The binary does not show what the table holds, so the polynomial is not known.",
    ),
    fix: (target.architecture === "aarch64" ? armCrcFix : x86CrcFix)(table?.polynomial),
  };
}

function armCrcFix(polynomial: Polynomial | undefined): Fix {
  const stem = polynomial === "CRC-32C" ? "crc32c" : "crc32";
  const use = `\`${stem}x\` for eight bytes at a time, and \`${stem}b\` for the rest.`;
  const call = `\`__${stem}d\` and \`__${stem}b\` from \`<arm_acle.h>\`, and compile with \`-march=armv8-a+crc\`.`;
  if (polynomial) return { assembly: `Use ${use}`, source: `Call ${call}` };
  return {
    assembly: `If the polynomial is CRC-32's (0xedb88320), use ${use} For CRC-32C (0x82f63b78) they are \`crc32cx\` and \`crc32cb\`.`,
    source: `For CRC-32, call ${call} For CRC-32C they are \`__crc32cd\` and \`__crc32cb\`.`,
  };
}

function x86CrcFix(polynomial: Polynomial | undefined): Fix {
  const use = "`crc32` on eight bytes at a time, and on single bytes for the rest.";
  const call = "`_mm_crc32_u64` and `_mm_crc32_u8` from `<nmmintrin.h>`, and compile with `-msse4.2`.";
  if (polynomial) return { assembly: `Use ${use}`, source: `Call ${call}` };
  return {
    assembly: `If the polynomial is CRC-32C's (0x82f63b78), use ${use} It computes no other CRC, not even zlib's.`,
    source: `For CRC-32C, call ${call}`,
  };
}
