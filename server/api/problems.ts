// What can go wrong with a result, for the editor client, which may import only this layer.

export type { Problem } from "../base/problem";
export type { Remedy } from "../base/remedy";
