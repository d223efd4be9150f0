# bash completion for tilestep. Commands, options and scenarios come from the program itself.

_tilestep() {
    local program=$1 previous=$3 command='' words=''
    # Bash splits race-flag:counter at the colon, so take the word from the line.
    local current=${COMP_LINE:0:COMP_POINT}
    current=${current##* }
    local commands
    commands=$("$program" --help | sed -n 's/^  tilestep \([a-z][a-z]*\).*/\1/p')
    if ((COMP_CWORD > 1)) && grep -qxF -- "${COMP_WORDS[1]}" <<<"$commands"; then
        command=${COMP_WORDS[1]}
    fi

    case $previous in
    --on) words='gpu sim' ;;
    --order) words='gpu-like reversed late stale random' ;;
    --fail-on) words='note warning error' ;;
    --filter) words='large always never' ;;
    -o | -I | -L | --record | --sarif | --junit | --*suppressions) ;;
    *)
        if [[ $current == -* ]]; then
            words=$("$program" ${command:+"$command"} --help | sed -n '/^Options:/,$p' |
                grep -o -- ' --[a-z-]*')
        elif [[ $previous == exercise || $previous == grade ]]; then
            words=$("$program" exercise | cut -d' ' -f1)
        elif [[ $current == *:* ]]; then
            words=$("$program" list --variants | cut -d' ' -f1)
        else
            words=$("$program" list | cut -d' ' -f1)
            ((COMP_CWORD > 1)) || words+=" $commands"
            compopt -o filenames 2>/dev/null
            mapfile -t COMPREPLY < <(compgen -f -- "$current")
        fi
        ;;
    esac
    mapfile -t -O "${#COMPREPLY[@]}" COMPREPLY < <(compgen -W "$words" -- "$current")
    [[ $COMP_WORDBREAKS != *:* ]] || COMPREPLY=("${COMPREPLY[@]#*:}")
}

complete -o default -F _tilestep tilestep
