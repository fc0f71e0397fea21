import { useQuery } from '@tanstack/react-query';

export interface Product {
  id: string;
  name: string;
  cents: number;
  stock: number;
  ratings: number[];
}

async function fetchProducts(): Promise<Product[]> {
  const response = await fetch('/api/products.json');
  if (!response.ok) throw new Error(`The catalog answered ${response.status}`);
  return response.json();
}

export const useProducts = () => useQuery({ queryKey: ['products'], queryFn: fetchProducts });

export function averageRating({ ratings }: Product) {
  const sum = ratings.reduce((total, rating) => total + rating);
  return Math.round((sum / ratings.length) * 10) / 10;
}
