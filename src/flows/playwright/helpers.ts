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
  if (!pattern.includes("*")) return url.includes(pattern);
  const parts = pattern.split("*").map((part) => part.replace(/[\\\\^$.+?()[\\]{}|]/g, "\\\\$&"));
  return new RegExp(\`\${pattern.startsWith("/") ? "" : "^"}\${parts.join(".*")}$\`, "i").test(url);
}`,
  countOf: `function countOf(requests, { address, method, status }) {
  return requests.filter((one) => matches(one.url, address) && (method ?? one.method) === one.method && (status ?? one.status) === one.status).length;
}`,
  showsText: `/** Undefined while nothing matches, so that a missing element shows neither that the text is there nor that it is gone. */
async function showsText(locator, text) {
  if (!(await locator.count())) return undefined;
  const texts = (await locator.filter({ visible: true }).allInnerTexts()).map((one) => one.replace(/\\s+/g, " ").trim());
  return texts.some((one) => (typeof text === "string" ? one.includes(text) : text.test(one)));
}`,
  valueOf: `function valueOf(locator) {
  return locator.evaluate((field) => {
    const names = field.selectedOptions ?? field.files;
    return names ? [...names].map((one) => one.label ?? one.name).join(", ") : String(field.value ?? field.innerText.trim());
  });
}`,
  mock: `const rules = new Map();

/** Without a response, it blocks. A \`real\` one is the server's, held back. */
async function mock(page, induced, rule, response) {
  await unmock(page, rule);
  const glob = /^(re:|[a-z]+:\\/\\/|[*/])/i.test(rule.url) ? rule.url : \`*\${rule.url}*\`;
  const pattern = glob.startsWith("re:") ? glob.slice(3) : \`^\${glob.replace(/[\\\\^$.+?()[\\]{}|]/g, "\\\\$&").replaceAll("*", ".*")}(\\\\?.*)?$\`;
  const fits = (url) => new RegExp(pattern, "i").test(glob.startsWith("/") ? url.pathname + url.search : url.href);
  rules.set(JSON.stringify(rule), fits);
  await page.context().route(fits, async (route, request) => {
    if (rule.method && rule.method !== request.method()) return route.fallback();
    if (response?.real) {
      const fetched = await route.fetch();
      await new Promise((done) => setTimeout(done, response.delay));
      return route.fulfill({ response: fetched });
    }
    induced.add(request);
    if (!response) return route.abort("blockedbyclient");
    const { status, headers = {}, body, delay = 0 } = response;
    await new Promise((done) => setTimeout(done, delay));
    const contentType = /^\\s*[[{]/.test(body) ? "application/json" : /^\\s*</.test(body) ? "text/html" : undefined;
    const content = typeof body === "string" ? { body, contentType } : { json: body };
    return route.fulfill({ status, headers: Object.fromEntries(Object.entries(headers).map(([name, value]) => [name, String(value)])), ...content });
  });
}

async function unmock(page, rule) {
  if (rules.has(JSON.stringify(rule))) await page.context().unroute(rules.get(JSON.stringify(rule)));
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
  dropFiles: `async function dropFiles(locator, paths) {
  const input = await locator.evaluateHandle(() => Object.assign(document.createElement("input"), { type: "file", multiple: true }));
  await input.setInputFiles(paths);
  const dataTransfer = await input.evaluateHandle(({ files }) => {
    const transfer = new DataTransfer();
    for (const file of files) transfer.items.add(file);
    return transfer;
  });
  for (const type of ["dragenter", "dragover", "drop"]) await locator.dispatchEvent(type, { dataTransfer });
}`,
  sendHeaders: `function sendHeaders(page, address, headers) {
  const isOwn = (url) => url.origin === new URL(address).origin;
  return page.route(isOwn, (route) => route.continue({ headers: { ...route.request().headers(), ...headers } }));
}`,
  run: `function run(page, code, element) {
  return page.evaluate(([code, element]) => (0, eval)(\`(\${code})\`)(element), [code, element]);
}`,
};

export const WATCH = `/** Collects errors and failed requests in every tab, other than those \`intended\`. \`settled\` waits for the calls under way. */
function watch(page, intended = []) {
  const context = page.context();
  const [problems, answers, sent, popups, own] = [[], [], [], [], { "tab 1": page }];
  const [pending, induced, records] = [new Set(), new Set(), new Map()];
  page.on("popup", function note(popup) {
    popups.push(popup.on("popup", note));
  });
  context.on("weberror", (error) => problems.push(String(error.error())));
  context.on("console", (message) => {
    if (message.type() === "error" && !message.text().startsWith("Failed to load resource")) problems.push(message.text());
  });
  context.on("dialog", (dialog) => {
    if (answers.length) return answers.shift()(dialog);
    problems.push(\`A dialog that the flow does not answer: \${dialog.message()}\`);
    return dialog.dismiss();
  });
  context.on("request", (request) => {
    records.set(request, { method: request.method(), url: request.url() });
    sent.push(records.get(request));
    if (/fetch|xhr/.test(request.resourceType())) pending.add(request);
  });
  context.on("response", (response) => {
    const request = response.request();
    const record = Object.assign(records.get(request) ?? {}, { url: request.url(), status: response.status() });
    pending.delete(request);
    if (record.status < 400 || record.url.endsWith("/favicon.ico") || induced.has(request)) return;
    if (!intended.some((one) => countOf([record], one))) problems.push(\`\${record.status} \${record.url}\`);
  });
  context.on("requestfailed", (request) => {
    pending.delete(request);
    const { errorText } = request.failure();
    if (!/ERR_(ABORTED|INTERNET_DISCONNECTED)/.test(errorText) && !induced.has(request)) problems.push(\`\${errorText} \${request.url()}\`);
  });
  const painted = () =>
    Promise.allSettled(context.pages().map((one) => one.evaluate(() => new Promise((done) => requestAnimationFrame(() => setTimeout(done))))));
  const settled = async () => {
    await painted();
    for (const end = Date.now() + 5000; pending.size && Date.now() < end; ) await new Promise((done) => setTimeout(done, 20));
    await painted();
  };
  const tabNamed = async (name) => {
    const [kind, number] = name.split(" ");
    if (kind === "tab") return (own[name] ??= await context.newPage());
    await expect.poll(() => popups.length, \`\${name} opens\`).toBeGreaterThanOrEqual(Number(number));
    return popups[number - 1];
  };
  return { problems, answers, induced, sent, tabNamed, settled };
}`;
