# shellcheck shell=bash
# Completion for spoor. The commands and their options are read from its own --help.

# Prints "OPTION VALUE" for each name of each option of a command. A flag has no VALUE.
_spoor_options() {
  "$1" "$2" --help 2>/dev/null | awk '/^ +-/ {
    sub(/^ +/, ""); sub(/  .*| [A-Z][a-z].*/, ""); gsub(/\[=[A-Z]+\]/, "")
    count = split($0, words, /[ ,=]+/)
    for (last = 1; last < count && words[last + 1] ~ /^-/; ++last);
    for (at = 1; at <= last; ++at) print words[at], words[last + 1]
  }'
}

_spoor_commands() { "$1" --help | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\).*/\1/p'; }

_spoor_offer() { mapfile -t COMPREPLY < <(compgen "$@"); }

_spoor() {
  local program=${1/#\~\//$HOME/} current=$2 command=${COMP_WORDS[1]} word at option value
  COMPREPLY=()
  if ((COMP_CWORD == 1)) || [[ $command == help ]]; then
    _spoor_offer -W "--help --version $(_spoor_commands "$program")" -- "$current"
    return
  fi

  local -A value_of=()
  while read -r option value; do
    value_of[$option]=$value
  done < <(_spoor_options "$program" "$command")

  # Bash makes three words of --option=value. From the program to run on, the words are its own.
  value=
  for ((at = 2; at < COMP_CWORD; ++at)); do
    word=${COMP_WORDS[at]}
    [[ $word == = ]] && continue
    [[ -z $value && $word != -* && $command =~ ^(run|leaks)$ ]] && return
    value=${value_of[${word:-none}]:-}
  done

  if [[ $value == DIR ]]; then
    compopt -o filenames 2>/dev/null
    _spoor_offer -d -- "$current"
  elif [[ -n $value ]]; then
    [[ $value == FILE ]] || compopt +o default 2>/dev/null
  elif [[ $current == -* ]]; then
    _spoor_offer -W "${!value_of[*]}" -- "$current"
  elif [[ $command =~ ^(run|leaks)$ && $current != */* ]]; then
    _spoor_offer -c -- "$current"
  fi
  return 0
}

# Where nothing is offered, the shell offers files.
complete -o default -F _spoor spoor
