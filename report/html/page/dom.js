// Building the page. Text goes in as text nodes only, so no name can become markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  if (className) made.className = className;
  made.append(...children);
  return made;
}

/**
 * @template {HTMLElement} Kind
 * @param {string} id
 * @param {new () => Kind} kind
 */
export function byId(id, kind) {
  const found = document.getElementById(id);
  if (!(found instanceof kind)) throw new Error(`the page has no ${kind.name} called ${id}`);
  return found;
}

/**
 * Text that may be cut short, and shows whole under the pointer.
 * @param {string} className
 * @param {string} text
 * @param {string} [whole]
 */
export function clipped(className, text, whole = text) {
  const span = element('span', `clipped ${className}`, text);
  span.title = whole;
  return span;
}

/**
 * The browser may refuse storage to a local file. A preference then lasts as long as the page.
 * @param {string} name
 */
export function recall(name) {
  try {
    return localStorage.getItem(`sleepy.${name}`);
  } catch {
    return null;
  }
}

/**
 * @param {string} name
 * @param {string} value
 */
export function remember(name, value) {
  try {
    localStorage.setItem(`sleepy.${name}`, value);
  } catch {
    // See recall().
  }
}
