// The signals that can end a program on Linux, by the host's numbers and in the C library's words.

export interface FatalSignal {
  number: number;
  name: string;
  description: string;
}

/** A shell gives a command that died of a signal this status, plus the signal's number. */
const SIGNAL_STATUS = 128;

const TABLE: [number: number, name: string, description: string][] = [
  [1, "SIGHUP", "Hangup"],
  [2, "SIGINT", "Interrupt"],
  [3, "SIGQUIT", "Quit"],
  [4, "SIGILL", "Illegal instruction"],
  [5, "SIGTRAP", "Trace/breakpoint trap"],
  [6, "SIGABRT", "Aborted"],
  [7, "SIGBUS", "Bus error"],
  [8, "SIGFPE", "Floating point exception"],
  [9, "SIGKILL", "Killed"],
  [10, "SIGUSR1", "User defined signal 1"],
  [11, "SIGSEGV", "Segmentation fault"],
  [12, "SIGUSR2", "User defined signal 2"],
  [13, "SIGPIPE", "Broken pipe"],
  [14, "SIGALRM", "Alarm clock"],
  [15, "SIGTERM", "Terminated"],
  [16, "SIGSTKFLT", "Stack fault"],
  [24, "SIGXCPU", "CPU time limit exceeded"],
  [25, "SIGXFSZ", "File size limit exceeded"],
  [26, "SIGVTALRM", "Virtual timer expired"],
  [27, "SIGPROF", "Profiling timer expired"],
  [29, "SIGIO", "I/O possible"],
  [30, "SIGPWR", "Power failure"],
  [31, "SIGSYS", "Bad system call"],
];

export const FATAL_SIGNALS: FatalSignal[] = TABLE.map(([number, name, description]) => ({
  number,
  name,
  description,
}));

export function signalOfStatus(status: number): FatalSignal | undefined {
  return FATAL_SIGNALS.find(({ number }) => number === status - SIGNAL_STATUS);
}
