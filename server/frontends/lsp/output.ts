import { stripVTControlCharacters } from "node:util";
import type { Connection } from "vscode-languageserver";
import { OutputNotification } from "../../api/requests/protocol";
import { countOf } from "../../base/text";

const FLUSH_INTERVAL_MS = 100;
/** How much of a run's output is passed on as it comes, and how much of its end is kept for last. */
const HEAD_LENGTH = 1 << 20;
const TAIL_LENGTH = 1 << 16;

/** Passes a program's output to the editor while `work` runs it. */
export function relayingOutput<T>(
  connection: Connection,
  work: (onOutput: (text: string) => void) => Promise<T>,
): Promise<T> {
  const relay = new OutputRelay((text) => void connection.sendNotification(OutputNotification, { text }));
  return work(relay.write).finally(() => relay.end());
}

/** It sends in batches. Of a flood, it sends the start and the end. */
class OutputRelay {
  private batch = "";
  private tail = "";
  private received = 0;
  private readonly timer = setInterval(() => this.flush(), FLUSH_INTERVAL_MS);

  constructor(private readonly send: (text: string) => void) {}

  readonly write = (text: string): void => {
    const room = Math.max(0, HEAD_LENGTH - this.received);
    this.batch += text.slice(0, room);
    this.tail = (this.tail + text.slice(room)).slice(-TAIL_LENGTH);
    this.received += text.length;
  };

  end(): void {
    clearInterval(this.timer);
    const dropped = this.received - HEAD_LENGTH - this.tail.length;
    if (dropped > 0) this.batch += `\n[${countOf(dropped, "character")} of output left out]\n`;
    this.batch += this.tail;
    this.flush();
  }

  private flush(): void {
    if (this.batch) this.send(stripVTControlCharacters(this.batch));
    this.batch = "";
  }
}
