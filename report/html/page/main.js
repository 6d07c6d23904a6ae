// Puts the page together. Tabs connect first, since a view can scroll only once it shows.
import { connectCalls } from './calls_view.js';
import { connectControls, connectTheme } from './controls.js';
import { byId } from './dom.js';
import { FlameView } from './flame_view.js';
import { connectLists } from './lists.js';
import { SourceView } from './source_view.js';
import { start, state } from './state.js';
import { connectSummary } from './summary.js';
import { TreeView } from './tree_view.js';

connectControls();
connectSummary();
connectLists();
connectCalls();
new TreeView();
new SourceView();
const flame = new FlameView();
connectTheme(() => flame.paint());
start();
byId(state.list, HTMLElement).focus();
