# shellcheck shell=bash
# How the test scripts run cargo's tests. With the whole workspace, all share one build of the core.

cargo_test() { cargo test --release --locked --workspace "$@"; }

# Runs a command that picks tests by name, and fails if it has picked none.
some_pass() {
    local log
    log=$(mktemp)
    "$@" | tee "$log"
    grep -q '^test result: ok. [1-9]' "$log" || die "no test matches: $*"
    rm "$log"
}
