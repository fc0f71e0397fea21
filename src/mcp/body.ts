import type { IncomingMessage, ServerResponse } from 'node:http';
import { messageOf } from '../base/errors';
import { sendJson } from '../base/http-guard';
import { withoutBom } from '../base/text';

export const MAX_BODY_MB = 4;
const MAX_BODY_BYTES = MAX_BODY_MB * 1024 * 1024;
export const PARSE_ERROR = -32700;
export const INVALID_REQUEST = -32600;
export const METHOD_NOT_FOUND = -32601;

/** An HTTP request that is rejected before it reaches a tool. */
export class HttpRefusal extends Error {
  constructor(
    readonly status: number,
    message: string,
    readonly code = INVALID_REQUEST,
  ) {
    super(message);
  }

  send(response: ServerResponse): void {
    sendJson(response, this.status, { jsonrpc: '2.0', id: null, error: { code: this.code, message: this.message } });
  }
}

/** The body as JSON. One that is too large is refused at once, and the rest of it is thrown away as it comes. */
export function readJson(request: IncomingMessage): Promise<unknown> {
  return new Promise((resolve, reject) => {
    const refuseSize = () => reject(new HttpRefusal(413, `The body is larger than ${MAX_BODY_MB} MB. Send less.`));
    if (Number(request.headers['content-length']) > MAX_BODY_BYTES) return refuseSize();
    const chunks: Buffer[] = [];
    let size = 0;
    request.on('data', (chunk: Buffer) =>
      (size += chunk.length) > MAX_BODY_BYTES ? refuseSize() : chunks.push(chunk),
    );
    request.on('error', () => reject(new HttpRefusal(400, 'The body was cut off.')));
    request.on('end', () => {
      try {
        resolve(JSON.parse(withoutBom(Buffer.concat(chunks).toString())));
      } catch (error) {
        reject(new HttpRefusal(400, `The body is not JSON: ${messageOf(error)}`, PARSE_ERROR));
      }
    });
  });
}
