export interface Review {
  id: number;
  score: number;
  text: string;
  isPublished: boolean;
}

const HOTELS = [
  {
    id: 'harbour',
    name: 'Harbour House',
    rate: 45,
    reviews: [
      { id: 1, score: 9, text: 'Quiet rooms', isPublished: true },
      { id: 2, score: 8, text: 'Good breakfast', isPublished: true },
      { id: 3, score: 2, text: 'Buy cheap watches', isPublished: false },
      { id: 4, score: 10, text: 'A view of the boats', isPublished: true },
      { id: 5, score: 7, text: 'Small lift', isPublished: true },
      { id: 6, score: 9, text: 'Close to the station', isPublished: true },
    ],
  },
];

export async function findHotel(id: string) {
  const hotel = HOTELS.find((one) => one.id === id);
  if (!hotel) throw new Error(`There is no hotel ${id}`);
  return hotel;
}
