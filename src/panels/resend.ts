import type { Tab } from '../browser/tab';
import type { RequestRecord } from '../protocol/monitor';
import { t } from './text';

// Runs in the page, so that the request has its cookies and passes its mocks. It is not awaited: the list shows how it ends.
const SEND = `function (url, options, body) {
  if (body !== null) options.body = Uint8Array.from(atob(body), (character) => character.charCodeAt(0));
  fetch(new Request(url, options)).then((response) => response.arrayBuffer()).catch(() => {});
}`;
/** The browser adds these itself. Set by a script, they would trigger a CORS preflight. */
const BROWSER_HEADERS =
  /^(user-agent|cache-control|pragma|priority|if-none-match|if-modified-since|upgrade-insecure-requests)$/;

export async function resend(tab: Tab, request: RequestRecord, body: Buffer | undefined): Promise<void> {
  if (request.requestBytes && !body) throw new Error(t("This request's body was not kept."));
  const headers = Object.entries(request.requestHeaders).filter(([name]) => !BROWSER_HEADERS.test(name));
  const credentials = 'cookie' in request.requestHeaders ? 'include' : 'same-origin';
  const options = { method: request.method || 'GET', headers, credentials, cache: 'no-store' };
  const { exceptionDetails } = await tab.session.send('Runtime.callFunctionOn', {
    uniqueContextId: tab.frames.main.context?.uniqueId,
    functionDeclaration: SEND,
    arguments: [request.url, options, body?.toString('base64') ?? null].map((value) => ({ value })),
  });
  if (exceptionDetails)
    throw new Error(exceptionDetails.exception?.description?.split('\n')[0] ?? exceptionDetails.text);
}
