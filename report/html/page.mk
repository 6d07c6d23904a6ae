# The HTML report's page, bundled into one file and then spelled as the bytes of a C array.

PAGE_FOLDER := report/html/page
PAGE := $(BUILD)/generated/$(PAGE_FOLDER)

$(PAGE).js: $(wildcard $(PAGE_FOLDER)/*.js)
	esbuild $(PAGE_FOLDER)/main.js --bundle --format=esm --charset=utf8 --log-level=warning \
		--outfile=$@

$(PAGE).html: $(addprefix $(PAGE_FOLDER)/,inline.sh page.html) $(PAGE).js \
		$(addprefix $(PAGE_FOLDER)/,theme.css page.css table.css timeline.css)
	sh $^ >$@

$(PAGE).inc: $(PAGE).html
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

generated $(BUILD)/obj/report/html/page_data.o: $(PAGE).inc
