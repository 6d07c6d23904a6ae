// The box that follows the pointer.

const DISTANCE = 14;

/**
 * Beside the pointer, and within the window.
 * @param {HTMLElement} tip
 * @param {MouseEvent} event
 */
export function placeTip(tip, { clientX, clientY }) {
  const left = Math.min(clientX + DISTANCE, innerWidth - tip.offsetWidth - 4);
  const below = clientY + DISTANCE;
  const above = clientY - DISTANCE - tip.offsetHeight;
  tip.style.left = `${Math.max(0, left)}px`;
  tip.style.top = `${below + tip.offsetHeight < innerHeight ? below : Math.max(0, above)}px`;
}
