# The HTML report's page, bundled into one file and then spelled as the bytes of a C array.

# Each script follows those that it imports.
PAGE_SCRIPTS := dom format stacks totals call_tree search address state table columns lists tree_view \
	calls_view editor source_view flame_picture flame_view summary controls main
PAGE_SOURCES := $(addprefix cli/page/,page.html theme.css page.css table.css $(PAGE_SCRIPTS:=.js))
PAGE := $(BUILD)/generated/cli/page

$(PAGE).html: cli/page/bundle.sh $(PAGE_SOURCES)
	@mkdir -p $(@D)
	sh $^ >$@

$(PAGE).inc: $(PAGE).html
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

generated $(BUILD)/obj/cli/html_page.o: $(PAGE).inc
