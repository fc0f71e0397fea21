import { describe, expect, it } from 'vitest';
import { useShop } from '../fixtures/shop';

describe('hot updates', () => {
  const shop = useShop('react', 'dev');

  it('keep a breakpoint on its line of code', async () => {
    await shop.open();
    await shop.text('debug', { action: 'break', location: shop.at('src/cart.ts', 'const total =') });
    await shop.evaluate('window.samePage = true');
    shop.edit(
      'src/cart.ts',
      'const discount = subtotal * percentOff;',
      'const rate = percentOff / 100;\n  const discount = subtotal * rate;',
    );
    const moved = shop.at('src/cart.ts', 'const total =');
    await expect.poll(() => shop.text('page_log'), { timeout: 30_000 }).toContain('hot updated');
    expect(await shop.text('debug', { action: 'list' })).toBe(`Breakpoint 1 at ${moved}`);
    const pausesInNewCode = async () => {
      const text = await shop.text('click', { selector: 'text=Apply coupon' });
      await shop.text('debug', { action: 'resume' });
      return text;
    };
    await expect.poll(pausesInNewCode, { timeout: 20_000 }).toMatch(new RegExp(`${moved}:[^]*rate: 0.1`));
    expect(await shop.evaluate('window.samePage')).toBe(true);
  });
});
