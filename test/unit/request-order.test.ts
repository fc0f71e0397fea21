import { expect, test } from 'vitest';
import { Emitter } from '../../src/base/events';
import { Secrets } from '../../src/base/secrets';
import { CdpSession } from '../../src/cdp/session';
import { Bodies } from '../../src/monitors/bodies';
import { Counters, TabHistory } from '../../src/monitors/history';
import { NetworkCapture } from '../../src/monitors/network-capture';
import { RequestLog } from '../../src/monitors/request-log';
import { RequestTracker } from '../../src/network/request-tracker';
import { Traffic } from '../../src/network/traffic';

const event = (name, params) => ({ method: `Network.${name}`, params: { requestId: '1', timestamp: 1, ...params } });
const response = (path, status) => ({ url: `http://app${path}`, status, headers: { 'X-Visible': path } });
const request = (path, more = {}) =>
  event('requestWillBeSent', {
    request: { method: 'GET', url: `http://app${path}`, headers: { Accept: path } },
    initiator: { type: 'script' },
    type: 'Fetch',
    wallTime: 1,
    ...more,
  });
const redirect = (from, to, redirectHasExtraInfo) =>
  request(to, { redirectResponse: response(from, 302), redirectHasExtraInfo });
const responded = (path, status) =>
  event('responseReceived', { type: 'Fetch', response: response(path, status), hasExtraInfo: true });
const finished = event('loadingFinished', { encodedDataLength: 1 });
const corsFailure = event('loadingFailed', {
  errorText: 'net::ERR_FAILED',
  corsErrorStatus: { corsError: 'MissingAllowOriginHeader' },
});
const requestExtra = (path) => event('requestWillBeSentExtraInfo', { headers: { Cookie: path } });
const responseExtra = (path, statusCode) =>
  event('responseReceivedExtraInfo', { statusCode, headers: { 'Set-Cookie': path } });

/** Every merge of the sequences that keeps each one's own order. */
function interleavings(...sequences) {
  if (sequences.every((sequence) => !sequence.length)) return [[]];
  return sequences.flatMap(([first, ...rest], index) =>
    first ? interleavings(...sequences.with(index, rest)).map((order) => [first, ...order]) : [],
  );
}

function trackedTab() {
  const session = new CdpSession('page', () => () => {});
  const tracker = new RequestTracker({ eachTarget: (listener) => listener({ session, type: 'page' }) });
  const traffic = new Traffic({ frames: { navigated: new Emitter() } }, tracker);
  const history = new TabHistory(1, new Counters(), () => {});
  new NetworkCapture(tracker, new RequestLog(history), new Bodies(), new Secrets(() => false), () => false);
  return { traffic, history, deliver: (...events) => events.forEach((message) => session.deliver(message)) };
}

const summary = ({ url, status, state, requestHeaders, responseHeaders }) => ({
  path: new URL(url).pathname,
  status,
  state,
  requestHeaders,
  responseHeaders,
});
const overTheWire = (path, status) => ({
  path,
  status,
  state: 'done',
  requestHeaders: { cookie: path },
  responseHeaders: { 'x-visible': path, 'set-cookie': path },
});
const hiddenByCors = (path) => ({ ...overTheWire(path, 500), responseHeaders: { 'set-cookie': path } });
const corsError = (path) => `GET http://app${path} 500, CORS: the response has no Access-Control-Allow-Origin header`;

test.each([
  {
    name: 'a plain request',
    sequences: [[request('/a'), responded('/a', 200), finished], [requestExtra('/a')], [responseExtra('/a', 200)]],
    orders: 20,
    records: [overTheWire('/a', 200)],
  },
  {
    name: 'a 500 that CORS hides',
    sequences: [[request('/a'), corsFailure], [requestExtra('/a')], [responseExtra('/a', 500)]],
    orders: 12,
    records: [hiddenByCors('/a')],
    errors: [corsError('/a')],
  },
  {
    name: 'a redirect',
    sequences: [
      [request('/a'), redirect('/a', '/b', true), responded('/b', 200), finished],
      [requestExtra('/a'), requestExtra('/b')],
      [responseExtra('/a', 302), responseExtra('/b', 200)],
    ],
    orders: 420,
    records: [overTheWire('/a', 302), overTheWire('/b', 200)],
  },
  {
    name: 'a redirect to a 500 that CORS hides',
    sequences: [
      [request('/a'), redirect('/a', '/b', true), corsFailure],
      [requestExtra('/a'), requestExtra('/b')],
      [responseExtra('/a', 302), responseExtra('/b', 500)],
    ],
    orders: 210,
    records: [overTheWire('/a', 302), hiddenByCors('/b')],
    errors: [corsError('/b')],
  },
  {
    name: 'a redirect that never reached the network',
    sequences: [
      [request('/a'), redirect('/a', '/b', false), responded('/b', 200), finished],
      [requestExtra('/b')],
      [responseExtra('/b', 200)],
    ],
    orders: 30,
    records: [
      { ...overTheWire('/a', 302), requestHeaders: { accept: '/a' }, responseHeaders: { 'x-visible': '/a' } },
      overTheWire('/b', 200),
    ],
  },
  {
    name: 'a request that is announced twice',
    sequences: [
      [request('/a'), request('/a'), responded('/a', 200), finished],
      [requestExtra('/a')],
      [responseExtra('/a', 200)],
    ],
    orders: 30,
    records: [overTheWire('/a', 200)],
  },
])('$name is recorded the same in all $orders orders of its events', ({ sequences, orders, records, errors = [] }) => {
  const all = interleavings(...sequences);
  expect(all).toHaveLength(orders);
  for (const order of all) {
    const { traffic, history, deliver } = trackedTab();
    deliver(...order);
    const label = order.map(({ method }) => method).join(', ');
    expect(history.requests().map(summary), label).toEqual(records);
    expect(
      history.messages().map(({ text }) => text),
      label,
    ).toEqual(errors);
    expect(traffic.awaited(0), label).toEqual([]);
  }
});

test('waiting follows requests while the monitors are stopped', () => {
  const { traffic, history, deliver } = trackedTab();
  Object.assign(history.settings.states, { network: 'stopped', console: 'stopped', errors: 'stopped' });
  deliver(request('/a'));
  expect(traffic.awaited(0)).toMatchObject([{ url: 'http://app/a' }]);
  deliver(responded('/a', 200), finished);
  expect(traffic.awaited(0)).toEqual([]);
  expect(traffic.answered).toMatchObject([{ url: 'http://app/a', status: 200 }]);
  expect(history.requests()).toEqual([]);
});
