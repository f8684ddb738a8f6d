# shellcheck shell=bash
# Source this after giving each option's variable its default. It takes `--foo-bar VALUE` into foo_bar, and leaves
# the remaining arguments in "$@". `--config FILE` is read first, so the command line wins. `--help` prints
# $help_message. Unlike Kaldi's, it never evaluates a value, and an option whose default is a number needs a number.

_options_fail() {
  echo "$0: $1" >&2
  exit 1
}

_options_read_configs() {
  local text
  while [[ $# -ge 2 && $1 == --* ]]; do
    if [[ $1 == --config ]]; then
      [[ -r $2 && ! -d $2 ]] || _options_fail "cannot read the config file '$2'"
      text=$(<"$2")
      text=${text#$'\xef\xbb\xbf'}
      eval "${text//$'\r'/}" || _options_fail "the config file '$2' has an error"
    fi
    shift 2
  done
}

# Arguments: the option, its variable's name, the value.
_options_check() {
  local whole='^-?(0|[1-9][0-9]{0,8})$' number='^[-+]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?$'
  if [[ ${!2} == true || ${!2} == false ]]; then
    [[ $3 == true || $3 == false ]] || _options_fail "$1 needs true or false, not '$3'"
  elif [[ $2 == nj || $2 == stage || $2 == stop_stage ]]; then
    [[ $3 =~ $whole || -z $3${!2} ]] || _options_fail "$1 needs a whole number, not '$3'"
    [[ $2 != nj || -z $3 || $3 -ge 1 ]] || _options_fail "$1 needs at least 1, not '$3'"
  elif [[ ${!2} =~ $number ]]; then
    [[ $3 =~ $number ]] || _options_fail "$1 needs a number, not '$3'"
  fi
}

_options_read_configs "$@"
while [[ $# -gt 0 ]]; do
  case $1 in
    --help | -h)
      printf '%s\n' "${help_message:-No help found.}" >&2
      exit 0
      ;;
    --*=*) _options_fail "write '${1%%=*} ${1#*=}', not '$1'" ;;
    --*)
      _options_name=${1#--}
      _options_name=${_options_name//-/_}
      if [[ $1 != --config || -n ${config+defined} ]]; then
        [[ $_options_name =~ ^[A-Za-z][A-Za-z0-9_]*$ && -n ${!_options_name+defined} ]] ||
          _options_fail "unknown option $1; see --help"
        [[ $# -ge 2 ]] || _options_fail "$1 needs a value"
        _options_check "$1" "$_options_name" "$2"
        printf -v "$_options_name" %s "$2"
      fi
      shift 2 || _options_fail "$1 needs a value"
      ;;
    *) break ;;
  esac
done
[[ -n ${cmd-undefined} ]] || _options_fail "--cmd is empty; is cmd.sh sourced?"
unset -f _options_fail _options_read_configs _options_check
unset _options_name
