import { useMemo, useState } from 'react';
import type { Product } from './products';

export function useFilters(products: Product[] | undefined) {
  const [search, setSearch] = useState('');
  const [inStockOnly, setInStockOnly] = useState(false);

  const matches = useMemo(() => {
    const words = search.toLowerCase().split(' ').filter(Boolean);
    return (products ?? [])
      .filter((product) => words.every((word) => product.name.toLowerCase().includes(word)))
      .filter((product) => !inStockOnly || product.stock > 0)
      .sort((a, b) => a.name.localeCompare(b.name));
  }, [products, search]);

  return { matches, search, setSearch, inStockOnly, toggleInStock: () => setInStockOnly(!inStockOnly) };
}
