// What Word and Excel files share: colours for a white page, and plots as tables.

import { withinLimits } from "../page/limits";
import type { Block, ByteMap, Flame, Histogram, Span, TimelinePlot } from "../page/model";
import { byteMapTable, flameTable, histogramTable, timelineTable } from "../page/plotTables";

export const CODE_FONT = "Courier New";
export const HEAD_FILL = "E8EAED";
export const WARNING_FILL = "FFF4CE";
/** By heat level. Black text can be read on each. */
export const HEAT_FILLS = [undefined, "FDF5DC", "FDE3B5", "FBC795", "F7A484", "F28486"];
export const INKS: Partial<Record<NonNullable<Span["style"]>, string>> = {
  muted: "5F6368",
  better: "0B6BA8",
  worse: "B34700",
};

export type PaperBlock = Exclude<Block, Histogram | ByteMap | Flame | TimelinePlot>;

export function paperBlocks(blocks: Block[]): PaperBlock[] {
  return blocks.flatMap(withinLimits).map((block) => {
    switch (block.kind) {
      case "histogram":
        return histogramTable(block);
      case "byteMap":
        return byteMapTable(block);
      case "flame":
        return flameTable(block);
      case "timeline":
        return timelineTable(block);
      default:
        return block;
    }
  });
}

/** XML has no way to write the last two of these, and the library for Excel drops the first. */
export function forXml(text: string): string {
  return text.replace(/[\ufffd-\uffff]/g, "?");
}
