import { afterEach, describe, expect, it } from 'vitest';
import { BUILDS, useShop } from '../fixtures/shop';

describe.each(BUILDS)('a %s app, %s', (framework, build) => {
  const shop = useShop(framework, build);
  const debug = (action, args = {}) => shop.text('debug', { action, ...args });
  afterEach(() => debug('stop'));

  it('has a wrong total, found from a local variable', async () => {
    const location = shop.at('src/cart.ts', 'const total =');
    expect(await debug('break', { location })).toContain('waiting for its file to load');
    await shop.open();
    await debug('log', { location: shop.at('src/cart.ts', 'subtotal +='), expression: 'item.name' });

    const paused = await shop.text('click', { selector: 'text=Apply coupon' });
    expect(paused).toContain(`Paused at breakpoint 1, in totalOf ${location}:`);
    expect(paused).toMatch(/item.name = Mug\n.*item.name = Kettle/);
    expect(paused).toMatch(/percentOff: 10\n +subtotal: 48\n +discount: 480/);
    expect(paused).toContain(`1 applyCoupon ${shop.at(shop.component, 'totalOf(basket')}:`);
    const expression = '{ discount, off: items.map((e) => (e.price * percentOff) / 100) }';
    expect(await debug('evaluate', { expression })).toBe('{discount: 480, off: [0.9, 3]}');

    expect(await debug('step_over')).toContain(`in totalOf ${shop.at('src/cart.ts', 'return discount')}:`);
    expect(await debug('step_out')).toContain('amount: -432');
    // That line calls into the framework, which the step passes through.
    expect(await debug('step_into')).toContain(`Paused after the step, in applyCoupon ${shop.component}:`);
    expect(await debug('resume')).toContain('"Total: -432" (was "Ready")');
  });

  it('pauses where its code throws, though the framework catches that', async () => {
    await debug('pause_on_exceptions');
    const paused = await shop.text('click', { selector: 'text=Receipt' });
    expect(paused).toContain(`${shop.at('src/cart.ts', 'order.customer.name')}:`);
    expect(paused).toMatch(/TypeError: Cannot read properties of undefined[^]*order: \{\}/);
  });

  it('has an invisible overlay, found at its CSS line', async () => {
    const text = await shop.text('inspect', { selector: '#pay' });
    expect(text).toContain('covered by the invisible div.toast-layer');
    expect(text).toContain(`click: applyCoupon ${shop.at(shop.component, 'function applyCoupon')}`);
    expect(text).toContain('color: navy (overridden)');
    const rule = text.split('\n').find((line) => line.startsWith('  .toast-layer {'));
    // Vite writes no map for built CSS.
    expect(rule).toMatch(build === 'dev' ? shop.at('src/style.css', '.toast-layer') : /assets\/index-.*\.css:1:\d+$/);
    if (build !== 'dev') return;
    expect(text).toContain(`component: Shop ${shop.at(shop.component, 'id="pay"')}`);
    const { source } = await shop.data('inspect', { selector: '#pay' });
    expect(source).toMatchObject({
      file: expect.stringContaining(shop.workspace),
      code: expect.stringContaining('id="pay"'),
    });
  });

  it('has a slow click, found at its function', async () => {
    await shop.text('profile', { action: 'start' });
    await shop.text('click', { selector: 'text=Sort' });
    const { report } = await shop.data('profile', { action: 'stop' });
    const source = { name: 'rankProducts', path: 'src/work.ts', line: 1 };
    expect(report.inp).toMatchObject({ type: 'click', element: { label: 'button "Sort"' }, function: { source } });
    expect(report.inp.duration).toBeGreaterThanOrEqual(296);
    expect(report.long_tasks).toContainEqual(
      expect.objectContaining({ function: expect.objectContaining({ source: expect.objectContaining(source) }) }),
    );
    expect(report.functions[0]).toMatchObject({ source, caller: { name: 'sortProducts' } });
  });

  it('has a leak, found by its constructor', async () => {
    await shop.text('profile', { action: 'heap' });
    await shop.text('click', { selector: 'text=Preview' });
    const grew = (await shop.text('profile', { action: 'heap' })).split('\n')[2];
    expect(grew).toMatch(/^ {2}PreviewCard \+200, \d+kB, src\/work.ts:\d+:\d+, held by previewCache$/);
  });

  it('has a layout shift, found at its element', async () => {
    // The banner waits for a first frame, since only what has been painted can shift.
    await shop.open('?banner');
    const text = await shop.text('profile', { action: 'load' });
    expect(text).toMatch(/^LCP \d+ ms/m);
    expect(text).toMatch(/^CLS 0\.\d+ .*\n.* moved.*because of div\.banner \[e\d+\]/m);
  });
});
