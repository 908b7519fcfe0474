#compdef spoor
# The commands and their options are read from spoor's own --help.

local program=${~words[1]} line name value help action repeat MATCH MBEGIN MEND
local -a known specs parts match mbegin mend

if (( CURRENT == 2 )) || [[ $words[2] == help ]]; then
  known=(${(f)"$($program --help | sed -n '/^Commands:/,/^$/s/^  \([^ ]*\) */\1:/p')"})
  _describe command known
  return
fi

shift words
(( --CURRENT ))
for line in ${(M)${(f)"$($program $words[1] --help 2>/dev/null)"}:# ##-*}; do
  line=${line## #}
  help=
  if [[ $line =~ '(  +| [A-Z][a-z]).*' ]]; then
    line=$line[1,MBEGIN-1]
    help=${${MATCH## #}//[][:]}
  fi
  parts=(${=${${line//\[=[A-Z]##\]}//[,=]/ }})
  value=${${(@)parts:#-*}[1]}
  repeat=${${(M)parts:#...}:+*}
  case $value in
    '') action= ;;
    DIR) action=':folder:_files -/' ;;
    FILE) action=':file:_files' ;;
    *) action=":${(L)value//[^A-Z]}: " ;;
  esac
  for name in ${(M)parts:#-*}; do
    specs+=("$repeat$name${value:+${${(M)name:#--*}:+=}}""[$help]$action")
  done
done

case $words[1] in
  run | leaks) _arguments -S $specs '(-)1:program:_command_names -e' '*:argument:_files' ;;
  stack | doctor) _arguments -S $specs '1: : _alternative files:file:_files processes:process:_pids' ;;
  *) _arguments -S $specs '*:file:_files' ;;
esac
