// Puts the page together. Tabs and the timeline come first, since a view can scroll only once it
// shows at its size.
import { connectCalls } from './calls_view.js';
import { connectControls, connectTheme } from './controls.js';
import { byId } from './dom.js';
import { FlameView } from './flame_view.js';
import { connectLists } from './lists.js';
import { showMemory } from './memory_chart.js';
import { SourceView } from './source_view.js';
import { report } from './stacks.js';
import { start, state } from './state.js';
import { connectSummary } from './summary.js';
import { TimelineView } from './timeline_view.js';
import { TreeView } from './tree_view.js';

connectControls((direction) => timeline?.nextEpisode(direction));
connectSummary();
if (report.memory) showMemory(report.memory);
const timeline = report.timeline && new TimelineView(report.timeline);
connectLists();
connectCalls();
new TreeView();
new SourceView();
const flame = new FlameView();
connectTheme(() => {
  flame.paint();
  timeline?.paint();
});
start();
byId(state.list, HTMLElement).focus();
