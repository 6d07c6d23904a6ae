// The heap's size over the whole recording, with the resident size beside it.
import { byId, element } from './dom.js';
import { TIME, amountText } from './format.js';

/** @type {Metric} */
const BYTES = { name: 'memory', unit: 'bytes', nanoseconds: 0 };

/**
 * Steps, in a box that is as wide as there are levels, and 1 high.
 * @param {number[]} levels
 * @param {number} most
 */
function outline(levels, most) {
  return `M0 1${levels.map((level, at) => `V${1 - level / most}H${at + 1}`).join('')}V1`;
}

/** @param {MemoryData} memory */
export function showMemory({ heap, resident, lengthNs }) {
  const pane = byId('memory-pane', HTMLElement);
  const chart = pane.getElementsByTagName('svg')[0];
  const most = Math.max(...heap, ...resident, 1);
  chart.setAttribute('viewBox', `0 0 ${heap.length} 1`);
  [heap, resident].forEach((levels, n) =>
    chart.children[n].setAttribute('d', outline(levels, most)),
  );

  /**
   * @param {string} when
   * @param {number} inHeap
   * @param {number} inMemory
   */
  const tell = (when, inHeap, inMemory) =>
    byId('memory-status', HTMLElement).replaceChildren(
      `${when}: heap `,
      element('b', '', amountText(inHeap, BYTES)),
      ', resident ',
      element('b', '', amountText(inMemory, BYTES)),
    );
  const tellPeaks = () => tell('At most', Math.max(...heap), Math.max(...resident));
  chart.addEventListener('pointerleave', tellPeaks);
  chart.addEventListener('pointermove', (event) => {
    const { left, width } = chart.getBoundingClientRect();
    const share = Math.max(0, (event.clientX - left) / width);
    const at = Math.min(Math.floor(share * heap.length), heap.length - 1);
    tell(`After ${amountText(share * lengthNs, TIME)}`, heap[at], resident[at]);
  });
  tellPeaks();
  pane.hidden = false;
}
