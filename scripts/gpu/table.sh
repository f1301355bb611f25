# shellcheck shell=bash
# How scripts/check-gpu runs the program, reads its JSON, and keeps its results. It sets `program` and `out`.
# shellcheck disable=SC2154

rows=() failures=0

# field KEY.KEY: a plain value of JSON that has one member on each line, indented by two, as allocsim writes it.
field() {
    awk -v wanted=".$1" 'match($0, /^ +"[^"]*": /) {
        indent = index($0, "\"") - 1
        path[indent] = path[indent - 2] "." substr($0, indent + 2, RLENGTH - indent - 4)
        if (path[indent] == wanted && !found++) {
            value = substr($0, RLENGTH + 1)
            gsub(/^"|"?,?$/, "", value)
            print value
        }
    }'
}

mib() { awk -v bytes="$1" 'BEGIN { printf "%.1f MiB", bytes / 1048576 }'; }
ms() { awk -v nanos="$1" 'BEGIN { printf "%.3g ms", nanos / 1000000 }'; }

# Runs a command, with its errors in the log. Sets `report` to its output, `status`, and `complaint` to its last error.
logged() {
    [[ ! -t 2 ]] || printf '\033[K%.79s\r' "${*:2}" >&2
    printf '$ %s\n' "$*" >>"$out/log.txt"
    status=0
    report=$(timeout --foreground 120 "$@" 2>>"$out/log.txt") || status=$?
    complaint=$(tail -n 1 "$out/log.txt")
    [[ $complaint != '$ '* ]] || complaint=''
}

simulate() { logged "$program" "$@" --json; }
reported() { field "$1" <<<"$report"; }

# add_row RESULT CHECK SUBJECT DETAIL. Only the result FAILED fails the whole.
add_row() {
    [[ $1 != FAILED ]] || failures=$((failures + 1))
    rows+=("$(printf '%-7s  %-9s  %-56s  %s' "$@")")
}

# add_error CHECK SUBJECT: for a command that did not end as it should.
add_error() {
    add_row FAILED "$1" "$2" "exit status $status: ${complaint:-see log.txt}"
    printf '%s\n' "$report" >>"$out/log.txt"
}

print_table() {
    [[ ! -t 2 ]] || printf '\033[K' >&2
    printf '%s\n\n' "$1"
    printf '%s\n' "${rows[@]}"
    printf '\n%d of %d checks failed.\n' "$failures" "${#rows[@]}"
}
