// A listing in the form that is quick to send. As plain JSON, a long one spends most of its time being written and parsed.

import { brotliCompressSync, brotliDecompressSync, constants } from "node:zlib";
import { RequestType } from "vscode-languageserver-protocol";
import type { Listing, SourcePosition } from "./protocol";

export interface PackedListing extends Omit<Listing, "text" | "instructions"> {
  /** UTF-16 in brotli, in base64. It is mostly spaces, and shrinking it takes less time than sending them. */
  text: string;
  /** Each list of sources once. */
  chains: SourcePosition[][];
  /** Between spaces. */
  addresses: string;
  /** Each `Field` of each instruction. */
  numbers: number[];
}

const enum Field {
  Line,
  Marks,
  Share,
  Heat,
  Chain,
  Count,
}
const QUICKEST = { params: { [constants.BROTLI_PARAM_QUALITY]: 0 } };

/** As `ListingRequest`. */
export const PackedListingRequest = new RequestType<
  { uri: string; allowsDraft?: boolean },
  PackedListing,
  void
>("asmheat/packedListing");

export function pack({ text, instructions, ...rest }: Listing): PackedListing {
  const chains = new Map<SourcePosition[], number>();
  const numbers: number[] = [];
  for (const { line, lastLine, share, heat, sources } of instructions) {
    const chain = chains.get(sources) ?? chains.size;
    chains.set(sources, chain);
    numbers.push(line, lastLine - line, share, heat, chain);
  }
  return {
    ...rest,
    text: brotliCompressSync(Buffer.from(text, "utf16le"), QUICKEST).toString("base64"),
    chains: [...chains.keys()],
    addresses: instructions.map(({ address }) => address).join(" "),
    numbers,
  };
}

export function unpack({ text, chains, addresses, numbers, ...rest }: PackedListing): Listing {
  const instructions = (addresses ? addresses.split(" ") : []).map((address, index) => {
    const at = index * Field.Count;
    return {
      line: numbers[at + Field.Line],
      lastLine: numbers[at + Field.Line] + numbers[at + Field.Marks],
      address,
      share: numbers[at + Field.Share],
      heat: numbers[at + Field.Heat],
      sources: chains[numbers[at + Field.Chain]],
    };
  });
  const plain = brotliDecompressSync(Buffer.from(text, "base64")).toString("utf16le");
  return { ...rest, text: plain, instructions };
}
