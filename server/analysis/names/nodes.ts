// The nodes of libstdc++'s lists and trees. An iterator's type knows only a node's links, and the item lies behind those.

import { getOrCreate } from "../../base/collections";
import type { DataType, Member } from "../../model/dataType";

/** The first type that each of these is given is that of the items. */
const OWNER = /^_(Rb_tree_(const_)?iterator|List_(const_)?iterator|List_base)</;
const LINKS = /^_(Rb_tree|List)_node_base$/;
const nodes = new WeakMap<DataType, DataType>();

/** The node that a `pointer` leads to, if one of the types that hold it is an iterator or a list. */
export function nodeOf(owners: DataType[], { target: links }: DataType): DataType | undefined {
  const owner = LINKS.test(links.tag) ? owners.find(({ tag }) => OWNER.test(tag)) : undefined;
  const item = owner?.argument;
  // An item that is aligned to more than the size of the links lies further on, and only its size can rule that out.
  return item && item.size % (2 * links.size) > 0
    ? getOrCreate(nodes, owner, () =>
        newNode(`${links.tag.replace(/_base$/, "")}<${item.name}>`, links, item),
      )
    : undefined;
}

/** Its links lead to nodes like itself. */
function newNode(name: string, links: DataType, item: DataType): DataType {
  const members: Member[] = [];
  const node = madeType({
    kind: "record",
    name,
    size: links.size + item.size,
    target: links.target,
    members,
  });
  const relinked = (member: Member): Member =>
    member.type.kind === "pointer"
      ? {
          ...member,
          type: madeType({
            kind: "pointer",
            name: member.type.name,
            size: member.size,
            target: node,
            members: [],
          }),
        }
      : member;
  const base = madeType({
    kind: "record",
    name: links.name,
    size: links.size,
    target: links.target,
    members: links.members.map(relinked),
  });
  const part = (offset: number, type: DataType): Member => ({
    name: "",
    offset,
    size: type.size,
    type,
    declared: undefined,
  });
  members.push(part(0, base), part(links.size, item));
  return node;
}

function madeType(given: Pick<DataType, "kind" | "name" | "size" | "target" | "members">): DataType {
  const { kind, name } = given;
  const equals = (other: DataType): boolean => other.kind === kind && other.name === name;
  return {
    ...given,
    tag: name,
    argument: undefined,
    isReference: false,
    isEnum: false,
    declared: undefined,
    equals,
  };
}
