'use client';

import { useState } from 'react';
import type { Review } from '@/lib/hotels';

const STEP = 2;

export function Reviews({ reviews }: { reviews: Review[] }) {
  const [limit, setLimit] = useState(STEP);
  const visible = reviews.slice(0, limit);

  function showMore() {
    const wanted = limit + STEP;
    setLimit(Math.min(wanted, visible.length));
  }

  return (
    <section>
      <ul id="reviews">
        {visible.map((review) => (
          <li key={review.id}>
            {review.score}: {review.text}
          </li>
        ))}
      </ul>
      {limit < reviews.length && (
        <button id="more" onClick={showMore}>
          More reviews
        </button>
      )}
    </section>
  );
}
