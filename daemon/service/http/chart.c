#include "daemon/service/http/chart.h"

#include "common/cleanup.h"
#include "common/key_set.h"
#include "daemon/service/http/markup.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

enum { WIDTH = 960, LEFT = 40, MOST_BARS = 230, ZOOM_PARTS = 6 };
enum { TITLE_HEIGHT = 24, PLOT_HEIGHT = 80, PLOTS = 2, AXIS_HEIGHT = 26 };
enum { PLOTS_HEIGHT = PLOTS * (TITLE_HEIGHT + PLOT_HEIGHT) };
/* The first two make the upper plot. Then come the commonest waits, and the rest. */
enum { RUNNING, RUNNABLE, FIRST_WAIT, OTHER_WAITS = FIRST_WAIT + 4, SERIES };

static const char *const colours[SERIES] = { "#ee8a3c", "#c9446c", "#9dbfd8", "#4f86b0",
					     "#6fb59a", "#9a86c9", "#999" };

/* Threads, on average over a window. */
struct load {
	double of[SERIES];
};

struct chart {
	FILE *out;
	const struct window_query *query;
	const window_list *windows;
	const struct overview *overviews;
	const char *names[SERIES]; /* NULL for one that is not needed. */
	struct load *loads, usual;
	double peaks[PLOTS];
	double start_ns, length_ns;
};

static void name_series(struct chart *chart)
{
	AUTO(key_set_free) struct key_set known = { 0 };
	struct total {
		const char *name;
		double time_ns;
	};
	ARRAY(struct total) totals = { 0 };
	for (size_t i = 0; i < chart->windows->count; i++) {
		const struct overview *overview = &chart->overviews[i];
		for (const struct state_time *state = overview->states;
		     state < overview->states + overview->count; state++) {
			size_t number =
				key_set_add(&known, state->name, strlen(state->name)).number;
			if (number >= totals.count)
				ARRAY_PUSH(totals, (struct total){ state->name, 0 });
			/* By its worst window, so that one bad minute gets a colour. */
			totals.items[number].time_ns =
				fmax(totals.items[number].time_ns, (double)state->time_ns);
		}
	}
	chart->names[RUNNING] = "running";
	chart->names[RUNNABLE] = "runnable";
	for (int series = FIRST_WAIT; series < SERIES; series++) {
		struct total *most = NULL;
		ARRAY_FOREACH(total, totals)
			if (total->time_ns > (most ? most->time_ns : 0) &&
			    strcmp(total->name, "running") != 0 &&
			    strcmp(total->name, "runnable") != 0)
				most = total;
		if (!most)
			break;
		chart->names[series] = series == OTHER_WAITS ? "other" : most->name;
		most->time_ns = 0;
	}
	free(totals.items);
}

static struct load load_of(const struct chart *chart, const struct overview *overview)
{
	struct load load = { 0 };
	for (size_t i = 0; i < overview->count && overview->duration_ns > 0; i++) {
		int series = 0;
		while (series < OTHER_WAITS &&
		       !(chart->names[series] &&
			 strcmp(chart->names[series], overview->states[i].name) == 0))
			series++;
		load.of[series] +=
			(double)overview->states[i].time_ns / (double)overview->duration_ns;
	}
	return load;
}

static int plot_of(int series)
{
	return series >= FIRST_WAIT;
}

/* The least of 1, 2 and 5 times a power of ten that is enough. */
static double round_up(double value)
{
	double power = pow(10, floor(log10(fmax(value, 0.01)))), ratio = value / power / 1.02;
	return power * (ratio <= 1 ? 1 : ratio <= 2 ? 2 : ratio <= 5 ? 5 : 10);
}

static void measure(struct chart *chart)
{
	size_t count = chart->windows->count;
	double end_ns = chart->start_ns = (double)chart->windows->items[0].start_unix_ns;
	for (size_t i = 0; i < count; i++) {
		double sums[PLOTS] = { 0 };
		chart->loads[i] = load_of(chart, &chart->overviews[i]);
		for (int series = 0; series < SERIES; series++) {
			sums[plot_of(series)] += chart->loads[i].of[series];
			chart->usual.of[series] += chart->loads[i].of[series] / (double)count;
		}
		for (int plot = 0; plot < PLOTS; plot++)
			chart->peaks[plot] = fmax(chart->peaks[plot], round_up(sums[plot]));
		end_ns = fmax(end_ns, (double)chart->windows->items[i].start_unix_ns +
					      (double)chart->overviews[i].duration_ns);
	}
	chart->length_ns = fmin(fmax(end_ns - chart->start_ns, SECOND_NS), 9e18 - chart->start_ns);
}

static double x_of(const struct chart *chart, double time_ns)
{
	return LEFT + (time_ns - chart->start_ns) / chart->length_ns * (WIDTH - LEFT);
}

static int bottom_of(int plot)
{
	return (plot + 1) * (TITLE_HEIGHT + PLOT_HEIGHT);
}

static void print_frame(const struct chart *chart, int plot, const char *title)
{
	FILE *out = chart->out;
	int bottom = bottom_of(plot), top = bottom - PLOT_HEIGHT;
	fprintf(out, "<path class=rule d='M%d %dH%dM%d %dH%d'/>", LEFT, top, WIDTH, LEFT, bottom,
		WIDTH);
	fprintf(out, "<text x=%d y=%d text-anchor=end>%g</text>", LEFT - 6, top + 4,
		chart->peaks[plot]);
	fprintf(out, "<text x=%d y=%d text-anchor=end>0</text>", LEFT - 6, bottom + 2);
	fprintf(out, "<text x=%d y=%d>%s", LEFT, top - 6, title);
	for (int series = 0; series < SERIES; series++) {
		if (plot_of(series) != plot || !chart->names[series])
			continue;
		fprintf(out, "<tspan dx=14 fill='%s'>&#9632;</tspan> ", colours[series]);
		print_text(out, series == RUNNING    ? "computing"
				: series == RUNNABLE ? "waiting for a CPU"
						     : chart->names[series]);
	}
	fputs("</text>\n", out);
}

static void print_bar(const struct chart *chart, size_t index, double left, double width)
{
	FILE *out = chart->out;
	const struct stored_window *window = &chart->windows->items[index];
	const struct load *load = &chart->loads[index];
	bool is_known = chart->overviews[index].duration_ns > 0;
	open_link(out, "report",
		  &(struct window_query){ .service = window->service,
					  .uid = window->uid,
					  .window_unix_ns = window->start_unix_ns });
	print_time(out, "<title>%F %T", window->start_unix_ns);
	fputs(is_known ? "" : ": not read", out);
	for (int series = 0; series < SERIES; series++) {
		if (load->of[series] < 0.005)
			continue;
		fprintf(out, "\n%.2f ", load->of[series]);
		print_text(out, chart->names[series] ?: "other");
	}
	fputs("</title>", out);
	double heights[PLOTS] = { 0 }, shown = width > 3 ? width - 0.7 : width;
	for (int series = 0; series < SERIES; series++) {
		int plot = plot_of(series);
		double height = load->of[series] / chart->peaks[plot] * PLOT_HEIGHT;
		heights[plot] += height;
		if (height >= 0.05)
			fprintf(out, "<rect x=%.1f y=%.1f width=%.1f height=%.1f fill='%s'/>", left,
				bottom_of(plot) - heights[plot], shown, height, colours[series]);
	}
	if (!is_known)
		fprintf(out, "<rect x=%.1f y=%d width=%.1f height=%d fill='#8882'/>", left,
			TITLE_HEIGHT, shown, PLOT_HEIGHT);
	fprintf(out, "<rect class=target x=%.1f y=%d width=%.1f height='%d'/></a>\n", left,
		TITLE_HEIGHT, width, PLOTS_HEIGHT - TITLE_HEIGHT);
}

static double oddness_of(const struct chart *chart, size_t index)
{
	double sum = 0;
	for (int series = 0; series < SERIES; series++) {
		/* That a service was quiet is no news. */
		double excess = chart->loads[index].of[series] - chart->usual.of[series];
		sum += fmax(excess, 0) / chart->peaks[plot_of(series)];
	}
	return chart->overviews[index].duration_ns > 0 ? sum : -1;
}

/* Windows that are too narrow to see share a bar, which shows the one that stands out most: a mean
 * would hide it. Returns whether any do. */
static bool print_bars(const struct chart *chart)
{
	const double least = (double)(WIDTH - LEFT) / MOST_BARS;
	const window_list *windows = chart->windows;
	bool is_shared = false;
	for (size_t first = 0, end; first < windows->count; first = end) {
		double left = x_of(chart, (double)windows->items[first].start_unix_ns),
		       right = left + least;
		size_t oddest = first;
		for (end = first; end < windows->count; end++) {
			double start_ns = (double)windows->items[end].start_unix_ns;
			if (x_of(chart, start_ns) >= left + least)
				break;
			right = fmax(
				right,
				x_of(chart, start_ns + (double)chart->overviews[end].duration_ns));
			oddest = oddness_of(chart, end) > oddness_of(chart, oddest) ? end : oddest;
		}
		is_shared |= end - first > 1;
		print_bar(chart, oddest, fmin(left, WIDTH - least),
			  fmin(right, WIDTH) - fmin(left, WIDTH - least));
	}
	return is_shared;
}

static void print_axis(const struct chart *chart)
{
	FILE *out = chart->out;
	for (int part = 0; part < ZOOM_PARTS; part++) {
		double from_ns = chart->start_ns + chart->length_ns * part / ZOOM_PARTS,
		       x = x_of(chart, from_ns);
		AUTO_FREE char *since = xasprintf("@%.0f", floor(from_ns / SECOND_NS)),
			       *until = xasprintf(
				       "@%.0f",
				       ceil((from_ns + chart->length_ns / ZOOM_PARTS) / SECOND_NS));
		fputs("<g class=zoom>", out);
		open_link(out, "./",
			  &(struct window_query){ chart->query->service, chart->query->uid,
						  .since = since, .until = until });
		fprintf(out,
			"<title>Look closer</title><path class=rule d='M%.1f %dv%d'/><text x=%.1f "
			"y=%d>",
			x, PLOTS_HEIGHT, AXIS_HEIGHT, x + 5, PLOTS_HEIGHT + 17);
		print_time(out, chart->length_ns > 6 * 3600.0 * SECOND_NS ? "%F %R" : "%T",
			   (int64_t)from_ns);
		fprintf(out,
			"</text><rect class=target x=%.1f y=%d width=%d height='%d'/></a></g>\n", x,
			PLOTS_HEIGHT, (WIDTH - LEFT) / ZOOM_PARTS, AXIS_HEIGHT);
	}
}

void chart_print(FILE *out, const struct window_query *query, const window_list *windows,
		 const struct overview *overviews)
{
	AUTO_FREE struct load *loads = xcalloc(windows->count, sizeof *loads);
	struct chart chart = { out, query, windows, overviews, .loads = loads };
	name_series(&chart);
	measure(&chart);
	fprintf(out, "<svg id=chart viewBox='0 0 %d %d' aria-label='Threads over time'>\n", WIDTH,
		PLOTS_HEIGHT + AXIS_HEIGHT);
	print_frame(&chart, 0, "Busy threads");
	print_frame(&chart, 1, "Blocked threads");
	bool is_shared = print_bars(&chart);
	print_axis(&chart);
	fprintf(out, "</svg>\n<small>A bar opens its window%s. A time looks closer.</small>\n",
		is_shared ? "; where it stands for several, it is the one that stands out most"
			  : "");
}
