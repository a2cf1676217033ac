// What a run took and how it ended. Samples tell neither: they cover only the time on a CPU, in user space.

/** In seconds. Null is a figure that is not known, which is never the same as zero. */
export interface RunTime {
  /** From the program's start to its end. */
  wall: number | null;
  /** On a CPU in the program's own code, added up over its threads and the children that it waited for. */
  user: number | null;
  /** On a CPU in the kernel, added up in the same way. */
  system: number | null;
  /** Absent where it was not watched, as on another host. */
  queueing?: Queueing;
}

/** An estimate of the time that the program's threads were ready to run, and waited for a CPU. */
export interface Queueing {
  seconds: number;
  /** One thread did the work, so its wall time grew by just that much. */
  isSerial: boolean;
}

export const STOP_CAUSES = ["user", "duration", "size-cap", "lost-link"] as const;

export type Ending =
  | { kind: "exited"; status: number }
  | { kind: "killed"; signal: string }
  /** We ended it before its work was done. */
  | { kind: "stopped"; by: (typeof STOP_CAUSES)[number] }
  /** It was running already, and was only watched for a while. */
  | { kind: "attached" };

export interface Outcome {
  time: RunTime;
  /** Absent where nothing recorded it, as in a file that perf alone made. */
  ending?: Ending;
}

export const UNKNOWN_TIME: RunTime = { wall: null, user: null, system: null };
