// A stand-in for a container: other mounts and process ids, and a root folder of its own. Its program is at a path where this
// machine has none, and its sources are only inside it. `docker` is a script, whose daemon is a process that the test starts.

import { spawn } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { EXAMPLE_SOURCES, scratch } from "../support/files";
import { run } from "../support/tools";

/** Its files are on a tmpfs that only it has, so they are gone with its last process unless someone holds them. */
const ENTER = `#!/bin/sh -e
here=$(dirname "$0")
[ "$1" = inside ] || exec unshare --mount --pid --fork --kill-child "$0" inside "$@"
shift
mount -t tmpfs none "$here/root"
cp -a "$here/image/." "$here/root"
cd "$here/root"
mkdir old
pivot_root . old
exec "$@"
`;

/** The end of a child of its own can interrupt its wait for the reply. */
const DOCKER = `#!/bin/sh
here=$(dirname "$0")
case $1 in
  run) printf c0ffee > "\${2#--cidfile=}"; shift 3; echo "$*" > "$here/requests"; until read -r status < "$here/replies"; do :; done 2>/dev/null; exit $status ;;
  inspect) for name; do :; done; [ "$name" = c0ffee ] || { echo "Error: No such object: $name" >&2; exit 1; }; cat "$here/pid" ;;
  kill) pid=$(cat "$here/pid"); [ "$pid" = 0 ] || kill -KILL "$pid" ;;
esac
`;

const DAEMON = `cd "$1"
while read -r command < requests; do
  ./enter $command & job=$!
  until read -r pid rest < /proc/$job/task/$job/children; [ "$pid" ] && [ "$(cat /proc/$pid/comm)" = grid ]; do sleep 0.01; done
  echo $pid > pid
  wait $job
  status=$?
  echo 0 > pid
  echo $status 1<> replies
done`;

export function makeContainer() {
  const sources = Object.fromEntries(
    Object.entries(EXAMPLE_SOURCES).map(([name, text]) => [`image/srv/app/${name}`, text]),
  );
  const folder = scratch(
    { ...sources, enter: ENTER, docker: DOCKER, pid: "0\n", "root/.keep": "" },
    "container",
  );
  const cwd = path.join(folder, "image/srv/app");
  run(
    "gcc",
    ["-O2", "-g", "-fno-tree-vectorize", `-fdebug-prefix-map=${cwd}=/srv/app`, "grid.c", "-o", "grid"],
    { cwd },
  );
  const libraries = run("ldd", ["grid"], { cwd }).match(/\/\S+/g);
  for (const file of libraries) fs.cpSync(fs.realpathSync(file), path.join(folder, "image", file));
  run("mkfifo", ["requests", "replies"], { cwd: folder });
  const daemon = spawn("sh", ["-c", DAEMON, "sh", folder], { detached: true, stdio: "ignore" });
  return {
    folder,
    enter: path.join(folder, "enter"),
    docker: path.join(folder, "docker"),
    pid: () => Number(fs.readFileSync(path.join(folder, "pid"), "utf8")),
    start: (command) => run("sh", ["-c", `echo ${command} > requests`], { cwd: folder, timeout: 10_000 }),
    stop: () => process.kill(-daemon.pid, "SIGKILL"),
  };
}
