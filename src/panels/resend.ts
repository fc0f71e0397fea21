import type { Tab } from '../browser/tab';
import type { Bodies } from '../monitors/bodies';
import type { RequestRecord } from '../protocol/monitor';
import type { RequestDraft } from '../protocol/network-panel';
import { COMPUTED, FORBIDDEN, headerLines } from './copy-request';
import { editableText, parseHeaderLines, refuseMasks } from './drafts';
import { t } from './text';

// Runs in the page, so that the request has its cookies and passes its mocks. It is not awaited: the list shows how it ends.
const SEND = `function (url, options, body) {
  if (body !== null) options.body = Uint8Array.from(atob(body), (character) => character.charCodeAt(0));
  fetch(new Request(url, options)).then((response) => response.arrayBuffer()).catch(() => {});
}`;
/** The browser adds these itself. Set by a script, they would trigger a CORS preflight. */
const BROWSER_HEADERS = /^(cache-control|pragma|priority|if-none-match|if-modified-since|upgrade-insecure-requests)$/;

/** `fetch` would drop it without a word. */
const isForbidden = (name: string) => FORBIDDEN.test(name) || COMPUTED.test(name);

const ownHeaders = ({ requestHeaders }: RequestRecord) =>
  Object.entries(requestHeaders).filter(([name]) => !BROWSER_HEADERS.test(name) && !isForbidden(name));

export function resendDraft(request: RequestRecord, bodies: Bodies): RequestDraft {
  const { method, url } = request;
  return {
    method: method || 'GET',
    url,
    headers: headerLines(ownHeaders(request)),
    body: editableText(bodies.request(request)),
  };
}

function bodyToSend(request: RequestRecord, bodies: Bodies, edited: RequestDraft | undefined): Buffer | undefined {
  const { text: original, omitted } = bodies.request(request) ?? {};
  if (omitted)
    throw new Error(t('The browser does not report the contents of uploaded files. Upload them again in the page.'));
  // A text area turns CRLF into LF, which would break the parts of a form.
  const text = original?.includes('\r\n') ? edited?.body?.replace(/\r?\n/g, '\r\n') : edited?.body;
  if (text !== undefined && edited?.body !== original && text !== original) return text ? Buffer.from(text) : undefined;
  const bytes = bodies.requestBytes(request);
  if (request.requestBytes && !bytes) throw new Error(t("This request's body was not kept."));
  return bytes;
}

export async function resend(tab: Tab, request: RequestRecord, bodies: Bodies, edited?: RequestDraft): Promise<void> {
  if (edited) refuseMasks(edited);
  if (tab.dialog) throw new Error(t('A dialog blocks the page. Answer it in Live View.'));
  const headers = edited ? parseHeaderLines(edited.headers) : ownHeaders(request);
  const forbidden = headers.find(([name]) => isForbidden(name));
  if (forbidden)
    throw new Error(t('A page cannot set the {0} header. Remove it, or copy the request as cURL.', forbidden[0]));
  const { url } = edited ?? request;
  const credentials = 'cookie' in request.requestHeaders ? 'include' : 'same-origin';
  const options = {
    method: edited?.method.toUpperCase() ?? (request.method || 'GET'),
    headers,
    credentials,
    cache: 'no-store',
  };
  const body = bodyToSend(request, bodies, edited);
  const { exceptionDetails } = await tab.session.send('Runtime.callFunctionOn', {
    uniqueContextId: tab.frames.main.context?.uniqueId,
    functionDeclaration: SEND,
    arguments: [url.trim(), options, body?.toString('base64') ?? null].map((value) => ({ value })),
  });
  if (exceptionDetails)
    throw new Error(exceptionDetails.exception?.description?.split('\n')[0] ?? exceptionDetails.text);
}
