import { useState, type ChangeEvent } from 'react';
import type { Party } from '@/lib/quote';

export function useParty() {
  const [party, setParty] = useState<Party>({ adults: 2, children: 0, nights: 3 });

  function change(event: ChangeEvent<HTMLInputElement>) {
    const { name, value } = event.target;
    setParty((old) => ({ ...old, [name]: value }));
  }

  const field = (name: keyof Party) => ({ id: name, name, value: party[name], onChange: change });
  return { party, field };
}
