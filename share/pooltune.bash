# Bash completion for pooltune. It reads the program's own help, so it is right for any version.

_pooltune_commands() {
  sed -nE '/^(Subcommands|SUBCOMMANDS):/,$ s/^  ([a-z]+) .*/\1/p' <<<"$1"
}

_pooltune() {
  local program=${1/#\~/$HOME} word=$2 previous=$3 path=() help earlier choices
  help=$("$program" --help 2>/dev/null)
  for earlier in "${COMP_WORDS[@]:1:COMP_CWORD-1}"; do
    if _pooltune_commands "$help" | grep -qxFe "$earlier"; then
      path+=("$earlier")
      help=$("$program" "${path[@]}" --help 2>/dev/null)
    fi
  done

  # The help has "--cache hot|cold" for a choice, and "--db FILE" for any other value.
  local kind=""
  if [[ $previous =~ ^-[a-z-]+$ ]]; then
    kind=$(sed -nE "s/^ +(-[a-z], *)?$previous(, *--[a-z-]+)? ([^ ]+).*/\3/p" <<<"$help")
  fi
  if [[ $kind == *'|'* ]]; then
    choices=${kind//|/ }
  elif [[ -n $kind ]]; then
    choices=""
  elif [[ $word == -* ]]; then
    choices=$(sed -nE 's/^ +(-[a-z], *)?(--[a-z-]+).*/\2/p' <<<"$help")
  else
    choices=$(_pooltune_commands "$help")
  fi
  mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _pooltune pooltune
