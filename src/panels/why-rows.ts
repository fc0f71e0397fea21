import type { Repeated } from '../flows/trace/questions';
import { lineOf, type SourceLine } from '../trace/reader';
import { valuesText, type Hop } from '../trace/trail';
import type { WhyAnswer } from '../trace/why';
import type { LineAnswer } from '../trace/why-line';
import { t } from './text';

export type Answer = (WhyAnswer | LineAnswer) & { repeated?: Repeated };

/** A row of the Why view. Its text comes from a page, and a tree shows it as plain text. */
export interface WhyRow {
  label: string;
  description?: string;
  icon: string;
  warning?: boolean;
  /** The line that a click opens. */
  at?: SourceLine;
  children?: WhyRow[];
}

const warning = (label: string, at?: SourceLine): WhyRow => ({ label, icon: 'warning', warning: true, at });
const note = (label: string): WhyRow => ({ label, icon: 'info' });
const joined = (...parts: (string | false | undefined)[]) => parts.filter(Boolean).join('  ·  ');
const END_ICONS: Record<string, string> = {
  response: 'cloud-download',
  storage: 'database',
  input: 'edit',
  url: 'link',
};

function detailRows(hop: Hop): WhyRow[] {
  const ends = (hop.ends ?? []).filter(({ kind }) => kind !== 'literal');
  return [
    ...(hop.findings ?? []).map(({ text }) => warning(text, hop)),
    ...ends.map(({ value, text, kind, inferred, at }) => ({
      at,
      label: `${value} ${text}`,
      description: inferred ? t('inferred from equal values') : undefined,
      icon: END_ICONS[kind] ?? 'debug-stop',
    })),
  ];
}

function hopRow(hop: Hop): WhyRow {
  return {
    label: joined(lineOf(hop), hop.code),
    description: joined(
      hop.value && `= ${hop.value}`,
      valuesText(hop),
      hop.inferred && t('inferred from equal values'),
    ),
    icon: hop.condition ? 'git-branch' : 'symbol-variable',
    at: hop,
    children: detailRows(hop),
  };
}

/** One sentence for what the rows are. */
export function headingOf(answer: Answer): string {
  if ('ran' in answer)
    return answer.ran
      ? t('Where the values at {0} come from:', lineOf(answer.at))
      : t('{0} has not run.', lineOf(answer.at));
  const subject = answer.subject.replace(/ \[e\d+\].*$/, '');
  return {
    element: t('Where {0} comes from:', subject),
    library_element: t("{0} is a library's own element. Your code uses it here:", subject),
    value: t('Going by equal values, {0} was last computed here:', subject),
    computed: t('{0} is not shown. Going by equal values, it was last computed here:', subject),
    other: t('{0} is not shown. Where what is shown instead comes from:', subject),
    absent: t('{0} is not shown. What keeps it off the page:', subject),
    nothing: t('None of your code made {0}. It is in the HTML that the server sent, or a library made it.', subject),
  }[answer.found];
}

function repetitionRows({ reproduced, differences = [] }: Repeated): WhyRow[] {
  if (reproduced) return differences.map(note);
  const label = t(
    'Repeating your steps gave another result, and this is from that run. Start Recording, and try again.',
  );
  return [{ ...warning(label), children: differences.map(note) }];
}

export function rowsOf(answer: Answer): WhyRow[] {
  const { hops, other_lines: others, repeated, left_out: leftOut, untraced = [] } = answer;
  const start = 'ran' in answer ? answer.at : answer.written_at;
  const own = start && hops.find((hop) => lineOf(hop) === lineOf(start));
  const { last_changed_by: change, server } = 'ran' in answer ? ({} as Partial<WhyAnswer>) : answer;
  const rows: (WhyRow | false | undefined)[] = [
    ...(repeated ? repetitionRows(repeated) : []),
    start && { ...hopRow({ values: [], ...start, ...own, value: '' }), icon: 'target' },
    ...hops.filter((hop) => hop !== own).map(hopRow),
    ...(server ? [{ ...note(server.note), icon: 'server' }, ...server.hops.map(hopRow)] : []),
    others.length > 0 && {
      label: t('Also on the way'),
      icon: 'ellipsis',
      children: others.map((at) => ({ label: lineOf(at), icon: 'go-to-file', at })),
    },
    typeof change === 'object' && {
      label: t('Last changed by: {0} on {1}', change.type, change.target),
      description: change.handler && lineOf(change.handler),
      icon: 'symbol-event',
      at: change.handler,
    },
    leftOut !== undefined && note(t('{0} values from long loops and old actions were left out.', leftOut)),
    ...untraced.map(({ url, reason }) => ({ ...note(t('Not traced: {0}', url)), description: reason })),
  ];
  return rows.filter((row) => typeof row === 'object');
}
