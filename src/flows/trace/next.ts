import type { Bodies } from '../../monitors/bodies';
import type { RequestRecord } from '../../protocol/monitor';
import { NEXT_CHANNEL } from '../../protocol/next-channel';

/**
 * In development, Next.js sends the debug part of each server reply through its socket, once, under the id of the
 * request. The page waits for it. A message is a zero, the id's length, the id, and a chunk; one without a chunk is the last.
 */

export const REQUEST_ID = 'x-nextjs-request-id';

/** Such a reply to a GET is asked for again, since its debug part may be too large to have been kept. */
export function needsSocket({ requestHeaders }: RequestRecord, body = ''): boolean {
  return REQUEST_ID in requestHeaders || body.includes('self.__next_r=');
}

const headerFor = (id: string) => Buffer.concat([Buffer.from([0, id.length]), Buffer.from(id)]);

/** The messages that went with a recorded reply, in base64, for the request that it now answers. */
export function debugMessages(record: RequestRecord, id: string, requests: RequestRecord[], bodies: Bodies): string[] {
  const recorded = headerFor(record.requestHeaders[REQUEST_ID] ?? '');
  const chunks = requests
    .filter(({ url }) => NEXT_CHANNEL.test(url))
    .flatMap((socket) => bodies.messages(socket))
    .flatMap(({ binary, data }) => (binary ? Buffer.from(data, 'base64') : []))
    .filter((bytes) => bytes.length > recorded.length && recorded.equals(bytes.subarray(0, recorded.length)))
    .map((bytes) => bytes.subarray(recorded.length));
  return [...chunks, Buffer.alloc(0)].map((chunk) => Buffer.concat([headerFor(id), chunk]).toString('base64'));
}
