import { useState } from 'react';

const KEY = 'wishlist';

export function useWishlist() {
  const [saved, setSaved] = useState(() => new Set<string>(JSON.parse(sessionStorage.getItem(KEY) ?? '[]')));

  function toggle(id: string) {
    if (saved.has(id)) saved.delete(id);
    else saved.add(id);
    setSaved(saved);
  }

  return { count: saved.size, has: (id: string) => saved.has(id), toggle };
}
