// Strongly connected components, by Kosaraju's two searches. An interpreter has thousands of blocks, which are walked
// again for each level of loops. So a block's state is a byte in an array, and the search has a stack of its own.

import type { Block } from "./blocks";

const enum State {
  Outside,
  Unseen,
  /** The block is unseen, and no edge may enter it. */
  Cut,
  Finished,
}

export class ComponentFinder {
  /** Both are looked up by the index of a block's first instruction. */
  private readonly states: Uint8Array;
  private readonly isCut: Uint8Array;
  /** All guessed edges join the same blocks, so each search need only look at those blocks once. */
  private guessed = { targetsSeen: 0, areJumpsTaken: false };

  constructor(blocks: Block[]) {
    const size = (blocks.at(-1)?.last.index ?? 0) + 1;
    this.states = new Uint8Array(size);
    this.isCut = new Uint8Array(size);
  }

  /** The components of `region` in topological order, leaving out the edges into the blocks of `cut`. */
  componentsOf(region: Block[], cut: Block[]): Block[][] {
    const { states, isCut } = this;
    region.forEach(({ first }) => (states[first.index] = State.Unseen));
    cut.forEach(({ first }) => (states[first.index] = State.Cut));
    cut.forEach(({ first }) => (isCut[first.index] = 1));
    this.guessed = { targetsSeen: 0, areJumpsTaken: false };
    const finished: Block[] = [];
    region.forEach((root) => this.search(root, finished));
    const parts: Block[][] = [];
    finished.reverse().forEach((root) => {
      if (states[root.first.index] === (State.Finished as number)) parts.push(this.gather(root));
    });
    cut.forEach(({ first }) => (isCut[first.index] = 0));
    return parts;
  }

  /** Searches depth first, and adds each block to `finished` after all that it leads to. */
  private search(root: Block, finished: Block[]): void {
    const { states } = this;
    if (states[root.first.index] === (State.Finished as number)) return;
    states[root.first.index] = State.Finished;
    const blocks = [root];
    const edges = [0];
    for (let top = 0; top >= 0;) {
      const { successors, guessedOut } = blocks[top];
      let edge = guessedOut ? this.guessed.targetsSeen : edges[top];
      while (edge < successors.length && states[successors[edge].first.index] !== (State.Unseen as number))
        edge++;
      if (guessedOut) this.guessed.targetsSeen = edge;
      if (edge === successors.length) finished.push(blocks[top--]);
      else {
        states[successors[edge].first.index] = State.Finished;
        edges[top++] = edge + 1;
        blocks[top] = successors[edge];
        edges[top] = 0;
      }
    }
  }

  private gather(root: Block): Block[] {
    const { states, isCut, guessed } = this;
    const part: Block[] = [];
    const take = (block: Block): void => {
      if (states[block.first.index] !== (State.Finished as number)) return;
      states[block.first.index] = State.Outside;
      part.push(block);
    };
    take(root);
    for (let next = 0; next < part.length; next++) {
      const { first, predecessors, guessedIn } = part[next];
      if (isCut[first.index]) continue;
      const count = predecessors.length - (guessedIn && guessed.areJumpsTaken ? guessedIn.from.length : 0);
      for (let edge = 0; edge < count; edge++) take(predecessors[edge]);
      if (guessedIn) guessed.areJumpsTaken = true;
    }
    return part;
  }
}
