// A real sshd on loopback, with keys made for the test, and an SSH config that leads to it.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import net from "node:net";
import path from "node:path";
import { scratch } from "../support/files";
import { eventually, findTool, run } from "../support/tools";

export function makeKey(file: string, passphrase = "") {
  run("ssh-keygen", ["-q", "-t", "ed25519", "-N", passphrase, "-C", "test", "-f", file]);
  return fs.readFileSync(`${file}.pub`, "utf8");
}

export async function freePort() {
  const server = net.createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await once(server.close(), "close");
  return port;
}

/** The client's side: a key, the host keys that it knows, and a config that uses nothing of the user's. */
export class Client {
  readonly folder = scratch({}, "ssh");
  readonly config = path.join(this.folder, "config");
  readonly knownHosts = path.join(this.folder, "known_hosts");
  readonly publicKey = makeKey(path.join(this.folder, "key"));

  /** `hostKey` is left out for a host that the client has never seen. */
  addHost(alias: string, port: number, hostKey: string | undefined, options = {}) {
    const settings = {
      ...{
        HostName: "127.0.0.1",
        Port: port,
        User: "root",
        HostKeyAlias: alias.slice(0, 60),
        IdentityFile: path.join(this.folder, "key"),
      },
      ...{
        IdentitiesOnly: "yes",
        IdentityAgent: "none",
        UserKnownHostsFile: this.knownHosts,
        GlobalKnownHostsFile: "/dev/null",
      },
      ...options,
    };
    fs.appendFileSync(
      this.config,
      `Host ${alias}\n${Object.entries(settings)
        .map(([name, value]) => `  ${name} ${value}\n`)
        .join("")}`,
    );
    if (hostKey) fs.appendFileSync(this.knownHosts, `${settings.HostKeyAlias} ${hostKey}`);
  }

  flags(alias: string) {
    return ["--host", alias, "--ssh-config", this.config];
  }

  ssh(alias: string, command: string, options = {}) {
    return run("ssh", ["-F", this.config, "-o", "BatchMode=yes", alias, command], options);
  }
}

/**
 * `login` is a script that stands in for the login shell, and gets the command in $SSH_ORIGINAL_COMMAND.
 * `mounts` is run first, in a mount namespace of the server's own: what it covers exists only on the "host".
 */
export async function startSshd(publicKeys: string, { login = undefined, mounts = undefined } = {}) {
  const folder = scratch(
    { authorized_keys: publicKeys, login: `#!/bin/sh\n${login}\n`, "tmp/.keep": "" },
    "sshd",
  );
  const [port, hostKey] = [await freePort(), makeKey(path.join(folder, "host_key"))];
  const temporary = path.join(folder, "tmp");
  const settings = {
    ...{
      ListenAddress: `127.0.0.1:${port}`,
      HostKey: path.join(folder, "host_key"),
      AuthorizedKeysFile: path.join(folder, "authorized_keys"),
    },
    ...{
      PidFile: "none",
      StrictModes: "no",
      UsePAM: "no",
      PasswordAuthentication: "no",
      KbdInteractiveAuthentication: "no",
    },
    ...{
      SetEnv: `TMPDIR=${temporary} HOME=${folder}`,
      ...(login ? { ForceCommand: path.join(folder, "login") } : {}),
    },
  };
  fs.mkdirSync("/run/sshd", { recursive: true });
  const sshd = [
    findTool("sshd"),
    "-De",
    "-f",
    "/dev/null",
    ...Object.entries(settings).flatMap(([name, value]) => ["-o", `${name}=${value}`]),
  ];
  const [command, ...args] = mounts
    ? ["unshare", "--mount", "sh", "-c", `${mounts} && exec "$@"`, "sh", ...sshd]
    : sshd;
  const log = path.join(folder, "log");
  const server = spawn(command, args, { stdio: ["ignore", "ignore", fs.openSync(log, "w")] });
  await eventually(() => assert.match(fs.readFileSync(log, "utf8"), /Server listening/));
  return {
    ...{ port, hostKey, temporary },
    logins: () => fs.readFileSync(log, "utf8").split("Accepted publickey").length - 1,
    leftovers: () => fs.readdirSync(temporary).filter((name) => name !== ".keep"),
    stop: () => server.kill(),
  };
}

/** A stretch of network between the client and a loopback port, which counts bytes and can fail. */
export async function startLink(port: number) {
  const sockets = new Set<net.Socket>();
  const link = { port: 0, bytesDown: 0, cutAfterBytes: Infinity, isSilent: false };
  const cut = () => sockets.forEach((socket) => socket.destroy());
  const server = net.createServer((near) => {
    const far = net.connect(port, "127.0.0.1");
    for (const [from, to] of [
      [near, far],
      [far, near],
    ]) {
      sockets.add(from.on("error", () => undefined).on("close", () => link.isSilent || to.destroy()));
      from.on("data", (bytes) => {
        if (from === far) link.bytesDown += bytes.length;
        if (link.bytesDown > link.cutAfterBytes) cut();
        else if (!link.isSilent) to.write(bytes);
      });
    }
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return Object.assign(link, { port: server.address().port, cut, stop: () => (cut(), server.close()) });
}
