import { create } from 'zustand';
import type { Product } from '../catalog/products';

export interface Line {
  product: Product;
  quantity: number;
}

interface Cart {
  lines: Line[];
  coupon?: string;
  add(product: Product): void;
  applyCoupon(code: string): void;
  clear(): void;
}

function withProduct(lines: Line[], product: Product): Line[] {
  if (!lines.some((line) => line.product.id === product.id)) return [...lines, { product, quantity: 1 }];
  return lines.map((line) => (line.product.id === product.id ? { ...line, quantity: line.quantity + 1 } : line));
}

export const useCart = create<Cart>((set) => ({
  lines: [],
  add: (product) => set(({ lines }) => ({ lines: withProduct(lines, product) })),
  applyCoupon: (code) => set({ coupon: code.trim().toUpperCase() }),
  clear: () => set({ lines: [], coupon: undefined }),
}));
