import type { Protocol } from 'devtools-protocol';
import { ignore } from '../../base/errors';
import type { Disposable } from '../../base/events';
import type { FrameDocument } from '../../browser/frames';
import type { Tab } from '../../browser/tab';
import type { Operation } from '../../page/operation';
import type { Code } from '../../sources/code';
import type { TabSources } from '../../sources/tab-sources';
import { packageOf } from '../functions';
import { LineIndex } from '../../sources/line-index';
import { Stylesheets } from '../stylesheets';

export interface FileCoverage {
  kind: 'js' | 'css';
  /** A source file, a package, or an address. */
  file: string;
  /** In characters of the code that was served. */
  total: number;
  unused: number;
  /** The first ranges of lines that never ran, in the user's own files. */
  unused_lines?: string;
}

// A bundle's code is attributed to its sources by one source map lookup per this many characters.
const STRIDE = 8;
const MAX_RANGES = 5;
const withoutMap = (text: string) => text.replace(/\n?\/[/*][#@] sourceMappingURL=.*\s*$/, '');

function stretches(lines: number[]): string | undefined {
  const runs: [number, number][] = [];
  for (const line of lines.sort((a, b) => a - b)) {
    const last = runs.at(-1);
    if (last && line <= last[1] + 1) last[1] = line;
    else runs.push([line, line]);
  }
  const shown = runs.slice(0, MAX_RANGES).map(([first, last]) => (first === last ? first : `${first}-${last}`));
  return runs.length ? shown.join(', ') + (runs.length > MAX_RANGES ? ', …' : '') : undefined;
}

/** Splits a script's or a stylesheet's used and unused characters among the files that it was made from. */
async function attribute(
  kind: FileCoverage['kind'],
  text: string,
  used: Uint8Array,
  code: Code | undefined,
  url: string,
): Promise<FileCoverage[]> {
  const index = new LineIndex(text);
  const bySource = new Map<number, { total: number; unused: number; lines: Map<number, boolean> }>();
  for (let offset = 0; offset < text.length; offset += STRIDE) {
    const at = index.position(offset);
    const { source = -1, line = at.line } = code?.map?.original(at) ?? {};
    const share = bySource.get(source) ?? { total: 0, unused: 0, lines: new Map<number, boolean>() };
    bySource.set(source, share);
    const length = Math.min(STRIDE, text.length - offset);
    share.total += length;
    share.unused += used[offset] ? 0 : length;
    if (/\S/.test(text[offset] ?? '')) share.lines.set(line, used[offset] === 1 || share.lines.get(line) === true);
  }
  const describe = async ([source, { total, unused, lines }]: [
    number,
    NonNullable<ReturnType<typeof bySource.get>>,
  ]) => {
    const original = source >= 0 || !code?.map ? await code?.source(source) : undefined;
    const isOwn = original?.workspace !== undefined && (source >= 0 || original.workspace.isCurrent);
    const dead = isOwn ? [...lines].flatMap(([line, ran]) => (ran ? [] : line)) : [];
    const file = original?.workspace?.path ?? packageOf(original?.path ?? url);
    return { kind, file, total, unused, unused_lines: stretches(dead) };
  };
  return Promise.all([...bySource].map(describe));
}

/** Which of a tab's JavaScript and CSS has been used since this began. */
export class Coverage {
  /** Chrome resets its counters at each reading, so usage accumulates here, as a flag per character. */
  private readonly used = new Map<string, Uint8Array>();
  private readonly sheets: Stylesheets;
  private readonly hold: Disposable & { ready: Promise<unknown> };
  private document: FrameDocument | undefined;

  constructor(private readonly tab: Tab) {
    this.sheets = tab.state.session(tab.session).stylesheets;
    this.hold = this.sheets.hold();
  }

  async start(op: Operation): Promise<void> {
    await op.send('Profiler.enable');
    await op.send('Profiler.startPreciseCoverage', { callCount: false, detailed: true });
    await op.wait(this.hold.ready);
    await op.send('CSS.startRuleUsageTracking');
  }

  dispose(): void {
    this.tab.session.post('Profiler.stopPreciseCoverage');
    this.tab.session.post('CSS.stopRuleUsageTracking');
    this.hold.dispose();
  }

  async read(op: Operation, sources: TabSources): Promise<FileCoverage[]> {
    if (this.document !== this.tab.frames.main.document) this.used.clear();
    this.document = this.tab.frames.main.document;
    const parts = (await op.wait(Promise.all([this.scripts(op, sources), this.styles(op, sources)]))).flat();
    const files = new Map<string, FileCoverage>();
    for (const part of parts) {
      const { total = 0, unused = 0 } = files.get(part.kind + part.file) ?? {};
      files.set(part.kind + part.file, { ...part, total: total + part.total, unused: unused + part.unused });
    }
    return [...files.values()].sort((a, b) => b.unused - a.unused);
  }

  private marks(id: string, length: number): Uint8Array {
    const marks = this.used.get(id) ?? new Uint8Array(length);
    this.used.set(id, marks);
    return marks;
  }

  private async scripts(op: Operation, sources: TabSources): Promise<FileCoverage[]> {
    const { result } = await op.send('Profiler.takePreciseCoverage');
    const shared = this.tab.state.session(this.tab.session).debugger;
    const hold = shared.hold({ pauses: false });
    const measure = async ({
      scriptId,
      url,
      sourceMapURL: mapUrl,
      startLine,
      startColumn,
      executionContextId,
    }: Protocol.Debugger.ScriptParsedEvent) => {
      const frame = op.readableFrames().find(({ context }) => context?.id === executionContextId);
      const functions = result.find((script) => script.scriptId === scriptId)?.functions ?? [];
      if (!frame || !(functions.length || this.used.has(`js${scriptId}`))) return [];
      const text = withoutMap((await op.send('Debugger.getScriptSource', { scriptId })).scriptSource);
      // Inner ranges come after the outer ones that they override.
      const ran = new Uint8Array(text.length);
      for (const { ranges } of functions)
        for (const { startOffset, endOffset, count } of ranges) ran.fill(count ? 1 : 0, startOffset, endOffset);
      const used = this.marks(`js${scriptId}`, text.length);
      ran.forEach((mark, at) => mark && (used[at] = 1));
      const code = startLine + startColumn ? undefined : await sources.codeFrom({ url, text, mapUrl });
      return attribute('js', text, used, code, url);
    };
    try {
      await op.wait(hold.ready);
      return (await Promise.all([...shared.scripts.values()].map(measure))).flat();
    } finally {
      hold.dispose();
    }
  }

  private async styles(op: Operation, sources: TabSources): Promise<FileCoverage[]> {
    const { coverage } = await op.send('CSS.takeCoverageDelta');
    const measure = async (header: Protocol.CSS.CSSStyleSheetHeader) => {
      const text = withoutMap(await this.sheets.text(header));
      const used = this.marks(`css${header.styleSheetId}`, text.length);
      for (const rule of coverage)
        if (rule.used && rule.styleSheetId === header.styleSheetId) used.fill(1, rule.startOffset, rule.endOffset);
      // Whitespace between rules does not count as unused.
      for (const { index, 0: gap } of text.matchAll(/\s+/g))
        if (!index || used[index - 1]) used.fill(1, index, index + gap.length);
      const code =
        header.isInline && header.sourceURL && !header.sourceMapURL
          ? undefined
          : await this.sheets.code(header, sources);
      return attribute('css', text, used, code, header.sourceURL || '(style element)');
    };
    const readable = new Set(op.readableFrames().map(({ id }) => id));
    const headers = [...this.sheets.headers.values()].filter(
      ({ origin, frameId }) => origin === 'regular' && readable.has(frameId),
    );
    return (await Promise.all(headers.map((header) => measure(header).catch(ignore)))).flatMap((files) => files ?? []);
  }
}
