# shellcheck shell=bash
# The checks of scripts/check-gpu that need PyTorch. It sets `backend`, `home` and `out`; PYTHON names an interpreter.
# shellcheck disable=SC2154

# check_snapshot NAME BASE CONF [OPTION...]: records under CONF, replays that, and predicts its peak from BASE.
# Sets `recorded_peak`.
check_snapshot() {
    local name=$1 base=$out/$2.pickle.gz conf=$3 snapshot=$out/$1.pickle.gz
    shift 3
    logged env -u PYTORCH_ALLOC_CONF -u PYTORCH_HIP_ALLOC_CONF "PYTORCH_CUDA_ALLOC_CONF=$conf" "${PYTHON:-python3}" \
        "$home/scripts/gpu/torch_snapshot.py" "$snapshot" --device "${backend#*:}" "$@"
    if ((status != 0)); then
        add_error snapshot "$name"
        return
    fi
    printf '%s\n' "$report" >"$out/$name.json"
    if [[ $(reported ran_out) == true ]]; then
        add_row skipped snapshot "$name" "the GPU has too little memory free"
        return
    fi
    recorded_peak=$(reported peak_reserved)
    local total fraction
    total=$(reported total) fraction=$(reported fraction)
    check_fidelity "$name" "$snapshot"

    [[ $fraction == null ]] || conf+=",per_process_memory_fraction:$fraction"
    simulate replay "$base" -s caching ${conf:+--alloc-conf "$conf"} --capacity "$total"
    local subject="$name from ${base##*/}" predicted
    predicted=$(reported peak_reserved)
    if ((status != 0)); then
        add_error what-if "$subject"
    elif ((predicted == recorded_peak)); then
        add_row ok what-if "$subject" "$(mib "$predicted"), to the byte"
    else
        # PyTorch breaks ties by address, and a what-if cannot know the driver's.
        local result=differs
        ((50 * predicted >= 49 * recorded_peak && 50 * predicted <= 51 * recorded_peak)) || result=FAILED
        add_row "$result" what-if "$subject" "$(mib "$predicted") predicted, but PyTorch reserved $(mib "$recorded_peak")"
    fi
}

check_fidelity() {
    simulate replay "$2"
    if ((status != 0)); then
        add_error snapshot "$1"
        return
    fi
    local result=ok
    [[ $(reported fidelity.first_difference) == null ]] || result=FAILED
    add_row "$result" snapshot "$1" "$(printf '%s of %s addresses, %s of %s driver calls' \
        "$(reported fidelity.allocs_matched)" "$(reported fidelity.allocs)" \
        "$(reported fidelity.driver_events_matched)" "$(reported fidelity.driver_events)")"
}

check_torch() {
    logged "${PYTHON:-python3}" -c 'import torch; assert torch.cuda.is_available(); print(torch.__version__)'
    if ((status != 0)); then
        add_row skipped snapshot PyTorch "${PYTHON:-python3} has no PyTorch that sees the GPU"
        return
    fi
    add_row ok snapshot PyTorch "version $report"
    recorded_peak=''
    check_snapshot default default ''
    [[ -n $recorded_peak ]] || return 0
    local limit_mib=$((recorded_peak >> 20))
    check_snapshot expandable default expandable_segments:True
    check_snapshot max_split_size default max_split_size_mb:32
    check_snapshot rounding default roundup_power2_divisions:4
    check_snapshot collection default garbage_collection_threshold:0.6 --limit-mib "$limit_mib"
    # Its requests are others, so it can only be predicted from itself.
    check_snapshot record_stream record_stream '' --record-stream
    check_python
}
