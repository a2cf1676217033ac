// A real arm64 Linux, with Debian's kernel, perf and sshd, on an emulated Neoverse N1. It has a PMU that counts
// cycles and nothing else, and no SPE. Samples fall on the starts of emulated blocks, so it says nothing about skid.

import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { scratch } from "../support/files";
import { withSyntheticSpe } from "../support/syntheticSpe";
import { ARM64_PROGRAMS, ARM64_ROOT, eventually, run } from "../support/tools";
import { Client, freePort, makeKey } from "./sshd";

export const GUEST_NEEDS = [
  "x86-64",
  "arm64 guest",
  "qemu-system-aarch64",
  "cpio",
  "ssh",
  "aarch64-linux-gnu-gcc",
];

/** Page-table isolation and clearing memory cost the emulator over a third of its time. */
const KERNEL_FLAGS = "console=ttyAMA0 mitigations=off nokaslr init_on_alloc=0 rodata=off apparmor=0 audit=0";

/** The emulator is slow to unpack what the guest never uses. Of the kernel's modules, it needs only those for the network. */
const UNUSED = ["boot", "lib/udev", "usr/share", "usr/lib/*/gconv", "usr/lib/*/perl*", "usr/lib/python*"];

const INIT = `#!/bin/sh
export PATH=/usr/sbin:/usr/bin:/sbin:/bin
mkdir -p /proc /sys /run/sshd /root /home/user /usr/local/bin
chmod 755 / && chmod 1777 /tmp && chown 1000 /home/user && chown 0 /etc/sudoers && chmod 440 /etc/sudoers
busybox mount -t proc proc /proc
busybox mount -t sysfs sysfs /sys
busybox mount -t tracefs tracefs /sys/kernel/tracing
busybox mount -t devtmpfs devtmpfs /dev
busybox mount -t tmpfs tmpfs /tmp
for tool in grep mount umount; do ln -s /bin/busybox /bin/$tool; done
# Interrupts are slow under emulation, and the kernel would answer by sampling ever less often.
echo 500 > /proc/sys/kernel/perf_event_max_sample_rate
echo 0 > /proc/sys/kernel/perf_cpu_time_max_percent
# The emulator gives its caches no sizes. These are an N1's, in the files that perf reads.
caches=/sys/devices/system/cpu/cpu0/cache && mount -t tmpfs none $caches
describe() {
  mkdir $caches/index$1 && cd $caches/index$1
  echo $2 > level; echo $3 > type; echo $4 > size; echo 0 > shared_cpu_list
  for file in coherency_line_size number_of_sets ways_of_associativity; do echo 64 > $file; done
}
describe 0 1 Data 64K && describe 1 2 Unified 1024K && cd /
for module in virtio_ring virtio virtio_mmio failover net_failover virtio_net; do
  busybox insmod $(busybox find /lib/modules -name $module.ko)
done
busybox ip link set lo up
busybox ip link set eth0 up
busybox ip address add 10.0.2.15/24 dev eth0
# Debian's Node.js loads some of its own modules from this very path.
mkdir -p /usr/share && ln -s ${path.dirname(ARM64_PROGRAMS.node)}/usr/share/nodejs /usr/share/
chmod 600 /etc/ssh/host_key
exec /usr/sbin/sshd -De -f /dev/null -o HostKey=/etc/ssh/host_key -o AuthorizedKeysFile=/etc/ssh/keys -o StrictModes=no \\
  -o KexAlgorithms=curve25519-sha256
`;

/**
 * The aliases are "graviton" (root), "as-user" (may use sudo) and "as-guest" (may not).
 * `programs` are put on its PATH. Each makes the start slower.
 */
export async function startGuest(programs: (keyof typeof ARM64_PROGRAMS)[] = []) {
  const client = new Client();
  const overlay = scratch({
    init: INIT,
    "etc/passwd":
      "root:x:0:0::/root:/bin/sh\nsshd:x:100:100::/run/sshd:/bin/false\nuser:x:1000:100::/home/user:/bin/sh\nguest:x:1001:100::/tmp:/bin/sh\n",
    "etc/shadow": ["root", "user", "guest"].map((name) => `${name}:*:20000::::::\n`).join(""),
    "etc/group": "root:x:0:\nusers:x:100:\n",
    "etc/hosts": "127.0.0.1 localhost (none)\n",
    "etc/sudoers": "user ALL=(ALL) NOPASSWD: ALL\nguest ALL=(ALL) ALL\n",
    "etc/pam.d/sudo": ["auth", "account", "session"]
      .map((stage) => `${stage} required pam_unix.so\n`)
      .join(""),
    "etc/pam.d/other": "",
    "etc/ssh/keys": client.publicKey,
  });
  fs.mkdirSync(path.join(overlay, "usr/bin"), { recursive: true });
  for (const name of programs) fs.symlinkSync(ARM64_PROGRAMS[name], path.join(overlay, "usr/bin", name));
  const hostKey = makeKey(path.join(overlay, "etc/ssh/host_key"));
  const initrd = path.join(scratch(), "initrd");
  // The kernel unpacks one archive over the other.
  const pack = "cpio --quiet -o -H newc -R 0:0";
  const unused = UNUSED.map((pattern) => `-path './${pattern}' -prune -o`).join(" ");
  run("sh", [
    "-c",
    `(cd "$0" && find . ${unused} \\( ! -name '*.ko' -o -name 'virtio*' -o -name '*failover.ko' \\) -print | ${pack} && cd "$1" && find . | ${pack}) > "$2"`,
    ARM64_ROOT,
    overlay,
    initrd,
  ]);

  // The kernel makes no folder that the archive does not list.
  for (const name of programs) {
    const script = `cd / && { echo opt; echo "\${0%/*}"; find "$0"; } | ${pack} >> "$1"`;
    run("sh", ["-c", script, path.dirname(ARM64_PROGRAMS[name]).slice(1), initrd]);
  }

  const port = await freePort();
  const kernel = fs.readdirSync(path.join(ARM64_ROOT, "boot")).find((name) => name.startsWith("vmlinuz"));
  const machine =
    "-M virt -cpu neoverse-n1 -smp 1 -m 2048 -display none -monitor none -device virtio-net-device,netdev=n".split(
      " ",
    );
  const network = `user,id=n,restrict=on,hostfwd=tcp:127.0.0.1:${port}-:22`;
  const boot = ["-kernel", path.join(ARM64_ROOT, "boot", kernel), "-initrd", initrd, "-append", KERNEL_FLAGS];
  const qemu = spawn(
    "qemu-system-aarch64",
    [...machine, "-netdev", network, ...boot, "-serial", `file:${initrd}.log`],
    { stdio: "ignore" },
  );
  const stop = () => qemu.kill("SIGKILL");
  process.once("exit", stop);

  for (const [alias, User] of [
    ["graviton", "root"],
    ["as-user", "user"],
    ["as-guest", "guest"],
  ])
    client.addHost(alias, port, hostKey, { User });
  // Trial logins that time out on a busy machine would pile up in the guest, and slow it further.
  await eventually(
    () => assert.match(fs.readFileSync(`${initrd}.log`, "utf8"), /Server listening/),
    200_000,
  ).catch(() => {
    stop();
    throw new Error(`The guest did not start.\n${fs.readFileSync(`${initrd}.log`, "utf8").slice(-2000)}`);
  });
  return { client, port, stop };
}

/** Has the real perf check the whole command line, and then record all of it but SPE. */
const PERF_WITH_FAKE_SPE = `#!/bin/sh
case "$*" in record*arm_spe_0/*) ;; *) exec /usr/bin/perf "$@" ;; esac
shift
/usr/bin/perf record --dry-run "$@" || exit
previous=
for argument do
  shift
  case $previous/$argument in
  -e/arm_spe_0/*) echo "$argument" > /tmp/spe-event ;;
  -e/*) set -- "$@" -e "$argument" ;;
  -o/*) output=$argument; set -- "$@" "$argument" ;;
  */-e) ;;
  *) set -- "$@" "$argument" ;;
  esac
  previous=$argument
done
/usr/bin/perf record "$@" || exit
[ "$output" = /dev/null ] && exit
mv "$output" /tmp/spe-request
until [ -e /tmp/spe-reply ]; do sleep 0.2; done
mv /tmp/spe-reply "$output"
`;

/** The SPE driver's files in sysfs, as its documentation gives them. */
const FAKE_DEVICE = `
cd /sys/bus/event_source/devices && real=$(ls) && mount -t tmpfs none . && cd "$PWD"
for name in $real; do ln -s /sys/devices/$name .; done
mkdir -p arm_spe_0/caps arm_spe_0/format && cd arm_spe_0 && echo 99 > type && echo 0 > cpumask && echo 1024 > caps/min_interval
cd format && echo config:0 > ts_enable && echo config:16 > jitter && echo config:32 > branch_filter
echo config:33 > load_filter && echo config:34 > store_filter && echo config2:0-11 > min_latency
cat > /usr/local/bin/perf && chmod 755 /usr/local/bin/perf`;

/** Fakes the SPE hardware: each real sample also becomes a synthetic SPE record. Returns a function that undoes it. */
export function fakeSpe(client: Client) {
  client.ssh("graviton", FAKE_DEVICE, { input: PERF_WITH_FAKE_SPE });
  let isOn = true;
  const serving = (async () => {
    for (; isOn; await delay(3000)) {
      const recording = client.ssh(
        "graviton",
        "cat /tmp/spe-request 2>/dev/null && rm /tmp/spe-request; true",
        { encoding: "buffer" },
      );
      if (recording.length > 0)
        client.ssh("graviton", "cat > /tmp/spe && mv /tmp/spe /tmp/spe-reply", {
          input: withSyntheticSpe(recording),
        });
    }
  })();
  return async () => {
    isOn = false;
    await serving;
    client.ssh("graviton", "umount /sys/bus/event_source/devices; rm /usr/local/bin/perf /tmp/spe-event");
  };
}
