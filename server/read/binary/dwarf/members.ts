// Where the members of a struct, class, union or Rust enum lie.

import type { DataType, Member } from "../../../model/dataType";
import { Attribute, Opcode, Tag } from "./constants";
import { isBlock } from "./forms";
import { childrenOf, type Node } from "./nodes";
import { expressionOf } from "./variables";

const BITS_PER_BYTE = 8;

/** Without static members, which take no room in it. */
export function memberNodesOf(record: Node): Node[] {
  return childrenOf(record, [Tag.member, Tag.inheritance, Tag.variantPart]).flatMap((child) => {
    if (child.tag !== Tag.variantPart) return child.entry.has(Attribute.declaration) ? [] : [child];
    // The member beside the variants is the discriminant, which may lie in spare values of one of their fields.
    return childrenOf(child, [Tag.member, Tag.variant]).flatMap((part) =>
      part.tag === Tag.member ? part : childrenOf(part, [Tag.member]),
    );
  });
}

export function extentOf(member: Node, type: DataType): Pick<Member, "offset" | "size" | "bits"> {
  const number = (attribute: number): number | undefined => member.entry.get(attribute)?.number;
  const offset = memberOffsetOf(member);
  const bits = number(Attribute.bitSize);
  if (bits === undefined) return { offset, size: type.size };
  // Before version 4, and in gcc before version 5, bits count from the top of their storage unit.
  const unitBits = (number(Attribute.byteSize) ?? type.size) * BITS_PER_BYTE;
  const firstBit =
    number(Attribute.dataBitOffset) ??
    offset * BITS_PER_BYTE + unitBits - (number(Attribute.bitOffset) ?? 0) - bits;
  const firstByte = Math.floor(firstBit / BITS_PER_BYTE);
  const size = Math.ceil((firstBit + bits) / BITS_PER_BYTE) - firstByte;
  return { offset: firstByte, size, bits: { first: firstBit, count: bits } };
}

function memberOffsetOf(member: Node): number {
  const location = member.entry.get(Attribute.memberLocation);
  if (!location || !isBlock(location.form)) return location?.number ?? 0;
  const expression = expressionOf(member, Attribute.memberLocation);
  return expression?.u8() === Opcode.plusConstant ? expression.uleb() : NaN;
}
