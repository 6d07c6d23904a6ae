# The HTML report's page, bundled into one file and then spelled as the bytes of a C array.

# Each script follows those that it imports.
PAGE_SCRIPTS := dom format stacks totals call_tree search address state table columns lists tree_view \
	calls_view editor source_view flame_picture flame_view summary controls main
PAGE_SOURCES := $(addprefix report/html/page/,page.html theme.css page.css table.css $(PAGE_SCRIPTS:=.js))
PAGE := $(BUILD)/generated/report/html/page

$(PAGE).html: report/html/page/bundle.sh $(PAGE_SOURCES)
	@mkdir -p $(@D)
	sh $^ >$@

$(PAGE).inc: $(PAGE).html
	od -An -v -tu1 $< | sed 's/[0-9][0-9]*/&,/g' >$@

generated $(BUILD)/obj/report/html/page_data.o: $(PAGE).inc
