// Errors are written for agents: they have a code, and their remedy names a tool. This words them for a person.
import { ToolError, messageOf, type ErrorCode } from '../base/errors';
import { t } from './text';

const CODE = /\bE_[A-Z_]+: /g;
/** Tools whose names are also English words. The others have an underscore, as most arguments do. */
const TOOL = 'navigate|tabs|find|click|fill|batch|inspect|session|debug|server|emulate|trace|flow|record|screenshot';
const FOR_AGENTS = new RegExp(
  [
    /\bcall\b/,
    /\bask (the user|them)\b/,
    /\b(action|format|network|text)=/,
    // Lower case only, and no part of a path or a URL.
    /(?<![\w/\\.-])[a-z]+(_[a-z]+)+\b(?![/\\]|\.\w)/,
    /\b(longer timeout|give (a selector|from|its text)|another from)\b/,
    new RegExp(`\\b(with|or) (${TOOL}|unmock)(?=[.,;]| elsewhere)|\\bif (${TOOL}) `),
  ]
    .map(({ source }) => source)
    .join('|'),
);
const isForAgents = (sentence: string) => FOR_AGENTS.test(sentence.replace(/^./, (first) => first.toLowerCase()));

/** What a person can do, where the remedy was a call. */
const remedyFor = (code: string): string | undefined =>
  (
    ({
      E_SESSION_EXPIRED: t('Open the page again.'),
      E_NO_TAB: t('Open a page first.'),
      E_DIALOG_OPEN: t('Answer it in Live View.'),
      E_PAUSED: t('Resume the page first.'),
      E_TIMEOUT: t('Try again, or reload the page.'),
      E_NAV_TIMEOUT: t('Check its server, and try again.'),
      E_STALE_REF: t('Pick the element again.'),
      E_SELECTOR_NOT_FOUND: t('Pick the element again.'),
    }) satisfies Partial<Record<ErrorCode, string>> as Record<string, string>
  )[code];

function reworded(text: string): string {
  return text
    .replace(CODE, '')
    .replace(/^\w+ timed out after (\d+) ms while \w+/, (_all, ms) => t('That took over {0} s', Number(ms) / 1000))
    .replace(/^\w+ was cancelled while \w+/, () => t('That was cancelled'))
    .replace(/ did not load: (net::)?ERR_\w+/, ' did not load')
    .replace(
      /\b([Tt])he user( has)?\b(?!')/g,
      (_all, first, has) => (first === 'T' ? 'You' : 'you') + (has ? ' have' : ''),
    )
    .replace(/\bthe user's\b/g, 'your');
}

const sentencesOf = (text: string) => text.split(/(?<=[.?!]) (?=[A-Z])/).filter(Boolean);

function worded(code: string, problem: string, remedy: string): string {
  const sentences = sentencesOf(remedy);
  const kept = sentences.filter((sentence) => !isForAgents(sentence));
  const ending = /[.?!\n]$/.test(problem) ? '' : '.';
  const advice = kept.length < sentences.length ? [...kept, remedyFor(code)] : kept;
  return [reworded(problem) + ending, ...advice.map((sentence) => sentence && reworded(sentence))]
    .filter(Boolean)
    .join(' ');
}

/** A failure, or the text of one, for a notification or a panel. */
export function forPeople(error: unknown): string {
  // A remedy's further lines report on the page, which the panels show anyway.
  if (error instanceof ToolError) return worded(error.code, error.problem, error.remedy.split('\n')[0] ?? '');
  const text = messageOf(error);
  const code = /\bE_[A-Z_]+(?=: )/.exec(text)?.[0];
  if (!code) return text;
  const [problem = '', ...remedy] = sentencesOf(text);
  return worded(code, problem, remedy.join(' '));
}
