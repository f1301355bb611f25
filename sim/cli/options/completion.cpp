#include "sim/cli/options/completion.hpp"

#include "strategies/models/registry.hpp"
#include "traces/generators/workloads.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace allocsim {
namespace {

constexpr std::string_view kScriptHead = R"bash(# shellcheck shell=bash
# Completion for allocsim, as "allocsim completion bash" prints it.

# Sets "found" to the words that may follow the key, or to their @kind. Fails for an unknown key.
_allocsim_look_up() {
    case $1 in
)bash";

constexpr std::string_view kScriptTail = R"bash(    *) found='' && return 1 ;;
    esac
}

# Splits the line before the cursor into "words" and the unfinished "word", without their quotes. COMP_WORDS will not
# do, since it is also cut at ":" and "=". Sets "kept" to the start of that word which readline does not replace.
_allocsim_split() {
    local line=${COMP_LINE:0:COMP_POINT} at char quote='' before_quote=''
    for ((at = 0; at < ${#line}; at++)); do
        char=${line:at:1}
        if [[ $char == "$quote" ]]; then
            quote='' kept=$before_quote
        elif [[ $char == \\ && $quote != \' ]]; then
            at=$((at + 1))
            word+=${line:at:1}
        elif [[ -n $quote ]]; then
            word+=$char
        elif [[ $char == [\"\'] ]]; then
            quote=$char before_quote=$kept kept=$word
        elif [[ $char != [[:space:]] ]]; then
            word+=$char
            [[ ${COMP_WORDBREAKS-} != *"$char"* ]] || kept=$word
        elif [[ ${line:at-1:1} != [[:space:]] || -n $word ]]; then
            words+=("$word")
            word='' kept=''
        fi
    done
}

# Offers each word in "found" with $1 in front, or has readline offer what is on the disk.
_allocsim_offer() {
    local rest="$found " candidate
    case $found in
    @file) compopt -o default && return ;;
    @folder) compopt -o dirnames && return ;;
    esac
    while [[ -n ${rest# } ]]; do
        candidate=$1${rest%% *} rest=${rest#* }
        if [[ $candidate == "$word"* ]]; then
            COMPREPLY+=("${candidate:${#kept}}")
            [[ $candidate != *[:=] ]] || compopt -o nospace
        fi
    done
}

# Completes NAME[:key=value,...] of the @kind $2, which follows $1 in the word.
_allocsim_offer_spec() {
    local spec=${word:${#1}} item
    if [[ $spec != *:* ]]; then
        _allocsim_look_up "$2"
        _allocsim_offer "$1"
        # A colon may follow.
        compopt -o nospace
        return
    fi
    item=${spec#*:}
    item=${item##*,}
    if [[ $item == *=* ]]; then
        _allocsim_look_up "$2 ${spec%%:*} ${item%%=*}"
        item=${item#*=}
        # So may a comma.
        [[ $found == @file ]] || compopt -o nospace
    else
        _allocsim_look_up "$2 ${spec%%:*}"
    fi
    _allocsim_offer "${word%"$item"}"
}

# Completes the value for the key $2, which follows $1 in the word.
_allocsim_offer_value() {
    _allocsim_look_up "$2" || return
    case $found in
    @strategy | @workload) _allocsim_offer_spec "$1" "$found" ;;
    *) _allocsim_offer "$1" ;;
    esac
}

# Completes the word that follows the command $1 and its arguments.
_allocsim_offer_argument() {
    local command=$1 option='' position=1 has_options=true candidate
    shift
    while (($# > 0)); do
        if [[ -n $option ]]; then
            option=''
        elif [[ $1 == -- ]] && _allocsim_look_up "$command --"; then
            if (($# > 1)) || [[ $word == */* ]]; then
                compopt -o default
            else
                while IFS= read -r candidate; do COMPREPLY+=("$candidate"); done < <(compgen -c -- "$word")
            fi
            return
        elif [[ $1 == -- ]]; then
            has_options=false
        elif ! $has_options || [[ $1 != -?* ]]; then
            position=$((position + 1))
        elif _allocsim_look_up "$command $1"; then
            option=$1
        fi
        shift
    done
    if [[ -n $option ]]; then
        _allocsim_offer_value '' "$command $option"
    elif $has_options && [[ $word == --*=* ]]; then
        _allocsim_offer_value "${word%%=*}=" "$command ${word%%=*}"
    elif { ! $has_options || [[ $word != -* ]]; } && _allocsim_look_up "$command $position"; then
        _allocsim_offer_value '' "$command $position"
    else
        _allocsim_look_up "$command"
        _allocsim_offer ''
    fi
}

_allocsim() {
    local words=() word='' kept='' found=''
    COMPREPLY=()
    _allocsim_split
    if ((${#words[@]} == 0)); then
        return 0
    elif [[ ${words[${#words[@]} - 1]} == *[\<\>] || $word == *[\<\>]* ]]; then
        compopt -o default
    elif ((${#words[@]} > 1)); then
        _allocsim_offer_argument "${words[@]:1}"
    elif [[ $word == -* ]]; then
        _allocsim_offer_value '' @option
    else
        _allocsim_offer_value '' @command
    fi
    return 0
} 2>/dev/null # Before bash 4 there is no compopt.

complete -F _allocsim allocsim
)bash";

using WordList = std::vector<std::string>;

/// A row of the script's table. `pattern` is for `case`.
std::string table_row(std::string_view pattern, const WordList& words) {
    return fmt::format("    {}) found='{}' ;;\n", pattern, fmt::join(words, " "));
}

WordList values_of(const Parameter& parameter) {
    WordList values;
    if (parameter.kind == Parameter::Kind::Flag && parameter.choices.empty()) {
        values = {"false", "true"};
    } else if (parameter.kind == Parameter::Kind::Flag || parameter.kind == Parameter::Kind::Choice) {
        values.assign(parameter.choices.begin(), parameter.choices.end());
    }
    if (!parameter.unset.empty()) {
        values.emplace_back(parameter.unset);
    }
    return values;
}

/// Adds the rows for each strategy's or workload's keys and values, and returns the names.
template <class Described>
WordList add_specs(std::string& table, std::string_view kind, const std::vector<Described>& all) {
    WordList names;
    for (const Described& described : all) {
        names.emplace_back(described.name);
        WordList keys;
        for (const Parameter& parameter : described.parameters) {
            keys.push_back(fmt::format("{}=", parameter.name));
            if (const WordList values = values_of(parameter); !values.empty()) {
                table += table_row(fmt::format("'{} {} {}'", kind, described.name, parameter.name), values);
            }
        }
        table += table_row(fmt::format("'{} {}'", kind, described.name), keys);
    }
    return names;
}

WordList values_of(const Option& option) {
    switch (option.kind()) {
    case Option::Kind::Input:
    case Option::Kind::Output:
        return {"@file"};
    case Option::Kind::Folder:
        return {"@folder"};
    case Option::Kind::Strategy:
        return {"@strategy"};
    case Option::Kind::Workload:
        return {"@workload"};
    case Option::Kind::Flag:
    case Option::Kind::Text:
        break;
    }
    return {option.choices.begin(), option.choices.end()};
}

void add_command(std::string& table, const Usage& usage) {
    WordList names{"-h", "--help"};
    std::size_t position = 0;
    for (const Option& option : usage.options) {
        if (option.is_positional()) {
            const std::string key = option.is_repeatable() ? fmt::format("'{} '[1-9]*", usage.name)
                                                           : fmt::format("'{} {}'", usage.name, ++position);
            table += table_row(key, values_of(option));
            continue;
        }
        for (const std::string_view name : split_items(option.names)) {
            names.emplace_back(name);
            if (option.kind() != Option::Kind::Flag) {
                table += table_row(fmt::format("'{} {}'", usage.name, name), values_of(option));
            }
        }
    }
    if (usage.rest != nullptr) {
        table += table_row(fmt::format("'{} --'", usage.name), {});
    }
    table += table_row(usage.name, names);
}

} // namespace

std::string bash_completion(std::span<const Usage> usages) {
    std::string script(kScriptHead);
    WordList commands;
    for (const Usage& usage : usages) {
        commands.push_back(usage.name);
        add_command(script, usage);
    }
    script += table_row("@command", commands) + table_row("@option", {"-h", "--help", "--version"});

    WordList strategies = add_specs(script, "@strategy", all_strategies());
    strategies.emplace_back("plugin:path=");
    script += table_row("@strategy", strategies);
    script += table_row("'@strategy plugin'", {"path="}) + table_row("'@strategy plugin path'", {"@file"});

    const WordList generated = add_specs(script, "@workload", workloads());
    return script.append(table_row("@workload", generated)).append(kScriptTail);
}

} // namespace allocsim
