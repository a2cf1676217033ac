// The record in which our JVM agent gives a method's source lines, with those of what was inlined into it.
//
// It has the number of methods, a name and a file name for each, and then frames of four 32-bit numbers: an offset in the
// code, a depth from the innermost, a method's index and a line. The JVM describes the code that *ends* at an offset.

import { Cursor } from "../../../../base/cursor";
import { DamageError, unlessDamaged } from "../../../../base/errors";
import type { Frame } from "../../../../model/frame";
import { javaSourcePath, managedNameOf } from "../../../binary/managedNames";
import { type JitFunction, readName } from "./jitdump";

/** It holds from `address` until the next. */
export interface FramesFrom {
  address: number;
  frames: Frame[];
}

/** In address order. A record that makes no sense leaves the function with none. */
export function readFrames({ frameRecord, start, end }: JitFunction): FramesFrom[] {
  if (!frameRecord) return [];
  const read = (): FramesFrom[] => {
    const body = new Cursor(frameRecord);
    const methods: Omit<Frame, "line">[] = [];
    for (let left = body.i64(); left > 0; left--) {
      const symbol = readName(body);
      methods.push({
        symbol: managedNameOf(symbol)?.name ?? symbol,
        file: javaSourcePath(symbol, readName(body)),
      });
    }
    const stretches: FramesFrom[] = [];
    let address: number = start;
    while (body.remaining > 0) {
      const [offset, depth, method, line] = [body.u32(), body.u32(), methods.at(body.u32()), body.u32()];
      if (depth === 0) stretches.push({ address, frames: [] });
      if (!method || start + offset < address || start + offset > end || stretches.length === 0)
        throw new DamageError("a frame lies outside its function");
      address = start + offset;
      // A class that the JVM makes for a lambda has no source.
      if (method.file) stretches[stretches.length - 1].frames.push({ ...method, line });
    }
    return [...stretches, { address, frames: [] }];
  };
  return unlessDamaged(read, () => []);
}
