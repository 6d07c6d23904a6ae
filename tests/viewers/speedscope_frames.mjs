// Usage: node speedscope_frames.mjs PROFILE
// Opens a profile in the real speedscope and prints, as JSON, the rows of its Sandwich view:
// each frame's name, and its total and self weight as speedscope words them.
import { HANG_LIMIT_MS, launchChromium } from './chromium.mjs';

const APP = new URL('node_modules/speedscope/dist/release/index.html', import.meta.url);
// The table draws only the rows in sight. This is room for about 500.
const WINDOW = { width: 1000, height: 16000 };

async function readFrames(page, profile) {
  await page.goto(APP.href);
  await page.locator('input[type=file]').setInputFiles(profile);
  await page.getByText('Sandwich').click();
  const rows = page.locator('tr:visible', { has: page.locator('td') });
  await rows.first().waitFor();
  const frames = await rows.evaluateAll((all) =>
    all.map((row) => {
      const [total, self, name] = Array.from(row.cells, (cell) => cell.textContent);
      return { name, total, self };
    }),
  );
  const last = await rows.last().boundingBox();
  if (last.y + last.height >= WINDOW.height) throw new Error('more frames than the window holds');
  return frames;
}

async function main(profile) {
  const browser = await launchChromium();
  try {
    const page = await browser.newPage({ viewport: WINDOW, offline: true });
    page.setDefaultTimeout(HANG_LIMIT_MS);
    // speedscope reports a file that it cannot read with alert().
    const refusal = page.waitForEvent('dialog', { timeout: 0 }).then((dialog) => {
      throw new Error(`speedscope says: ${dialog.message()}`);
    });
    console.log(JSON.stringify(await Promise.race([readFrames(page, profile), refusal]), null, 1));
  } finally {
    await browser.close();
  }
}

if (process.argv.length !== 3) {
  console.error('Usage: node speedscope_frames.mjs PROFILE');
  process.exit(2);
}
await main(process.argv[2]).catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
