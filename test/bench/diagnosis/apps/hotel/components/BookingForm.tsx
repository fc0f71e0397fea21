'use client';

import { useState } from 'react';
import { quote } from '@/lib/quote';
import { useParty } from './useParty';

export function BookingForm({ hotelId, rate }: { hotelId: string; rate: number }) {
  const { party, field } = useParty();
  const [status, setStatus] = useState('');
  const { price } = quote(party, rate);

  async function reserve() {
    const response = await fetch('/api/reservations', { method: 'POST', body: JSON.stringify({ hotelId, party }) });
    setStatus(response.ok ? `Reserved room ${(await response.json()).room}` : 'Something went wrong');
  }

  return (
    <section>
      <input aria-label="Adults" inputMode="numeric" {...field('adults')} />
      <input aria-label="Children" inputMode="numeric" {...field('children')} />
      <input aria-label="Nights" inputMode="numeric" {...field('nights')} />
      <p id="price">Price: €{price}</p>
      <button id="reserve" onClick={reserve}>
        Reserve
      </button>
      <p id="status">{status}</p>
    </section>
  );
}
