#compdef tilestep
# zsh completion for tilestep. Commands, options and scenarios come from the program itself.

local program=$words[1] command=
local -a commands candidates
commands=($($program --help | sed -n 's/^  tilestep \([a-z][a-z]*\).*/\1/p'))
((CURRENT > 2)) && command=${commands[(r)${(b)words[2]}]}

case $words[CURRENT-1] in
--on) compadd gpu sim ;;
--order) compadd gpu-like reversed late stale random ;;
--fail-on) compadd note warning error ;;
--filter) compadd large always never ;;
-o | -I | -L | --record | --sarif | --junit | --*suppressions) _files ;;
*)
    if [[ $PREFIX == -* ]]; then
        candidates=($($program $command --help | sed -n '/^Options:/,$p' | grep -o -- ' --[a-z-]*'))
    elif [[ $words[CURRENT-1] == (exercise|grade) ]]; then
        candidates=($($program exercise | cut -d' ' -f1))
        _files
    elif [[ $PREFIX == *:* ]]; then
        candidates=($($program list --variants | cut -d' ' -f1))
    else
        candidates=($($program list | cut -d' ' -f1))
        ((CURRENT > 2)) || candidates+=($commands)
        _files
    fi
    compadd -a candidates
    ;;
esac
