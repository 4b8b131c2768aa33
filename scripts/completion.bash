# Bash completion for hmax. It asks the program, so it knows every command, option and preset.
# In zsh: autoload -U bashcompinit && bashcompinit && source this file.

_hmax() {
  local program=$1 word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
  local command=${COMP_WORDS[1]} choices=
  local listed='/^$/q; s/^  \([a-z][a-z0-9-]*\) .*/\1/p'
  if ((COMP_CWORD == 1)); then
    choices=$("$program" --help 2>/dev/null | sed '1,/^Commands:/d' | sed -n "$listed")
  elif [[ $word == -* ]]; then
    choices=$("$program" "$command" --help 2>/dev/null | sed -n 's/^  \(-., \)\?\(--[a-z-]*\).*/\2/p')
  elif [[ $previous == --model ]]; then
    choices=$("$program" info 2>/dev/null | sed '1,/^Presets:/d' | sed -n "$listed")
  elif [[ $previous == --device ]]; then
    choices="auto cpu cuda reference"
  elif [[ $previous =~ ^--[a-z-]+$ ]]; then
    choices=$("$program" "$command" --help 2>/dev/null |
      sed -n "s/^  $previous \([a-z]*|[a-z|]*\)\( .*\)\?$/\1/p" | tr '|' ' ')
  fi
  # With no choice left, the shell completes file names.
  # shellcheck disable=SC2207 # The choices hold no spaces, and zsh has no mapfile.
  COMPREPLY=($(compgen -W "$choices" -- "$word"))
}

complete -o default -F _hmax hmax
