#compdef sleepy sleepyd
# Completion for sleepy and sleepyd in zsh. Commands and flags are read from their --help.

local line flag value action text
local -a help specifications flags
local -A values descriptions

if [[ $service == sleepyd ]]; then
	help=(${(f)"$(${~words[1]} --help 2>/dev/null)"})
elif ((CURRENT == 2)) || [[ $words[2] == help ]]; then
	text=$(${~words[1]} --help 2>/dev/null)
	for line in ${(f)${${text#*Commands:}%%$'\n\n'*}}; do
		specifications+=("${line[(w)1]}:${${line## #[a-z]##}## #}")
	done
	_describe command specifications
	return
else
	help=(${(f)"$(${~words[1]} $words[2] --help 2>/dev/null)"})
	shift words
	((CURRENT--))
fi

descriptions[--help]="show the options, and an example"
for line in ${(M)help:#  -*}; do
	line=${line#  }
	flags=(${(s:, :)${line%%  *}})
	flags=(${(M)flags:#-*})
	value=${${(s: :)flags[-1]}[2]}
	for flag in ${flags%% *}; do
		values[$flag]+=${values[$flag]:+|}$value
		text=${${line#${line%%  *}}## #}
		descriptions[$flag]=${descriptions[$flag]:-${text//(#m)[][\\]/\\$MATCH}}
	done
done

for flag in ${(k)descriptions}; do
	value=$values[$flag]
	case "$flag $value" in
	"--by KIND"*) action="(site line function class file module address thread process program command state label\:)" ;;
	"--engine "*) action="(auto timer itimer perf ptrace)" ;;
	"--format FORMAT") action="(text json)" ;;
	"--metric "*) action="(wall cpu elapsed work samples calls)" ;;
	"--pid "*) action=_pids ;;
	*" DIR") action="_files -/" ;;
	*" FILE" | *" OUT" | *" PATH") action=_files ;;
	*" "[[:upper:]]*) action=" " ;;
	*) action="(${${value//|/ }//:/\\:})" ;;
	esac
	text=${${(M)flag:#--*}:+=}
	specifications+=("*$flag${value:+${text:-+}}[$descriptions[$flag]]${value:+:${value//:/\\:}:$action}")
done

case $words[1] in
record | cover)
	local dashes=$words[(i)--]
	if ((dashes < CURRENT)); then
		shift dashes words
		((CURRENT -= dashes))
		_normal
		return
	fi
	specifications+=('*:command:_command_names -e')
	;;
*sleepyd | status) ;;
*) specifications+=('*:file:_files') ;;
esac
_arguments -S $specifications
