/**
 * Where a load's data came from. "fillBuffer" is x86's word for a line that was already on its way. "unnamed" is a code
 * whose meaning on that core we do not know.
 */
export const DATA_SOURCES = [
  ...["l1", "l2", "peer", "cluster", "systemCache", "peerCluster", "remote", "dram"],
  "fillBuffer",
  "unnamed",
] as const;
export type DataSource = (typeof DATA_SOURCES)[number];
