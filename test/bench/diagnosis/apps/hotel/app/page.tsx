import { BookingForm } from '@/components/BookingForm';
import { Reviews } from '@/components/Reviews';
import { findHotel } from '@/lib/hotels';
import { summarize } from '@/lib/scores';

export const dynamic = 'force-dynamic';

export default async function Page() {
  const hotel = await findHotel('harbour');
  const { average, count } = summarize(hotel.reviews);

  return (
    <main>
      <h1>{hotel.name}</h1>
      <p>
        Guests give it <b id="score">{average}</b> of 10, in {count} reviews
      </p>
      <BookingForm hotelId={hotel.id} rate={hotel.rate} />
      <Reviews reviews={hotel.reviews.filter((review) => review.isPublished)} />
    </main>
  );
}
