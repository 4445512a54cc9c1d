# shellcheck shell=bash
# Sourced after needs.sh: collects what a run skips, the tests' own skips included
# (crates/videoarm-testkit), and lists it at the end.

# skip WHAT REASON
skip() {
    [ -z "${VIDEOARM_TEST_NO_SKIPS:-}" ] || fail "This run may not skip $1, but $2."
    printf '%s: %s\n' "$1" "$2" >>"$VIDEOARM_TEST_SKIP_LOG"
}

list_skips_on_exit() {
    mkdir -p "${target:?}"
    export VIDEOARM_TEST_SKIP_LOG=$target/skips-$$.txt
    : >"$VIDEOARM_TEST_SKIP_LOG"
    trap 'list_skips $?' EXIT
}

# list_skips EXIT_STATUS
list_skips() {
    local skips verdict=Passed
    [ "$1" = 0 ] || verdict=Failed
    skips=$(sort -u "$VIDEOARM_TEST_SKIP_LOG")
    rm -f "$VIDEOARM_TEST_SKIP_LOG"
    if [ -z "$skips" ]; then
        say "$verdict, with nothing skipped"
    else
        say "Skipped"
        printf '%s\n' "$skips" >&2
        say "$verdict, with $(grep -c '' <<<"$skips") skipped"
    fi
}
