import type { ErrorDetails, FailedCall } from '../protocol/monitor';
import { partsOf } from './preview.entry';

const MAX_CAUSES = 10;
const MAX_TEXT_LENGTH = 8000;

type Fields = Record<string, unknown>;

/** An own data property, so that no getter of the page's is called. */
const own = (value: unknown, name: string): unknown =>
  typeof value === 'object' && value !== null ? Object.getOwnPropertyDescriptor(value, name)?.value : undefined;
const string = (value: unknown) => (typeof value === 'string' && value ? value : undefined);
const isError = (value: unknown): value is Error =>
  /^\[object (Error|DOMException)\]$/.test(Object.prototype.toString.call(value));

function textOf(value: unknown): string {
  return isError(value) ? `${value.name}: ${value.message}` : (partsOf([value]).parts[0]?.[1] ?? '');
}

/** The request behind an error of Axios, Angular's HttpClient, or a client that keeps the `Response` (ky, ofetch). */
function callOf(error: unknown): FailedCall | undefined {
  const response = own(error, 'response');
  const name = string(own(error, 'name')) ?? 'Error';
  if (name === 'HttpErrorResponse') {
    const { status, url } = error as Fields;
    return { name, status: Number(status), url: string(url) ?? '' };
  }
  if (own(error, 'isAxiosError') === true) {
    const [config, request] = [own(error, 'config'), own(error, 'request')];
    const [base, path = ''] = [string(own(config, 'baseURL')), string(own(config, 'url'))];
    const joined = base && !path.includes('//') ? `${base.replace(/\/$/, '')}/${path.replace(/^\//, '')}` : path;
    const answered =
      typeof XMLHttpRequest === 'function' && request instanceof XMLHttpRequest ? request.responseURL : '';
    const status = Number(own(response, 'status') ?? 0);
    return { name, status, url: answered || joined, reason: status ? undefined : string(own(error, 'message')) };
  }
  return response instanceof Response ? { name, status: response.status, url: response.url } : undefined;
}

/** What is inside an error: its `cause` and an AggregateError's `errors`, each followed by its own. */
export function detailsOf(root: object): ErrorDetails {
  const seen = new Set<unknown>([root]);
  const details: ErrorDetails = { call: callOf(root), causes: [], omitted: 0 };

  function add(value: unknown, label: string, depth: number): void {
    if (seen.has(value)) return;
    if (typeof value === 'object') seen.add(value);
    if (details.causes.length >= MAX_CAUSES) return void details.omitted++;
    const text = textOf(value);
    const stack = isError(value) ? string(value.stack)?.slice(-MAX_TEXT_LENGTH) : undefined;
    details.causes.push({ label, depth, text: text.slice(0, MAX_TEXT_LENGTH), stack, call: callOf(value) });
    if (isError(value) && !callOf(value)) addInner(value, depth);
  }

  function addInner(error: object, depth: number): void {
    const [cause, errors] = [own(error, 'cause'), own(error, 'errors')];
    // An enumerable `errors` is data, such as a list of validation messages.
    if (Array.isArray(errors) && !Object.keys(error).includes('errors'))
      errors.forEach((inner, index) => add(inner, `Error ${index + 1} of ${errors.length}`, depth + 1));
    if (isError(cause) || callOf(cause)) add(cause, 'Caused by', depth);
  }

  if (!details.call) addInner(root, 0);
  return details;
}
