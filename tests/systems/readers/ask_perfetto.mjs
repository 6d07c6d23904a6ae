// Usage: ask_perfetto.mjs FOLDER TRACE SQL
// Opens the trace in the Perfetto UI that FOLDER holds, and prints the query's first column `answer`.
// Every request is answered from the folder or refused, so none leaves the browser.
import { existsSync } from 'node:fs';
import path from 'node:path';
import { HANG_LIMIT_MS, launchChromium } from './chromium.mjs';

const ORIGIN = 'http://localhost';
const [folder, trace, sql] = process.argv.slice(2);
const browser = await launchChromium();
const page = await browser.newPage({ serviceWorkers: 'block' });
page.setDefaultTimeout(HANG_LIMIT_MS);
await page.context().route('**', (route) => {
  const { origin, pathname } = new URL(route.request().url());
  const file = path.join(folder, pathname === '/' ? 'index.html' : pathname);
  return origin === ORIGIN && existsSync(file) ? route.fulfill({ path: file }) : route.abort();
});
await page.goto(`${ORIGIN}/`);
await page.setInputFiles('input.trace_file', trace);
await page.waitForFunction('globals.state.engine?.ready');
const answer = await page.evaluate(`[...globals.engines.values()][0]
  .query(${JSON.stringify(sql)}).then((result) => result.firstRow({ answer: 'str' }).answer)`);
console.log(answer);
await browser.close();
