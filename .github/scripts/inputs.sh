# shellcheck shell=bash
# Inputs arrive in the environment, and become arguments. None is ever read as shell code.

arguments=()

# lines TEXT: each line that is not blank, without the space around it.
lines() {
  local line
  while read -r line; do
    [[ -z $line ]] || printf '%s\n' "$line"
  done <<< "${1//$'\r'/}"
}

# add PREFIX TEXT: one argument for each line.
add() {
  local line
  while read -r line; do
    arguments+=("$1$line")
  done < <(lines "$2")
}

# add_options TEXT: one option a line. Its value is all that follows a = or a space, so it needs no quotes.
add_options() {
  local line
  while read -r line; do
    if [[ $line =~ ^(-[-a-z]+)[[:space:]]+(.*)$ ]]; then
      arguments+=("${BASH_REMATCH[@]:1}")
    else
      arguments+=("$line")
    fi
  done < <(lines "$1")
}
