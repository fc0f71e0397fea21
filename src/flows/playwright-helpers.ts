/** Each goes into a test only if the test calls it. */
export const HELPERS: Record<string, string> = {
  one: `/** Finds by name, and by the words of its row. The recorded position counts only where several elements fit. */
async function one(named, css, item) {
  await named.first().waitFor();
  const isInItem = (element, words) => {
    for (let at = element.parentElement; at; at = at.parentElement)
      if (at.textContent.replace(/\\s+/g, " ").trim().slice(0, 100) === words) return true;
    return false;
  };
  const fitting = [];
  for (const found of await named.all()) if (!item || (await found.evaluate(isInItem, item))) fitting.push(found);
  if (!fitting.length) throw new Error(\`No row reads: \${item}\`);
  return fitting.length > 1 ? named.and(named.page().locator(css)) : fitting[0];
}`,
  secret: `function secret(name) {
  if (process.env[name] === undefined) throw new Error(\`Set \${name} in the environment\`);
  return process.env[name];
}`,
  frameAt: `async function frameAt(page, path) {
  const find = () => page.frames().find((frame) => frame.parentFrame() && URL.canParse(frame.url()) && new URL(frame.url()).pathname === path);
  await expect.poll(find).toBeTruthy();
  return find();
}`,
  matches: `function matches(url, pattern) {
  if (pattern.startsWith("re:")) return new RegExp(pattern.slice(3), "i").test(url);
  return pattern.split("*").every((part) => url.includes(part));
}`,
  middleOf: `async function middleOf(locator) {
  const { x, y, width, height } = await locator.boundingBox();
  return { x: x + width / 2, y: y + height / 2 };
}`,
  drag: `async function drag(page, from, to = from, dx = 0, dy = 0, hold = 0) {
  await page.mouse.move(from.x, from.y);
  await page.mouse.down();
  if (hold) await page.waitForTimeout(hold);
  await page.mouse.move(to.x + dx, to.y + dy, { steps: 10 });
  await page.mouse.up();
}`,
  sendHeaders: `function sendHeaders(page, address, headers) {
  const isOwn = (url) => url.origin === new URL(address).origin;
  return page.route(isOwn, (route) => route.continue({ headers: { ...route.request().headers(), ...headers } }));
}`,
  run: `function run(page, code, element) {
  return page.evaluate(([code, element]) => (0, eval)(\`(\${code})\`)(element), [code, element]);
}`,
};

export const WATCH = `/** Collects errors and failed requests. \`settled\` waits for the calls that the page has under way. */
function watch(page) {
  const [problems, answered, pending] = [[], [], new Set()];
  page.on("pageerror", (error) => problems.push(String(error)));
  page.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) problems.push(message.text());
  });
  page.on("request", (request) => /fetch|xhr/.test(request.resourceType()) && pending.add(request));
  page.on("response", (response) => {
    pending.delete(response.request());
    answered.push(response.url());
    if (response.status() >= 400 && !response.url().endsWith("/favicon.ico")) problems.push(\`\${response.status()} \${response.url()}\`);
  });
  page.on("requestfailed", (request) => {
    pending.delete(request);
    if (request.failure().errorText !== "net::ERR_ABORTED") problems.push(\`\${request.failure().errorText} \${request.url()}\`);
  });
  const painted = () => page.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done)))).catch(() => {});
  const settled = async () => {
    await painted();
    for (const end = Date.now() + 5000; pending.size && Date.now() < end; ) await page.waitForTimeout(20);
    await painted();
  };
  return { problems, answered, settled };
}`;
