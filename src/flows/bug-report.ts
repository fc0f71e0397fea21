import { ToolError, toToolError } from '../base/errors';
import { writeFileAtomic } from '../base/files';
import { lines } from '../base/text';
import { STYLE, escape } from '../monitors/export/html';
import type { Capture } from '../protocol/capture';
import type { ToolContext } from '../tools/definition';
import { tabOrNew } from '../tools/devtools/operation';
import { replayRecorded, type RecordedReplay } from './recorded-replay';
import { detailText, headline } from './result';
import { shownPath } from './store';

export const REPORT_MARK = 'Web Debug bug report';
const MAX_DETAILED = 10;
/** In Base64. A longer video is left out, so that the file can still be mailed. */
const MAX_VIDEO_LENGTH = 8_000_000;
const POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src data:";

interface Contents {
  result: RecordedReplay;
  capture: Capture | undefined;
  sections: [title: string, texts: string[]][];
}

function page({ result, capture, sections }: Contents): string {
  const blocks = (texts: string[]) => texts.map((text) => `<pre>${escape(text)}</pre>`).join('<hr>');
  const steps = result.steps.map(
    ({ text, outcome }) =>
      `<li class="${outcome === 'passed' ? '' : 'error'}">${escape(text)}${outcome === 'passed' ? '' : ` (${outcome})`}</li>`,
  );
  const video = capture?.video && capture.video.data.length <= MAX_VIDEO_LENGTH ? capture.video.data : undefined;
  return lines(
    `<!doctype html><!-- ${REPORT_MARK}, version 1 --><html lang="en"><meta charset="utf-8">`,
    `<meta http-equiv="Content-Security-Policy" content="${POLICY}"><meta name="viewport" content="width=device-width">`,
    `<title>${escape(result.name)}</title><style>${STYLE}img,video{max-width:100%}hr{border:0;border-top:1px solid #8884}</style>`,
    `<h1>${escape(result.name)}</h1><p class="note">${escape(result.url)}, ${new Date().toISOString()}</p>`,
    `<h2 class="${result.verdict === 'passed' ? '' : 'error'}">${escape(headline(result))}</h2>${blocks([detailText(result)])}`,
    `<h2>Steps</h2><ol>${steps.join('')}</ol>`,
    capture &&
      `<h2>Filmstrip</h2><img alt="The frames that changed" src="data:${capture.mimeType};base64,${capture.data}">`,
    video &&
      `<details><summary>Video</summary><video controls src="data:video/webm;base64,${video}"></video></details>`,
    ...sections.map(
      ([title, texts]) => `<h2>${title}</h2>${texts.length ? blocks(texts) : '<p class="note">None.</p>'}`,
    ),
  );
}

/** Replays a flow, and writes what happened as one page that needs nothing else. */
export async function writeBugReport(flowFile: string, file: string, args: { tab_id?: number }, context: ToolContext) {
  const { services, paths } = context;
  const tab = await tabOrNew(context, args.tab_id);
  const since = services.monitors.history(tab.id)?.mark() ?? 0;
  const result = await replayRecorded(flowFile, args, undefined, context).catch((error: unknown) => {
    // A replay that stopped half way is worth reporting too.
    if (error instanceof ToolError && error.code !== 'E_DENIED' && 'verdict' in error.details)
      return error.details as unknown as RecordedReplay;
    throw error;
  });
  // The tools' own texts are masked, and have each position in the user's source.
  const read = (tool: string, given: object) =>
    context.callTool(tool, given).then(
      ({ text }) => text,
      (error: unknown) => `It could not be read: ${toToolError(error).problem}.`,
    );
  const details = async (tool: string, records: { id: number }[], tab_id: number) => [
    ...(await Promise.all(records.slice(0, MAX_DETAILED).map(({ id }) => read(tool, { id, tab_id })))),
    ...(records.length > MAX_DETAILED ? [`${records.length - MAX_DETAILED} more are left out.`] : []),
  ];
  const histories = [...new Set([tab.id, result.tab_id])].flatMap((id) => services.monitors.history(id) ?? []);
  const inTabs = async (tool: string, select: (history: (typeof histories)[number]) => { id: number }[]) =>
    (await Promise.all(histories.map((history) => details(tool, select(history), history.tabId)))).flat();
  const sections: Contents['sections'] = [
    ['Errors', await inTabs('page_errors', (history) => history.errors(since).filter(({ requestId }) => !requestId))],
    [
      'Failed requests',
      await inTabs('page_network', (history) => history.requests(since).filter(({ failed }) => failed)),
    ],
    [
      'Server',
      services.servers.current().length
        ? [await read('server', { action: 'log', since })]
        : ['No server was attached.'],
    ],
  ];
  const capture = result.video && services.gallery.captures.get(result.video.id);
  await writeFileAtomic(file, page({ result: services.secrets.mask(result), capture, sections }));
  const summary = lines(
    headline(result),
    `Wrote ${shownPath(file, paths)}. Secrets are masked in its text, and not in its pictures.`,
  );
  return { summary, path: file, verdict: result.verdict };
}
