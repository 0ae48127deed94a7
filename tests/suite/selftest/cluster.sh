#!/bin/bash
# cluster.sh job NAME 'FAULT FAULT FAULT' EVENT LAUNCHER [OPTION]...
#   Tests n1 to n3, each with its fault, into NAME.json. EVENT is run once every node has finished or is held up.
# cluster.sh rsh HOST COMMAND...   stands in for ssh
# cluster.sh node COMMAND...       runs a node's task, with its fault

settle() { touch "state/$NODE"; }
await() { for node; do until [[ -e state/$node ]]; do sleep 0.05; done; done; }
others() { for other in n1 n2 n3; do [[ $other == "$NODE" ]] || await "$other"; done; sleep 0.2; }
with_mount() { exec unshare -m sh -c "mount $1 && exec \"\$@\"" - "${@:2}"; }
# The test program is one that settles, and then never ends.
held() { with_mount "--bind held ${1%/*}/selftest" "$@"; }

case $1 in
  job)
    rm -rf state && mkdir state
    echo "$3" >faults
    (await n1 n2 n3 && sleep 0.3 && eval "$4") &
    timeout 200 rocmenv selftest 5.2.3 --prebuilt built --work-dir shared --device emulated --expect-nodes 'n[1-3]' \
      --json --launcher "$5" "${@:6}" >"$2.json" 2>"$2.log"
    echo $? >"$2.status"
    kill $! 2>/dev/null || true
    ;;
  rsh)
    cd "${0%/*}" || exit
    export NODE=$2
    case $(cut -d ' ' -f "${NODE#n}" faults) in
      down) sleep 2 && exit 255 ;;
      refused) printf '%s\n' 'Access denied by pam_slurm_adopt' 'Authentication failed.' >&2 && exit 255 ;;
    esac
    exec unshare -u sh -c "hostname $NODE; exec bash -c \"\$0\"" "${*:3}"
    ;;
  node)
    shift
    export NODE=${SLURMD_NODENAME-$NODE}
    case $(cut -d ' ' -f "${NODE#n}" faults) in
      ok) "$@" && settle ;;
      held) held "$@" ;;
      late) settle && exec sleep 600 ;;
      damaged) with_mount "--bind empty $(realpath "$CLONE/lib/libamdhip64.so")" "$@" ;;
      unmounted) others && with_mount '-t tmpfs none shared' "$@" ;;
      unshared) with_mount '-t tmpfs none shared' "$@" ;;
      stackless) with_mount "-t tmpfs none $CLONE" "$@" ;;
      killed | crashes)
        (await "$NODE" && others && kill "-$(grep -qw killed faults && echo KILL || echo ILL)" $$) &
        held "$@"
        ;;
      orphaned) (await "$NODE" && others && kill -KILL $PPID $$) & held "$@" ;;
      frozen) (await "$NODE" && kill -STOP $$) & held "$@" ;;
      cramped) ulimit -v 200000 && exec "$@" ;;
      skipped) ;;
    esac
    ;;
esac
