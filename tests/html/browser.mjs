// Drives Chromium for page.py. Each line of input is a JSON list: an action's name, then its
// arguments. Each line of output is an object with the action's `result` or `error`.
import { createInterface } from 'node:readline';
import { pathToFileURL } from 'node:url';
import { HANG_LIMIT_MS, launchChromium } from '../viewers/chromium.mjs';

const browser = await launchChromium();
const page = await browser.newPage({ viewport: { width: 1400, height: 900 }, offline: true });
let address = '';
let troubles = [];
page.setDefaultTimeout(HANG_LIMIT_MS);
page.on('pageerror', (error) => troubles.push(error.stack));
page.on('console', (message) => message.type() === 'error' && troubles.push(message.text()));
page.on('request', (request) => request.url() === address || troubles.push(request.url()));

const actions = {
  async open(file, colorScheme) {
    if (address) await page.evaluate('localStorage.clear()');
    await page.context().setOffline(true);
    troubles = [];
    await page.mouse.move(0, 0);
    await page.emulateMedia({ colorScheme });
    await page.goto((address = pathToFileURL(file).href));
  },
  // A page of a server that the test has started.
  async visit(url) {
    await page.context().setOffline(false);
    await page.goto(url);
  },
  async follow(selector) {
    const before = page.url();
    await page.click(selector);
    await page.waitForURL((url) => url.href !== before);
  },
  // Errors, the policy's refusals and requests since the last call.
  troubles() {
    const seen = troubles;
    troubles = [];
    return seen;
  },
  evaluate: (expression) => page.evaluate(expression),
  waitForAddress: (part) => page.waitForURL(({ hash }) => hash.includes(part)),
  resize: (width, height) => page.setViewportSize({ width, height }),
  press: (key) => page.keyboard.press(key),
  fill: (selector, text) => page.fill(selector, text),
  pick: (selector, label) => page.selectOption(selector, { label }),
  click: (selector, position) => page.click(selector, { position }),
  hover: (selector, position) => page.hover(selector, { position }),
  async drag(selector, fromX, toX) {
    await page.hover(selector, { position: { x: fromX, y: 10 } });
    await page.mouse.down();
    await page.hover(selector, { position: { x: toX, y: 10 } });
    await page.mouse.up();
  },
  reload: () => page.reload().then(() => null),
  back: () => page.goBack().then(() => null),
};

for await (const line of createInterface({ input: process.stdin })) {
  const [name, ...parameters] = JSON.parse(line);
  try {
    const result = await actions[name](...parameters);
    await page.evaluate('new Promise(requestAnimationFrame)');
    console.log(JSON.stringify({ result }));
  } catch (error) {
    console.log(JSON.stringify({ error: error.message }));
  }
}
await browser.close();
