/**
 * Defines the shell function `followers PID`, which prints the ids of a command's processes: its descendants, and,
 * given a `mark`, any that left it but carry that `NAME=VALUE` in their environment.
 */
export function followersFunction(mark?: string): string {
  const marked = `
  for file in $(grep -l ${mark} /proc/[0-9]*/environ); do
    pid=\${file#/proc/}
    [ "\${pid%/*}" = "$1" ] || echo "\${pid%/*}"
  done`;
  return `followers() {
  family=" $1 " grew=$1
  while [ "$grew" ]; do
    grew=
    for stat in /proc/[0-9]*/stat; do
      read -r line < "$stat" || continue
      pid=\${line%% *} rest=\${line##*) }
      rest=\${rest#* }
      case $family in *" $pid "*) ;; *" \${rest%% *} "*) family="$family$pid " grew=1; echo "$pid" ;; esac
    done
  done${mark === undefined ? "" : marked}
} 2>/dev/null`;
}
