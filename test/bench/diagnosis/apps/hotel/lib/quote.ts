export interface Party {
  adults: number;
  children: number;
  nights: number;
}

const CLEANING_FEE = 20;

export function quote(party: Party, rate: number) {
  const guests = party.adults + party.children;
  const lodging = guests * party.nights * rate;
  return { guests, price: lodging + CLEANING_FEE };
}
