// Puts ssh's questions (an unknown host key, a passphrase, a one-time code) to the user. ssh runs the program
// named by SSH_ASKPASS for each; ours is `askpass.ts`, which hands the question to us over a private socket.

import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import type { Question } from "../../protocol";
import { commandLine } from "../host/shell";

/** Undefined if the user declines. We never answer in their place. */
export type Ask = (question: Question) => Promise<string | undefined>;

export class Prompter {
  readonly environment: Record<string, string>;
  /** The last question that got no answer. */
  unanswered?: string;
  private pending = 0;
  private readonly server = net.createServer({ allowHalfOpen: true }, (socket) => this.serve(socket));

  /** `folder` is private to this user. With no `ask` there is nobody to answer, and every question is declined. */
  constructor(
    folder: string,
    private readonly ask: Ask | undefined,
  ) {
    const isWindows = process.platform === "win32";
    const address = isWindows ? `\\\\.\\pipe\\${path.basename(folder)}` : path.join(folder, "q");
    const words = [process.execPath, path.join(__dirname, "askpass.js"), address];
    const program = path.join(folder, isWindows ? "askpass.cmd" : "askpass");
    const script = isWindows
      ? `@set ELECTRON_RUN_AS_NODE=1\r\n@${words.map((word) => `"${word}"`).join(" ")} %*\r\n`
      : `#!/bin/sh\nELECTRON_RUN_AS_NODE=1 exec ${commandLine(words)} "$@"\n`;
    fs.writeFileSync(program, script, { mode: 0o700 });
    this.server.listen(address).unref();
    // Before OpenSSH 8.4, it takes a display to make ssh use the program.
    this.environment = {
      SSH_ASKPASS: program,
      SSH_ASKPASS_REQUIRE: "force",
      DISPLAY: process.env.DISPLAY ?? "none",
    };
  }

  get isAsking(): boolean {
    return this.pending > 0;
  }

  close(): void {
    this.server.close();
  }

  private serve(socket: net.Socket): void {
    let text = "";
    socket.setEncoding("utf8").on("error", () => undefined); // ssh has given up on the question.
    socket.on("data", (more: string) => (text += more));
    socket.on(
      "end",
      () => void this.answer(text).then((answer) => socket.end(answer === undefined ? "" : `${answer}\n`)),
    );
  }

  private async answer(text: string): Promise<string | undefined> {
    this.pending++;
    const answer = await this.ask?.({ text, isSecret: !/\(yes\/no|'yes'/.test(text) }).catch(() => undefined);
    this.pending--;
    if (answer === undefined) this.unanswered = text;
    return answer;
  }
}
