#!/bin/sh
# Usage: bundle.sh PAGE.html FILE.css... FILE.js...
# Prints the page with its styles and scripts inside, under a policy that allows those two alone.
# The scripts become one module, so their top-level names must differ.
set -eu

page=$1
shift
style='' script=''
for file; do
	case $file in
	*.css) style=$style$(echo && cat "$file") ;;
	*.js) script=$script$(echo && sed -e '/^import .*;$/d' -e '/^import {$/,/^} from /d' \
		-e 's/^export //' "$file") ;;
	esac
done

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
