// The last branches that a thread took before a sample, as Intel's and AMD's LBR and Arm's BRBE record them.

export interface TakenBranch {
  from: number;
  to: number;
  /** Since the branch before it. It is 0 where the core does not say. */
  cycles: number;
}

export interface BranchHistory {
  /** The sampled ELF address. The branches' addresses are in the same terms, and NaN if they are far from it. */
  address: number;
  /** The newest is first. */
  branches: TakenBranch[];
}
