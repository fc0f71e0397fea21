import { assignRoom } from '@/lib/rooms';

export async function POST(request: Request) {
  const { hotelId, party } = await request.json();
  const room = assignRoom(hotelId, Number(party.adults) + Number(party.children));
  if (!room) return Response.json({ error: 'No room is large enough' }, { status: 409 });
  return Response.json({ room: room.number }, { status: 201 });
}
