# shellcheck shell=bash
# The checks of scripts/check-gpu for the Python package. It sets `backend`, `home`, `out`, `package` and `program`.
# shellcheck disable=SC2154

with_package() {
    logged env -u PYTORCH_CUDA_ALLOC_CONF -u PYTORCH_ALLOC_CONF -u PYTORCH_HIP_ALLOC_CONF "PYTHONPATH=$package" \
        "ALLOCSIM_PROGRAM=$program" "ALLOCSIM_PYTHON=${PYTHON:-python3}" "$@"
}

run_model() { with_package "${PYTHON:-python3}" "$home/scripts/gpu/torch_models.py" --device "${backend#*:}" "$@"; }

# measure TRACE: sets `needs`, `requested` and `weights`.
measure() {
    simulate fit "$1"
    needs=$(reported capacity) requested=$(reported lower_bound)
    ((status != 0)) || simulate replay "$1"
    weights=$(reported explanation.peak.categories.parameters)
}

# check_dry_run MODEL: a prediction must not be too low, and should be within 5%.
check_dry_run() {
    local needs requested weights real=()
    run_model "$1" --record "$out/$1.pickle"
    ((status != 0)) || measure "$out/$1.pickle"
    ((status != 0)) || real=("$needs" "$requested" "$weights")
    ((status != 0)) || with_package "$program" dry-run -o "$out/$1.dry.jsonl" -- "$home/scripts/gpu/torch_models.py" "$1"
    ((status != 0)) || measure "$out/$1.dry.jsonl"
    if ((status != 0)); then
        add_error dry-run "$1"
        return
    fi
    local result=ok
    ((20 * needs <= 21 * real[0])) || result=differs
    ((needs >= real[0] && weights == real[2])) || result=FAILED
    add_row "$result" dry-run "$1" "$(printf 'predicted for real: needs %s for %s, requests %s for %s, weights %s for %s' \
        "$(mib "$needs")" "$(mib "${real[0]}")" "$(mib "$requested")" "$(mib "${real[1]}")" \
        "$(mib "$weights")" "$(mib "${real[2]}")")"
}

# The program must still die of its own error, and leave a snapshot that shows it.
check_explain_oom() {
    local subject="decoder in 512 MiB" start
    start=$(wc -l <"$out/log.txt")
    rm -f "$out/oom/rank0.pickle"
    run_model decoder --explain "$out/oom"
    if ((status == 1)) && tail -n "+$start" "$out/log.txt" |
        awk '/OutOfMemoryError/ { died = 1 } died && /Its snapshot is/ { told = 1 } /could not explain/ { told = 0 }
            END { exit !told }'; then
        simulate replay "$out/oom/rank0.pickle"
        if [[ -n $(reported fatal_oom.cause) ]]; then
            add_row ok explain "$subject" "PyTorch's error, and then the cause: $(reported fatal_oom.cause)"
            return
        fi
    fi
    add_error explain "$subject"
}

# The line from tune must serve in the memory that tune says it needs.
check_tuning() {
    local conf limit_mib
    simulate tune "$out/default.pickle.gz"
    conf=$(reported alloc_conf) limit_mib=$((($(reported best_needs) + (1 << 20) - 1) >> 20))
    ((status != 0)) || with_package env "PYTORCH_CUDA_ALLOC_CONF=$conf" "${PYTHON:-python3}" \
        "$home/scripts/gpu/torch_snapshot.py" "$out/tuned.pickle.gz" --device "${backend#*:}" --limit-mib "$limit_mib"
    if ((status != 0)); then
        add_error tune "$conf"
    elif [[ $(reported ran_out) == false ]]; then
        add_row ok tune "$conf" "it runs in $limit_mib MiB, as predicted"
    else
        add_row FAILED tune "$conf" "it runs out of memory in the $limit_mib MiB that were predicted"
    fi
}

check_python() {
    local model
    for model in decoder checkpointing convolutional; do
        check_dry_run "$model"
    done
    check_explain_oom
    check_tuning
}
