import path from 'node:path';
import { head } from '../base/text';
import type { Monitors } from '../monitors/monitors';
import { indentJson, isJson } from '../protocol/json';
import type { Body, RequestRecord } from '../protocol/monitor';
import type { BodySide } from '../protocol/network-panel';
import type { PanelContext } from './context';
import type { Handlers } from './requests';
import { t } from './text';

const BODY_TIMEOUT_MS = 3000;
// In characters. A binary body is Base64, so the limits are multiples of four.
const MAX_LENGTH = { text: 200_000, binary: 4096, whole: 8_000_000 };
const LANGUAGES: [mimeType: RegExp, language: string, extension: string][] = [
  [/json/, 'json', '.json'],
  [/html/, 'html', '.html'],
  [/svg/, 'xml', '.svg'],
  [/xml/, 'xml', '.xml'],
  [/script/, 'javascript', '.js'],
  [/css/, 'css', '.css'],
];

export const readBody = async ({ bodies }: Monitors, record: RequestRecord, side: BodySide, ms = BODY_TIMEOUT_MS) =>
  side === 'request' ? bodies.request(record) : bodies.response(record, ms);

const typeOf = (record: RequestRecord, side: BodySide) =>
  (side === 'request' ? record.requestHeaders['content-type'] : record.mimeType) ?? '';

function bounded(body: Body | undefined, mimeType: string, whole: boolean): Body | undefined {
  if (body?.text === undefined) return body;
  // The start of an image or of an upload's parts is of no use.
  const needsAll = whole || (/^(image|multipart)\//.test(mimeType) && body.text.length <= MAX_LENGTH.whole);
  const limit = needsAll ? MAX_LENGTH.whole : body.base64 ? MAX_LENGTH.binary : MAX_LENGTH.text;
  return body.text.length > limit ? { ...body, text: head(body.text, limit), cut: true } : body;
}

/** The page chooses the address, so only plain characters of it reach the name. */
function fileName(url: string, fallbackExtension: string): string {
  const last = URL.canParse(url) ? path.posix.basename(new URL(url).pathname) : '';
  const name =
    last
      .replace(/[^\w.-]+/g, '-')
      .replace(/^[.-]+/, '')
      .slice(-80) || 'body';
  return path.extname(name) ? name : name + fallbackExtension;
}

/** Shows a request's bodies and stream messages, and hands a whole body to the clipboard, an editor or a file. */
export function bodyHandlers({ runtime, host }: PanelContext, recordOf: (id: number) => RequestRecord): Handlers {
  const { monitors, secrets } = runtime;
  return {
    async requestBody({ id, side, whole, reveal }) {
      const record = recordOf(id);
      return secrets.unless(reveal).mask(bounded(await readBody(monitors, record, side), typeOf(record, side), whole));
    },
    async exportBody({ id, side, action, reveal }) {
      const record = recordOf(id);
      const original = await readBody(monitors, record, side);
      const body = secrets.unless(reveal).mask(original);
      if (body?.absent) throw new Error(t('The body is not available: {0}.', body.absent));
      if (!body?.text) throw new Error(t('There is no body.'));
      const { text, base64, cut } = body;
      const isJsonText = !base64 && isJson(text, cut);
      const [, language, extension = base64 ? '.bin' : '.txt'] =
        LANGUAGES.find(([pattern]) => pattern.test(isJsonText ? 'json' : typeOf(record, side))) ?? [];
      const name = fileName(secrets.maskText(record.url), extension);
      if (action === 'copy') await host.copy(text);
      else if (action === 'open')
        await host.openText({
          name: name.endsWith(extension) ? name : name + extension,
          language,
          text: isJsonText ? indentJson(text) : text,
        });
      else if (!(await host.saveFile(name, base64 ? Buffer.from(text, 'base64') : text))) return { masked: false };
      if (cut) host.notify(t('This is only the part of the body that has arrived.'));
      return { masked: text !== original?.text };
    },
    streamMessages({ id, after, reveal }) {
      const record = recordOf(id);
      const held = monitors.bodies.messages(record);
      const dropped = (record.messageCount ?? 0) - held.length;
      const rows = held.map((message, index) => ({ ...message, id: dropped + index + 1 }));
      return rows.filter((row) => row.id > after).map((row) => (row.binary ? row : secrets.unless(reveal).mask(row)));
    },
  };
}
