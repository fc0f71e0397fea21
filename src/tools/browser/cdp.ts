import path from 'node:path';
import type { Protocol } from 'devtools-protocol';
import * as z from 'zod';
import { ToolError } from '../../base/errors';
import { writeFileAtomic } from '../../base/files';
import { clip } from '../../base/text';
import { checkNotHeld, checkSiteNotHeld } from '../../browser/takeover';
import { CdpError, type Command } from '../../cdp/session';
import { definePageTool, type PageContext } from '../definition';
import { abridged } from '../schema';

type Params = Record<string, unknown>;

/** An allowlist of methods that only read, navigate or affect our own session, since Chrome keeps adding methods. */
const READING = [
  'Runtime.getProperties',
  'DOM.getDocument',
  'DOM.querySelector',
  'Page.captureScreenshot',
  'Accessibility.getFullAXTree',
  'Network.enable',
  'Network.getResponseBody',
  'Log.enable',
];
const ACTING = ['Runtime.evaluate', 'Page.navigate', 'Page.reload'];
/** With any of these, a command may reach another frame than the main one. */
const FRAME_PARAMS = ['contextId', 'uniqueContextId', 'frameId', 'scriptToEvaluateOnLoad'];
const OPAQUE_BY_VALUE = ['node', 'error', 'map', 'set', 'date', 'regexp', 'promise', 'weakmap', 'weakset'];

function checkAllowed(method: string, extra: string[]): void {
  const domain = `${method.split('.')[0]}.*`;
  if ([...READING, ...ACTING, ...extra].some((allowed) => allowed === method || allowed === domain)) return;
  throw new ToolError(
    'E_DENIED',
    `${clip(method, 80)} is not an allowed method`,
    `Only the user can add it, with --allow-cdp or the webDebug.allowCdp setting. Allowed: ${[...ACTING, ...READING, ...extra].join(', ')}.`,
  );
}

function checkTakeOver(method: string, params: Params, context: PageContext): void {
  const { op, caller, services } = context;
  if (params.captureBeyondViewport) checkNotHeld(op.tab, caller);
  if (ACTING.includes(method)) checkSiteNotHeld(context, op.tab);
  // A method that the user has added may reach any tab, as Target.closeTarget does.
  else if (!READING.includes(method))
    for (const tab of services.browsers.browser?.tabs() ?? []) checkNotHeld(tab, caller);
}

/** Holds a raw command to the rules of the other tools, and returns the parameters to send. */
function applyPolicy(method: string, params: Params, { op, sites, paths }: PageContext): Params {
  const { main } = op.tab.frames;
  const staysInMain = ACTING.includes(method) && !FRAME_PARAMS.some((name) => name in params);
  for (const { siteUrl } of staysInMain ? [main] : main.subtree()) {
    if (READING.includes(method)) sites.checkRead(siteUrl);
    else sites.checkAct(siteUrl);
  }
  const checked = { ...params };
  if (typeof params.url === 'string' && /navigate|createTarget|loadNetworkResource/.test(method))
    checked.url = sites.resolveUrl(params.url);
  if (Array.isArray(params.files)) checked.files = params.files.map((file) => paths.existingFile(String(file)));
  if (typeof params.downloadPath === 'string') checked.downloadPath = paths.readable(params.downloadPath);
  return checked;
}

/** By value unless asked otherwise. Chrome would turn a node, a Map or an Error into `{}`, so those keep their description. */
async function evaluate({ op }: PageContext, params: Params): Promise<Protocol.Runtime.EvaluateResponse> {
  const reply = await op.send('Runtime.evaluate', { ...(params as { expression: string }), returnByValue: false });
  const { objectId, type, subtype = '' } = reply.result;
  const asHandle = params.returnByValue === false || type !== 'object' || OPAQUE_BY_VALUE.includes(subtype);
  if (!objectId || asHandle || reply.exceptionDetails) return reply;
  const functionDeclaration = 'function () { return this }';
  return op
    .send('Runtime.callFunctionOn', { objectId, functionDeclaration, returnByValue: true })
    .finally(() => op.tab.session.post('Runtime.releaseObject', { objectId }));
}

async function send(method: string, params: Params, context: PageContext): Promise<object> {
  if (method === 'Runtime.evaluate') return evaluate(context, params);
  const reply = (await context.op.send(method as Command, params as never)) as { data?: string };
  if (method !== 'Page.captureScreenshot') return reply;
  // As base64 text an image would be truncated.
  const name = `cdp-${Date.now()}.${(params.format as string | undefined) ?? 'png'}`;
  const file = path.join(context.services.outputFolder, 'screenshots', name);
  await writeFileAtomic(file, Buffer.from(reply.data ?? '', 'base64'));
  return { path: file };
}

export const cdp = definePageTool({
  name: 'cdp',
  title: 'Send a Protocol Command',
  toolset: 'devtools',
  description: 'Send an allow-listed Chrome DevTools Protocol command to the tab. A last resort.',
  schema: z.object({
    method: z.string().regex(/^\w+\.\w+$/, 'expected Domain.method'),
    params: abridged(z.record(z.string(), z.unknown()).optional(), "Any of the method's", 'objectId'),
  }),
  paged: true,
  tab: ({ method }) => (READING.includes(method) ? 'read' : 'act'),
  needs: ({ method }) => ({ actsInTab: !READING.includes(method) }),
  announce: ({ method }) => `Sending ${method}`,
  async run({ method, params = {} }, context) {
    checkAllowed(method, context.services.browsers.options.allowCdp);
    checkTakeOver(method, params, context);
    const checked = applyPolicy(method, params, context);
    if (typeof checked.url === 'string') await context.op.tab.state.navigationGuard.expect(checked.url);
    const result = await send(method, checked, context).catch((error: unknown) => {
      if (!(error instanceof CdpError)) throw error;
      throw new ToolError('E_CDP_RAW_FAILED', `${method} failed: ${error.reason}`, 'Check the method and its params.');
    });
    const { exceptionDetails: thrown, errorText } = result as Partial<
      Protocol.Runtime.EvaluateResponse & { errorText: string }
    >;
    const failure = errorText ?? (thrown && clip(thrown.exception?.description ?? thrown.text, 1000));
    if (failure) throw new ToolError('E_CDP_RAW_FAILED', `${method} failed: ${failure}`, 'Check its params.');
    return { method, result };
  },
  render: ({ result }) => JSON.stringify(result),
});
