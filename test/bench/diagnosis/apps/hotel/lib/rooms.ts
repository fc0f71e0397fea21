const ROOMS = [
  { hotelId: 'harbour', number: 11, beds: 1 },
  { hotelId: 'harbour', number: 12, beds: 2 },
  { hotelId: 'harbour', number: 21, beds: 4 },
];

const bookings: Record<number, Date[]> = { 11: [new Date('2025-05-01')] };

export function assignRoom(hotelId: string, guests: number) {
  const fitting = ROOMS.filter((room) => room.hotelId === hotelId && room.beds >= guests);
  const [room] = fitting.sort((a, b) => a.beds - b.beds);
  if (room) bookings[room.number].push(new Date());
  return room;
}
