import type { Body, MessageRecord, ObservationRecord, RequestRecord, StreamMessage } from '../../protocol/monitor';

export interface Placed {
  /** `src/cart.ts:42:7` */
  location?: string;
  code?: string;
  /** In the user's sources, with library frames folded. */
  stack: string[];
}

export type ReportMessage = Omit<MessageRecord, 'stack' | 'revision'> & Placed;

export type ReportRequest = Omit<RequestRecord, 'stack' | 'revision'> &
  Placed & { requestBody?: Body; responseBody?: Body; messages?: StreamMessage[] };

/** How many rows of a panel are not in its export. */
export interface LeftOut {
  filtered: number;
  cleared: number;
}

export function leftOutText({ leftOut }: Report): string | undefined {
  if (!leftOut || leftOut.filtered + leftOut.cleared === 0) return undefined;
  return `Left out: ${leftOut.filtered} hidden by the panel's filters, and ${leftOut.cleared} cleared from it.`;
}

/** What an export holds. Everything in it is masked already, so that no format can leak a secret. */
export interface Report {
  url: string;
  time: number;
  console?: ReportMessage[];
  errors?: ReportMessage[];
  network?: ReportRequest[];
  observations: Omit<ObservationRecord, 'stack' | 'revision'>[];
  /** How many records of each monitor the buffers had evicted. */
  dropped: Record<string, number>;
  leftOut?: LeftOut;
  /** The requests with their bodies, a few in memory at a time. */
  withBodies(): AsyncIterable<ReportRequest>;
}

export const isoTime = (time: number) => new Date(time).toISOString();

/** JSON for `{...head, [name]: [...items]}`, an item at a time. */
export async function* jsonEndingInList<T>(
  head: object,
  name: string,
  items: AsyncIterable<T>,
  convert: (item: T) => unknown,
): AsyncGenerator<string> {
  yield JSON.stringify({ ...head, [name]: [] }, null, 1).replace(/\]\n\}$/, '');
  let separator = '\n';
  for await (const item of items) {
    yield separator + JSON.stringify(convert(item));
    separator = ',\n';
  }
  yield '\n]}';
}
