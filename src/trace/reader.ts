import { MASK, type Secrets } from '../base/secrets';
import { clip } from '../base/text';
import type { Monitors } from '../monitors/monitors';
import type { PageDocument } from '../page/document';
import type { Operation } from '../page/operation';
import { callInDocument } from '../page/scripts';
import type { RequestRecord } from '../protocol/monitor';
import { CHANGED_SINCE, type Operand, type ParsedJson, type Pass, type SitePosition } from '../protocol/trace';
import type { Rewrites } from '../sources/rewrites';
import { SourceText } from '../sources/source-text';
import type { Workspace } from '../sources/workspace';
import { jsonLines, type JsonLines } from './json-files';
import { correctedLine, operandLabel } from './labels';

export const MAIN_WORLD = { world: 'main' } as const;

const MAX_LENGTH = { code: 110, value: 70, operand: 48, object: 36 };
const MAX_OPERANDS = 4;
const MAX_SEARCHED_BODIES = 40;
const BODY_TIMEOUT_MS = 500;

/** The parts of the engine that reading a recording needs. */
export interface TraceServices {
  monitors: Monitors;
  secrets: Secrets;
  /** For a recording that was made in a copy of the user's tab: finds a request among those of the user's. */
  request?(json: ParsedJson): Promise<RequestRecord | undefined>;
  /** For such a recording: the bodies of those requests. */
  bodies?: Monitors['bodies'];
}

/** A line of the user's source. */
export interface SourceLine {
  /** Relative to the workspace. */
  path: string;
  /** Absolute. */
  file?: string;
  line: number;
  column: number;
  code?: string;
}

/** A line, with its value and those of its operands at one pass. Values are written as JavaScript. */
export interface LineValues extends SourceLine {
  value: string;
  values: { name: string; value: string }[];
}

export const lineOf = ({ path, line }: SourceLine) => `${path}:${line}`;

/** The rewritten scripts that a document has run. Undefined if it is not being recorded. */
export function recordedScripts(op: Operation, doc: PageDocument): Promise<number[] | undefined> {
  return op.tab.state.tracer.isOn
    ? callInDocument(op, doc, 'trace-query.scripts', [], MAIN_WORLD)
    : Promise.resolve(undefined);
}

/** Turns what a document's recording says into the user's files and names, the tab's requests, and masked values. */
export class RecordingReader {
  private readonly rewrites: Rewrites;
  private readonly files = new Map<string, Promise<SourceText>>();
  private readonly jsonFiles = new Map<RequestRecord, Promise<JsonLines | undefined>>();
  /** Previews of values that are secret, however short they are. */
  private readonly hidden = new Set<string>();

  static async open(op: Operation, doc: PageDocument, services: TraceServices): Promise<RecordingReader> {
    const reader = new RecordingReader(op, services);
    const passwords = await callInDocument(op, doc, 'trace-query.passwords', [], MAIN_WORLD);
    for (const password of passwords) reader.hidden.add(JSON.stringify(password));
    const isPrefix = (password: string) => passwords.some((other) => other !== password && other.startsWith(password));
    for (const password of passwords) if (!isPrefix(password)) services.secrets.remember(password);
    return reader;
  }

  private constructor(
    private readonly op: Operation,
    private readonly services: TraceServices,
  ) {
    this.rewrites = services.monitors.sources.rewrites;
  }

  async line(mapped: SitePosition | undefined): Promise<SourceLine | undefined> {
    const at = mapped && (await this.corrected(mapped));
    const frame = at && (await this.rewrites.served(at.script)?.frameAt(at));
    if (!at || !frame) return undefined;
    const { path, file, line, column, code } = frame.file
      ? { ...frame, line: (await this.lineNow(at, frame.file)) ?? frame.line }
      : ((await this.byItsText(at, frame.code)) ?? frame);
    return this.masked({ path, file, line, column, code });
  }

  masked({ code, ...place }: SourceLine): SourceLine {
    return { ...place, code: code && clip(this.services.secrets.maskText(code, true), MAX_LENGTH.code) };
  }

  get workspace(): Workspace {
    return this.services.monitors.sources.workspace;
  }

  private async corrected(at: SitePosition): Promise<SitePosition> {
    const source = await this.rewrites.served(at.script)?.source(at.source);
    const line = source?.text ? correctedLine(source.workspace?.path ?? '', source.text.lines, at) : at.line;
    return line === at.line ? at : { ...at, line, column: (source?.text?.indent(line) ?? 0) + 1 };
  }

  /** After a hot update the recording still holds values from the file's earlier versions. */
  private async lineNow(at: SitePosition, file: string): Promise<number | undefined> {
    const reading = this.files.get(file) ?? this.workspace.read(file).then((text) => new SourceText(text ?? ''));
    this.files.set(file, reading);
    const [current, { text } = {}] = await Promise.all([reading, this.rewrites.served(at.script)?.source(at.source)]);
    return text && current.find(text, at.line);
  }

  /** A dev server turns a JSON file into a module with no source map, so a line is found by the text in it. */
  private async byItsText(at: SitePosition, code = ''): Promise<SourceLine | undefined> {
    const { workspace } = (await this.rewrites.served(at.script)?.source(at.source)) ?? {};
    const quoted = code.match(/"(?:[^"\\]|\\.)*"/g)?.at(-1);
    const line = workspace && quoted ? workspace.text.lines.findIndex((text) => text.includes(quoted)) + 1 : 0;
    return workspace && line
      ? { path: workspace.path, file: workspace.file, line, column: 1, code: workspace.text.code(line, 1) }
      : undefined;
  }

  /** The line as it was compiled, which is what positions refer to. */
  async sourceText(mapped: SitePosition): Promise<string> {
    const at = await this.corrected(mapped);
    return (await this.rewrites.served(at.script)?.source(at.source))?.text?.lines[at.line - 1] ?? '';
  }

  /** Values keep their full length here. `shorten` masks and cuts them, once every secret among them is known. */
  async operands(operands: Operand[]): Promise<LineValues['values']> {
    const named = new Map<string, string>();
    for (const operand of operands) {
      const name = operandLabel(await this.sourceText(operand), operand);
      if (name && !named.has(name)) named.set(name, operand.value);
      if (name) this.noteNamed(name, operand.value);
    }
    return [...named].map(([name, value]) => ({ name, value }));
  }

  async pass({ at, value, operands }: Pass): Promise<LineValues | undefined> {
    const line = await this.line(at);
    const assigned = /([\w$]+)\s*(?:=(?![=>])|:)[^=:]*$/.exec((await this.sourceText(at)).slice(0, at.column))?.[1];
    if (assigned) this.noteNamed(assigned, value);
    const values = await this.operands(operands);
    // Plain values say more than objects, which are shown only in part.
    const plainFirst = values
      .toSorted((a, b) => Number(/^[[{(]|\{/.test(a.value)) - Number(/^[[{(]|\{/.test(b.value)))
      .slice(0, MAX_OPERANDS);
    return line && { ...line, value, values: values.filter((one) => plainFirst.includes(one)) };
  }

  /** A text under a name such as `token` is masked wherever else it appears in the answer. */
  noteNamed(name: string, value: string): void {
    const last = name.split(/\W+/).findLast(Boolean) ?? '';
    const text = /^"(.+)"…?$/.exec(value)?.[1];
    if (!text || this.services.secrets.mask({ [last]: text })[last] === text) return;
    this.hidden.add(value);
    this.services.secrets.notice(text);
  }

  value(value: string, maxLength?: number): string {
    const { secrets } = this.services;
    const hidden = secrets.shown ? [] : [...this.hidden];
    const note = value.endsWith(CHANGED_SINCE) ? CHANGED_SINCE : '';
    const masked = secrets.maskText(
      hidden.reduce((text, secret) => text.replaceAll(secret, `"${MASK}"`), value.slice(0, value.length - note.length)),
    );
    return clip(masked, maxLength ?? (value.startsWith('"') ? MAX_LENGTH.value : MAX_LENGTH.object)) + note;
  }

  shorten<T extends Pick<LineValues, 'value' | 'values'>>(line: T): T {
    const values = line.values.map(({ name, value }) => ({
      name,
      value: this.value(value, value.startsWith('"') ? MAX_LENGTH.operand : undefined),
    }));
    return { ...line, value: this.value(line.value), values };
  }

  /** The line of a value, if its response is a JSON file of the workspace. */
  async lineInResponse(record: RequestRecord, path: string): Promise<SourceLine | undefined> {
    if (!/\.json(\?|$)/i.test(record.url)) return undefined;
    const read = async () => {
      const body = await (this.services.bodies ?? this.services.monitors.bodies).response(record, BODY_TIMEOUT_MS);
      return body?.text ? jsonLines(this.workspace, record.url, body.text) : undefined;
    };
    const lines = this.jsonFiles.get(record) ?? read();
    this.jsonFiles.set(record, lines);
    return (await lines)?.(path);
  }

  /** The tab's record of the request that some data came from. */
  request(json: ParsedJson): Promise<RequestRecord | undefined> {
    return this.services.request?.(json) ?? requestIn(this.services.monitors, this.op.tab.id, json);
  }
}

export async function requestIn(
  monitors: Monitors,
  tabId: number,
  { request, text }: ParsedJson,
): Promise<RequestRecord | undefined> {
  const history = monitors.history(tabId);
  const records = history?.requests(history.pageStart) ?? [];
  if (request) {
    const alike = records.filter(
      ({ method, url, resourceType }) =>
        method === request.method && url === request.url && resourceType !== 'document',
    );
    return alike[request.nth] ?? (alike.length === 1 ? alike[0] : undefined);
  }
  if (!text) return undefined;
  const candidates = records.filter(({ resourceType }) => /^(fetch|xhr|websocket|eventsource)$/.test(resourceType));
  for (const record of candidates.slice(-MAX_SEARCHED_BODIES).reverse()) {
    const body = await monitors.bodies.response(record, BODY_TIMEOUT_MS);
    if (body?.text?.startsWith(text.start) && (body.cut || body.text.length === text.length)) return record;
    if (monitors.bodies.messages(record).some(({ data }) => data.includes(text.start))) return record;
  }
  return undefined;
}
