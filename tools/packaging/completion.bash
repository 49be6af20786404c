# shellcheck shell=bash
# Completion for hotheap. Commands and options come from its --help, so they are never stale.

_hotheap() {
    local word=${COMP_WORDS[COMP_CWORD]} command=${COMP_WORDS[1]} choices=
    if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
        choices=$("$1" --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p')
    elif [[ $word == -* && " ${COMP_WORDS[*]:0:COMP_CWORD} " != *" -- "* ]]; then
        choices=$("$1" "$command" --help 2>/dev/null | sed -nE 's/^ +(-., )?(--[a-z_-]+).*/\2/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _hotheap hotheap
