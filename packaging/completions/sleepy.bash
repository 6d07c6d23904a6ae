# shellcheck shell=bash
# Completion for sleepy and sleepyd in bash. Commands and flags are read from their --help.

# Prints "FLAG VALUE" for each flag of the command. VALUE is a placeholder, a|b|c, or nothing.
_sleepy_flags() {
	"$@" --help 2>/dev/null | awk '/^  -/ {
		split(substr($0, 3), columns, /  /)
		count = split(columns[1], flags, /, /)
		while (flags[count] !~ /^-/)
			count--
		split(flags[count], last, " ")
		for (i = 1; i <= count; i++) {
			split(flags[i], own, " ")
			print own[1], last[2]
		}
	}'
}

_sleepy_offer() {
	mapfile -t COMPREPLY < <(compgen "$@" -- "$current")
}

_sleepy_offer_value() {
	local flag=$1 value=$2
	case "$flag $value" in
	"--by KIND"*) value="site|line|function|class|file|module|address|thread|process|program|command|state|label:" ;;
	"--engine "*) value="auto|timer|itimer|perf|ptrace" ;;
	"--format FORMAT") value="text|json" ;;
	"--metric "*) value="wall|cpu|elapsed|work|samples|calls" ;;
	"--pid "*) value=$(cd /proc && echo [0-9]*) ;;
	*" DIR") compopt -o dirnames; return ;;
	*" FILE" | *" OUT" | *" PATH") compopt -o default; return ;;
	*" "[[:upper:]]*) return ;;
	esac
	_sleepy_offer -W "${value//|/ }"
}

_sleepy() {
	local current=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]}
	local command=("${COMP_WORDS[0]/#\~/$HOME}") flag value i
	COMPREPLY=()
	if [[ ${command[0]} != *sleepyd ]]; then
		if ((COMP_CWORD == 1)) || [[ $previous == help ]]; then
			_sleepy_offer -W "--help --version $("${command[0]}" --help 2>/dev/null |
				awk '/^Commands:/, /^$/ { if (/^  /) print $1 }')"
			return
		fi
		command+=("${COMP_WORDS[1]}")
	fi

	local -A values=([--help]="")
	while read -r flag value; do
		values[$flag]+=${values[$flag]:+|}$value
	done < <(_sleepy_flags "${command[@]}")

	# bash makes a word of the = in --flag=value.
	if [[ $current == = ]]; then
		current=
	elif [[ $previous == = ]]; then
		previous=${COMP_WORDS[COMP_CWORD - 2]}
	fi
	for ((i = 1; i < COMP_CWORD; i++)); do
		[[ ${COMP_WORDS[i]} == -- ]] || continue
		compopt -o default 2>/dev/null
		if [[ $previous == -- && ${command[1]-} =~ ^(record|cover)$ ]]; then
			compopt -o filenames 2>/dev/null
			_sleepy_offer -c
		fi
		return
	done
	if [[ $previous == -* && ${values[$previous]-} ]]; then
		_sleepy_offer_value "$previous" "${values[$previous]}"
	elif [[ $current == -* ]]; then
		_sleepy_offer -W "${!values[*]}"
	else
		compopt -o default 2>/dev/null
	fi
}

complete -F _sleepy sleepy sleepyd
