import { lines, plural } from '../../base/text';
import type { Renders } from '../../devtools/components/renders';
import { namedPosition } from '../../devtools/functions';
import { elementText } from '../../devtools/elements';
import type { FileCoverage } from '../../devtools/profile/coverage';
import type { HotFunction } from '../../devtools/profile/cpu';
import type { heapRanking } from '../../devtools/profile/heap';
import type { ProfileReport } from '../../devtools/profile/recording';
import { shortUrl, sizeText } from '../../monitors/lines';
import { placeText } from './inspect-text';

export interface HeapReport {
  bytes: number;
  /** Since the earlier reading of this page, if there was one. */
  growth?: number;
  constructors: Awaited<ReturnType<typeof heapRanking>>;
  path: string;
}

/** The Core Web Vitals thresholds: good up to the first, and poor beyond the second. */
const THRESHOLDS = { lcp: [2500, 4000], cls: [0.1, 0.25], inp: [200, 500] } as const;
const MAX_FILES = { own: 8, other: 4 };

const ms = (time: number) => `${Math.round(time)} ms`;
const hotText = ({ source, ms: time }: HotFunction) =>
  `${ms(time)} in ${source.library ? source.path : namedPosition(source)}`;

function rating(metric: keyof typeof THRESHOLDS, value: number): string {
  const [good, poor] = THRESHOLDS[metric];
  return value <= good ? 'good' : value <= poor ? 'needs work' : 'poor';
}

function shiftLine({ score, time, moved, dx, dy, cause, afterInput }: ProfileReport['shifts'][number]): string {
  const lead = `  ${score.toFixed(3)} at ${ms(time)}:`;
  const note = afterInput ? ' (after input, so not counted)' : '';
  // When the body is what the browser names, its own move says nothing of how far the content went.
  if (cause && /^(body|html)\b/.test(moved?.label ?? ''))
    return `${lead} the page's content moved, probably because of ${elementText(cause)}${note}`;
  const moves = [
    dy && `${Math.abs(dy)} px ${dy > 0 ? 'down' : 'up'}`,
    dx && `${Math.abs(dx)} px ${dx > 0 ? 'right' : 'left'}`,
  ];
  return [
    `${lead} ${moved ? elementText(moved) : 'an element that has gone'} moved ${moves.filter(Boolean).join(' and ')}`.trimEnd(),
    cause && `, probably because of ${elementText(cause)}`,
    note,
  ]
    .filter(Boolean)
    .join('');
}

function renderLines({ components, omitted }: Renders): string {
  const line = (component: Renders['components'][number]) => {
    const { name, count, ms: time, reasons } = component;
    const texts = reasons.map((reason) => {
      const times = reason.count < count ? ` ×${reason.count}` : '';
      return `${reason.text}${times}${reason.source ? ` (${placeText(reason)})` : ''}`;
    });
    const defined = reasons.some(({ source }) => source) ? '' : ` (${placeText(component)})`;
    return `  ${name} ×${count}${time === undefined ? '' : `, ${time < 1 ? '<1 ms' : ms(time)}`}: ${texts.join('; ')}${defined}`;
  };
  return lines(
    components.length > 0 && 'Renders, each timed with what it rendered inside:',
    ...components.map(line),
    omitted > 0 && `  and ${plural(omitted, 'more component')}`,
  );
}

export function reportText(report: ProfileReport, origin: string): string {
  const { lcp, inp, cls, ttfb, fcp, functions, long_tasks: tasks, render_blocking: blocking } = report;
  return lines(
    `Profiled ${report.covers_load ? 'the load, for ' : ''}${ms(report.duration_ms)}.`,
    lcp && `LCP ${ms(lcp.time)} (${rating('lcp', lcp.time)})${lcp.element ? `: ${elementText(lcp.element)}` : ''}`,
    ttfb !== undefined && `  first byte at ${ms(ttfb)}${fcp === undefined ? '' : `, first paint at ${ms(fcp)}`}`,
    lcp?.url &&
      lcp.loaded !== undefined &&
      `  ${shortUrl(lcp.url, origin)} was requested at ${ms(lcp.requested ?? 0)} and loaded at ${ms(lcp.loaded)}`,
    blocking.length > 0 &&
      `Render-blocking: ${blocking.map(({ url, duration }) => `${shortUrl(url, origin)} ${ms(duration)}`).join(', ')}`,
    `CLS ${Number(cls.toFixed(3))} (${rating('cls', cls)})`,
    ...report.shifts.filter(({ score }) => score >= 0.0005).map(shiftLine),
    inp &&
      `INP ${ms(inp.duration)} (${rating('inp', inp.duration)}): ${inp.type}${inp.element ? ` on ${elementText(inp.element)}` : ''}`,
    inp &&
      `  waited ${ms(inp.delay)}, handlers ${ms(inp.processing)}${inp.function ? `; ${hotText(inp.function)}` : ''}`,
    !inp && !report.covers_load && 'No interaction took 16 ms or more.',
    tasks.length
      ? `${plural(report.long_task_count, 'long task')}${report.long_task_count > tasks.length ? ', the longest' : ''}:`
      : 'No long tasks.',
    ...tasks.map(
      ({ start, duration, function: hot }) => `  ${ms(duration)} at ${ms(start)}${hot ? `: ${hotText(hot)}` : ''}`,
    ),
    report.renders && renderLines(report.renders),
    functions
      ? functions.length > 0 && 'Hottest functions, with the library and browser code that they call:'
      : 'Functions cannot be sampled through the companion.',
    ...(functions ?? []).map((hot) => `  ${hotText(hot)}${hot.caller ? `, from ${namedPosition(hot.caller)}` : ''}`),
    report.path && `Saved ${report.path}`,
  );
}

export function heapText({ bytes, growth, constructors, path }: HeapReport): string {
  const change =
    growth === undefined
      ? ''
      : `, ${sizeText(Math.abs(growth))} ${growth < 0 ? 'less' : 'more'} than at the last reading`;
  return lines(
    `Heap ${sizeText(bytes)}${change}.`,
    growth === undefined ? 'Largest:' : constructors.length ? 'Grew:' : 'No constructor grew.',
    ...constructors.map(({ name, added, bytes: size, source, held_by }) => {
      const row = `  ${name} ${growth === undefined ? '×' : '+'}${added}, ${sizeText(size)}`;
      return [
        row,
        source && namedPosition({ ...source, name: undefined }),
        growth !== undefined && held_by && `held by ${held_by}`,
      ]
        .filter(Boolean)
        .join(', ');
    }),
    growth === undefined && 'Repeat the suspect action, then call heap again to see what grew.',
    `Saved ${path}`,
  );
}

export function coverageText(files: FileCoverage[], origin: string): string {
  const share = (unused: number, total: number) =>
    `${sizeText(unused)} of ${sizeText(total)} (${Math.round((100 * unused) / (total || 1))}%)`;
  const section = (kind: FileCoverage['kind'], title: string) => {
    const all = files.filter((file) => file.kind === kind);
    const sum = (field: 'total' | 'unused') => all.reduce((total, file) => total + file[field], 0);
    const wasteful = all.filter(({ unused }) => unused > 0);
    // A large package must not crowd out the files that the user can edit.
    const own = wasteful.filter((file) => file.unused_lines).slice(0, MAX_FILES.own);
    const others = wasteful.filter((file) => !file.unused_lines).slice(0, MAX_FILES.other);
    const shown = wasteful.filter((file) => own.includes(file) || others.includes(file));
    return lines(
      `Unused ${title}: ${share(sum('unused'), sum('total'))}`,
      ...shown.map(
        ({ file, unused, total, unused_lines }) =>
          `  ${shortUrl(file, origin)} ${share(unused, total)}${unused_lines ? `, lines ${unused_lines}` : ''}`,
      ),
      wasteful.length > shown.length && `  and ${plural(wasteful.length - shown.length, 'more file')}`,
    );
  };
  return lines(section('js', 'JavaScript'), section('css', 'CSS'));
}
