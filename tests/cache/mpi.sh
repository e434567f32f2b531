#!/bin/sh
# Usage: mpi.sh [MPIRUN EXAMPLE]. Sixteen ranks compile once with an empty cache, then not at all.
set -eu
if [ $# -eq 0 ] || ! "$1" --version | grep -q 'Open MPI\|OpenRTE'; then
    echo "skipped: Open MPI is not installed, or the MPI example was not built"
    exit 77
fi

JITKILN_CACHE_DIR=$(mktemp -d)
trap 'rm -rf "$JITKILN_CACHE_DIR"' EXIT
export JITKILN_CACHE_DIR JITKILN_CACHE=on
# Containers run tests as root, and Open MPI does not free all that it allocates.
export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
export ASAN_OPTIONS="${ASAN_OPTIONS:-}:detect_leaks=0"

for compiles in 1 0; do
    # Shared memory only, and no search for network cards.
    output=$("$1" --oversubscribe --mca pml ob1 --mca btl '^tcp,openib,ofi,uct' -n 16 "$2" sm_90)
    echo "$output"
    case $output in
    "16 of 16 ranks have the kernel; compiles: $compiles") ;;
    *)
        echo "expected $compiles compiles"
        exit 1
        ;;
    esac
done
