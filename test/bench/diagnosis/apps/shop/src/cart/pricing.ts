import type { Line } from './store';

const TAX_RATE = 0.08;
const FREE_SHIPPING_FROM = 7500;
const SHIPPING = 495;
const PERCENT_OFF: Record<string, number> = { WELCOME: 10, SPRING: 25 };

function discountOn(subtotal: number, coupon = '') {
  const percent = PERCENT_OFF[coupon] ?? 0;
  return Math.round((subtotal * percent) / 100);
}

export function priceCart(lines: Line[], coupon?: string) {
  const subtotal = lines.reduce((sum, { product, quantity }) => sum + product.cents * quantity, 0);
  const discount = discountOn(subtotal, coupon);
  const shipping = subtotal === 0 || subtotal >= FREE_SHIPPING_FROM ? 0 : SHIPPING;
  const tax = Math.round(subtotal * TAX_RATE);
  return { subtotal, discount, total: subtotal - discount + shipping + tax };
}
