import { afterAll, beforeAll, beforeEach, describe, expect, test } from 'vitest';
import { startVite } from '../fixtures/apps';
import { useEngine } from '../support/engine';

describe.each([
  ['in development', false],
  ['minified', true],
])('one click on a Vite and React app, %s, is the whole diagnosis', (_mode, built) => {
  const web = useEngine();
  let app;

  beforeAll(async () => (app = await startVite(web.workspace, { built })));
  afterAll(() => app.close());
  beforeEach(async () => {
    await web.text('navigate', { url: app.url });
    await web.text('wait_for', { selector: '#total' });
  });

  /** The lines of the result from its first problem on, without their ids and columns. */
  async function click(selector) {
    const text = await web.text('click', { selector });
    const problems = text.slice(text.search(/^(Error|Failed request|console)/m));
    return problems
      .replace(/ #\d+/g, '')
      .replace(/(\.tsx?:\d+):\d+/g, '$1')
      .split('\n');
  }
  const at = (file, code) => `${file}:${app.lineOf(file, code)}`;

  test('a thrown TypeError', async () => {
    expect(await click('#gift')).toEqual([
      "Error: Uncaught TypeError: Cannot read properties of undefined (reading 'amount')",
      `  at ${at('src/cart.ts', 'item.price.amount')}  total += item.price.amount;`,
      `  from ${at('src/App.tsx', 'id="gift"')}`,
    ]);
  });

  test('an unhandled rejection', async () => {
    expect((await click('#coupon')).slice(0, 2)).toEqual([
      'Error: Uncaught (in promise) RangeError: Coupon SPRING has run out',
      `  at ${at('src/cart.ts', 'RangeError')}  throw new RangeError(\`Coupon \${coupon} has run out\`);`,
    ]);
  });

  test('a 500', async () => {
    expect(await click('#order')).toEqual([
      'Failed request POST /api/orders 500 Internal Server Error',
      '  body: {"error":"The orders table is locked"}',
      `  at ${at('src/api.ts', '/api/orders')}  const response = await fetch('/api/orders', { method: 'POST', body: JSON.stringify(items) });`,
      `  from ${at('src/App.tsx', 'id="order"')}`,
      "For the server's own error and line, call server attach and act again.",
    ]);
  });

  test('a CORS failure', async () => {
    const { port } = new URL(app.url);
    expect(await click('#rates')).toEqual([
      `Failed request GET http://localhost:${port}/api/rates CORS: the response has no Access-Control-Allow-Origin header (not caught)`,
      '  The server answered 200',
      `  at ${at('src/api.ts', '/api/rates')}  const response = await fetch(\`http://localhost:\${location.port}/api/rates\`);`,
    ]);
  });

  test('an error while rendering', async () => {
    expect((await click('#receipt')).slice(0, 2)).toEqual([
      "Error: Uncaught TypeError: Cannot read properties of undefined (reading 'toFixed')",
      `  at ${at('src/App.tsx', 'toFixed')}  return <p>Order {order.number.toFixed(0)}</p>;`,
    ]);
  });

  test('a click that works mentions its log and its change', async () => {
    expect(await click('#add')).toEqual([
      'console.log: adding {item: {name: "Kettle", price: {amount: 30}}}',
      '~ "Total: 39" (was "Total: 9")',
    ]);
  });
});
