#compdef hotheap
# Completion for hotheap. Commands and options come from its --help, so they are never stale.

local -a choices
if ((CURRENT == 2)) || [[ $words[2] == help ]]; then
    choices=(${(f)"$($words[1] --help | sed -nE '/^Commands:/,/^$/s/^  ([a-z]+) +/\1:/p')"})
    _describe command choices
elif [[ $PREFIX == -* && $PREFIX != *=* ]] && ((${words[(i)--]} >= CURRENT)); then
    choices=(${(f)"$($words[1] $words[2] --help 2>/dev/null |
        sed -nE 's/^ +(-., )?(--[a-z_-]+)[^ ]* +/\2:/p')"})
    _describe option choices
else
    compset -P '--*='
    _files
fi
