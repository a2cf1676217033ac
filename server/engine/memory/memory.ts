// What a profile's loads and stores say. Each answer takes a pass over the recording, so the common ones are kept.

import { DEFAULT_LINE_SIZE } from "../../api/constants";
import type { Sharing, Tiers } from "../../api/memory";
import type { Task } from "../../base/task";
import type { OpenProfile } from "../open/openProfile";
import { type Scope, WHOLE_RECORDING } from "./scopes";
import { findSharing } from "./sharing";
import { findTiers } from "./tiers";

export class Memory {
  private readonly sharings = new Map<number, Promise<Sharing | undefined>>();
  private wholeTiers?: Tiers;

  constructor(private readonly open: OpenProfile) {}

  /** Undefined if the recording has no data addresses. A search that fails or is stopped is made again next time. */
  sharing(task: Task, lineSize = DEFAULT_LINE_SIZE): Promise<Sharing | undefined> {
    const known = this.sharings.get(lineSize);
    if (known) return known;
    const search = findSharing(this.open, lineSize, task);
    this.sharings.set(lineSize, search);
    search.catch(() => this.sharings.delete(lineSize));
    return search;
  }

  async tiers(scope: Scope, task: Task): Promise<Tiers> {
    const find = async (): Promise<Tiers> => (await findTiers(this.open, [scope], task))[0];
    return scope === WHOLE_RECORDING ? (this.wholeTiers ??= await find()) : find();
  }

  /** Each of `scopes` holds the one before it. The whole recording follows, and those that add no load are left out. */
  async nestedTiers(scopes: Scope[], task: Task): Promise<Tiers[]> {
    const found = await findTiers(this.open, [...scopes, WHOLE_RECORDING], task);
    const distinct = found.filter(({ loads }, index) => loads > (index > 0 ? found[index - 1].loads : 0));
    return distinct.length > 0 ? distinct : found.slice(-1);
  }
}
