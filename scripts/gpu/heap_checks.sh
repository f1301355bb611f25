# shellcheck shell=bash
# The checks of scripts/check-gpu that need only the driver. It sets `backend`, `samples`, `program` and `out`.
# shellcheck disable=SC2154

# The driver's own count may differ from ours by this much, for its streams and its rounding.
readonly slack_bytes=$((16 << 20))

# Adds the row for the report at hand.
judge_heap() {
    local subject=$1 footprint predicted reserved fall kept
    footprint=$(reported peak_footprint) predicted=$(reported hardware.model.peak_footprint)
    reserved=$(reported peak_reserved)
    fall=$(($(reported hardware.free_before) - $(reported hardware.free_at_peak)))
    kept=$(($(reported hardware.free_before) - $(reported hardware.free_after)))
    local intact
    intact="intact, $(mib "$footprint")"
    if (($(reported hardware.refusals) > 0)); then
        add_row FAILED heap "$subject" "the driver refused memory; is another program using the GPU?"
    elif ((fall > reserved + slack_bytes || fall < reserved - slack_bytes || kept > slack_bytes)); then
        add_row FAILED heap "$subject" \
            "free memory fell by $(mib "$fall") for $(mib "$reserved") reserved, and $(mib "$kept") did not come back"
    elif [[ -z $predicted ]]; then
        add_row ok heap "$subject" "$intact for $(mib "$(reported peak_requested)") requested"
    elif [[ $(reported hardware.model.same_placements) == true ]]; then
        add_row ok heap "$subject" "$intact, every block as predicted"
    elif [[ $subject != *\ @(caching|bfc|rmm-pool) ]]; then
        add_row FAILED heap "$subject" "$intact, but the blocks are not where the model puts them"
    elif ((footprint == predicted)); then
        # These break ties by address, and the driver is free to choose other addresses than the model.
        add_row ok heap "$subject" "$intact as predicted, with other addresses"
    else
        add_row differs heap "$subject" "$intact with other addresses, but $(mib "$predicted") predicted"
    fi
}

# check_heaps TRACE STRATEGY...: every block stays intact, and the footprint is the model's and the driver's.
check_heaps() {
    local trace=$1 strategy subject name=${1##*/}
    shift
    for strategy in "$@"; do
        subject="${name%%.*} $strategy"
        simulate replay "$trace" -s "$strategy" --backend "$backend" --touch
        if ((status == 0)); then
            judge_heap "$subject"
        elif ((status == 3)) && [[ $complaint == *which*needs ]]; then
            add_row skipped heap "$subject" "$complaint"
        else
            add_error heap "$subject"
        fi
    done
}

check_unsafe_reuse() {
    local subject="two_queues lds --reuse immediate"
    simulate replay "$samples/two_queues.jsonl" -s lds --reuse immediate --no-verify --backend "$backend" --touch
    if ((status == 1 && $(reported touch.corrupted_blocks) + 0 > 0)); then
        add_row ok heap "$subject" "$(mib "$(reported touch.corrupted_bytes)") corrupted, as it must be"
    else
        add_error heap "$subject"
    fi
}

# check_costs TRACE: the probed costs are read, and are within a factor of 3 of what a run's calls take.
check_costs() {
    local strategy measured modelled result
    for strategy in caching caching:expandable_segments=True; do
        simulate replay "$1" -s "$strategy" --backend "$backend" --costs "$out/costs.json"
        if ((status == 0)); then
            measured=$(reported hardware.time_ns) modelled=$(reported hardware.model.time_ns) result=ok
            ((measured <= 3 * modelled && modelled <= 3 * measured)) || result=differs
            add_row "$result" probe "driver time of $strategy" "$(ms "$measured"), and $(ms "$modelled") by the costs"
        elif [[ $strategy == caching || $(field probe.granularity <"$out/costs.json") != null ]]; then
            add_error probe "driver time of $strategy"
        fi
    done
}

# The program that is recorded is allocsim itself, whose calls are known.
check_recording() {
    local subject="allocsim replay two_queues -s direct" calls peak
    logged "$program" record -o "$out/recorded.jsonl" -- \
        "$program" replay "$samples/two_queues.jsonl" -s direct --backend "$backend" --json
    calls=$(reported driver.reserves) peak=$(reported peak_reserved)
    ((status != 0)) || simulate replay "$out/recorded.jsonl" -s direct
    if ((status != 0)); then
        add_error record "$subject"
    elif [[ $(reported trace.allocs) == "$calls" && $(reported peak_requested) == "$peak" ]]; then
        add_row ok record "$subject" "all $calls allocations, and the peak of $(mib "$peak")"
    else
        add_row FAILED record "$subject" \
            "$(reported trace.allocs) of $calls allocations, and a peak of $(reported peak_requested) for $peak bytes"
    fi
}
