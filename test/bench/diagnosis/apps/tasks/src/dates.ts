const pad = (number: number) => String(number).padStart(2, '0');

export function shortDate(iso: string) {
  const date = new Date(iso);
  const day = pad(date.getDate());
  const month = pad(date.getMonth());
  return `${day}.${month}.${date.getFullYear()}`;
}
