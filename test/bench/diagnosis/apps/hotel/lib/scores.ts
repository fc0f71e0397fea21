import type { Review } from './hotels';

export function summarize(reviews: Review[]) {
  const published = reviews.filter((review) => review.isPublished);
  const points = published.reduce((sum, review) => sum + review.score, 0);
  const mean = points / reviews.length;
  return { average: mean.toFixed(1), count: published.length };
}
