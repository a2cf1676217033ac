import type { HostChoice } from "../../api/measuring";
import { getOrCreate } from "../../base/collections";
import { UserError } from "../../base/errors";
import type { Task } from "../../base/task";
import { Host, LOCAL } from "./host/host";
import { SshConnection } from "./ssh/connection";
import type { Ask } from "./ssh/prompter";

/** Opens hosts, and keeps their connections for the next run. They close when the process exits. */
export class Hosts {
  private readonly connections = new Map<string, SshConnection>();

  /** `ask` puts ssh's questions to the user, where there is a user to ask. */
  constructor(private readonly ask?: Ask) {}

  async open({ host: alias, sshConfig, sudo }: HostChoice, task: Task = {}): Promise<Host> {
    if (alias === undefined) {
      if (process.platform === "linux") return new Host(LOCAL, sudo);
      throw new UserError(
        'Recording needs Linux. Name a Linux host to reach over SSH: --host, or a target\'s "host".',
        { kind: "edit-target", field: "host" },
      );
    }
    const connection = getOrCreate(
      this.connections,
      `${alias}\0${sshConfig}`,
      () => new SshConnection(alias, sshConfig, this.ask),
    );
    task.report?.(`Connecting to ${alias}`);
    await connection.connect(task.signal);
    return new Host(connection, sudo);
  }
}
