// Links that open a line in the reader's editor.
import { byId, recall, remember } from './dom.js';

const EDITORS = new Map([
  ['VS Code', 'vscode://file{path}:{line}'],
  ['VSCodium', 'vscodium://file{path}:{line}'],
  ['Cursor', 'cursor://file{path}:{line}'],
  ['Zed', 'zed://file{path}:{line}'],
  ['CLion', 'clion://open?file={path}&line={line}'],
  ['Sublime Text', 'subl://open?url=file://{path}&line={line}'],
]);
const OTHER_EDITOR = 'Other…';

let editorPattern = recall('editor') ?? [...EDITORS.values()][0];

/**
 * A pattern names its own scheme, so that no path can choose one.
 * @param {string} pattern
 */
function isUsablePattern(pattern) {
  return /^(?!javascript:|data:)[a-z][a-z\d+.-]*:.*\{path\}/i.test(pattern);
}

/**
 * The link to a line as it was recorded, or null if there is nowhere to go.
 * @param {SourceFile} file
 * @param {number} line
 */
export function editorLink(file, line) {
  const lineNow = file.moved ? file.moved[line] : line;
  if (!file.link || !lineNow || !isUsablePattern(editorPattern)) return null;
  return editorPattern.replace(/\{(path|line)\}/g, (_, name) =>
    name === 'path' ? file.link : String(lineNow),
  );
}

/** @param {() => void} onPicked */
export function connectEditorPicker(onPicked) {
  const picker = byId('editor', HTMLSelectElement);
  const custom = byId('editor-pattern', HTMLInputElement);
  for (const [name, pattern] of EDITORS) picker.add(new Option(name, pattern));
  picker.add(new Option(OTHER_EDITOR, ''));
  const isKnown = [...EDITORS.values()].includes(editorPattern);
  picker.value = isKnown ? editorPattern : '';
  custom.value = isKnown ? '' : editorPattern;
  custom.hidden = isKnown;

  const pick = () => {
    custom.hidden = picker.value !== '';
    editorPattern = picker.value || custom.value.trim();
    custom.ariaInvalid = String(!isUsablePattern(editorPattern));
    remember('editor', editorPattern);
    onPicked();
  };
  picker.addEventListener('change', pick);
  custom.addEventListener('input', pick);
}
