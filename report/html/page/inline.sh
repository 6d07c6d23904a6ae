#!/bin/sh
# Usage: inline.sh PAGE.html SCRIPT.js STYLE.css...
# Prints the page with its script and styles inside, under a policy that allows those two alone.
set -eu

page=$1 script=$(cat "$2")
shift 2
style=$(cat "$@")

digest() {
	env printf "$(printf %s "$1" | sha256sum | cut -c 1-64 | sed 's/../\\x&/g')" | base64
}

policy="default-src 'none'; script-src 'sha256-$(digest "$script")';"
policy="$policy style-src 'sha256-$(digest "$style")'; img-src data:;"
policy="$policy base-uri 'none'; form-action 'none'"

while IFS= read -r line; do
	case $line in
	*'<!-- policy -->') printf '<meta http-equiv="Content-Security-Policy" content="%s" />\n' "$policy" ;;
	*'<!-- style -->') printf '<style>%s</style>\n' "$style" ;;
	*'<!-- script -->') printf '<script type="module">%s</script>\n' "$script" ;;
	*) printf '%s\n' "$line" ;;
	esac
done <"$page"
