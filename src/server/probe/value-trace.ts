import type { IncomingMessage } from 'node:http';
import type { ServerRequest } from '../../protocol/server';
import { TRACE_HEADER, type Variable } from './events';
import { dataOf, entriesOf, valueText } from './format';
import { currentRequest } from './requests';
import { findHolders, type Holder, type Wanted } from './value-search';

/** Which requests to record: the one whose header has the `token`, or the next ones to an address. */
export type TracedRequests = { token: string } | { method: string; url: string };

/** The state of a function just before a line runs, or as it returns. */
export interface StepValues {
  requestKey: string | undefined;
  locals: Variable[];
  /** The values that the line names, such as `product.price`. */
  operands: Variable[];
  holders: Holder[];
}

/** The name under which a return value is searched. */
const RETURNED = 'return';
const MAX_VALUE_LENGTH = 60;

let trace: { requests: TracedRequests; wanted: Wanted; traced: WeakSet<ServerRequest> } | undefined;

export function beginTrace(requests: TracedRequests, wanted: Wanted): void {
  trace = { requests, wanted, traced: new WeakSet() };
}

export function endTrace(): void {
  trace = undefined;
}

export function noteRequest(request: ServerRequest, { headers }: IncomingMessage): void {
  if (!trace) return;
  const { requests, traced } = trace;
  // A proxy may have taken a prefix off the path.
  const isChosen =
    'token' in requests
      ? headers[TRACE_HEADER] === requests.token
      : requests.method === request.method && requests.url.endsWith(request.url);
  if (isChosen) traced.add(request);
}

/** The condition of the trace's breakpoints, so that other requests do not pause. */
export function isTraced(): boolean {
  const request = currentRequest();
  return request !== undefined && trace?.traced.has(request) === true;
}

/** The value of a chain such as `order.items.length`, as far as it leads through data properties. */
function readChain(chain: string, scopes: object[]): Variable[] {
  const [root = '', ...keys] = chain.split('.');
  const scope = scopes.find((one) => Object.hasOwn(one, root));
  if (!scope) return [];
  let [name, value] = [root, (scope as Record<string, unknown>)[root]];
  for (const key of keys) {
    const next: unknown = typeof value === 'object' && value ? dataOf(value, key) : undefined;
    if (next === undefined || typeof next === 'function') break;
    [name, value] = [`${name}.${key}`, next];
  }
  return value === undefined || typeof value === 'function' ? [] : [[name, valueText(value, MAX_VALUE_LENGTH)]];
}

/** `scopes` are the paused frame's, innermost first, and the first `localCount` are its own. */
export function readStep(chains: string[], localCount: number, returned: unknown, ...scopes: object[]): StepValues {
  const locals = scopes
    .slice(0, localCount)
    .flatMap(entriesOf)
    .filter(([, value]) => value !== undefined);
  const operands = chains.flatMap((chain) => {
    try {
      return readChain(chain, scopes);
    } catch {
      return []; // It is not initialised yet.
    }
  });
  return {
    requestKey: currentRequest()?.key,
    locals: locals.map(([name, value]) => [name, valueText(value, MAX_VALUE_LENGTH)]),
    operands: [...new Map(operands)],
    holders: findHolders(returned === undefined ? locals : [...locals, [RETURNED, returned]], trace?.wanted ?? {}),
  };
}
