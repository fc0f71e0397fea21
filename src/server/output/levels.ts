import type { Level } from '../../protocol/monitor';

/** Loggers put the level near the start, after a time and perhaps a name. */
const SEARCHED_LENGTH = 120;

const marked = (upperCase: string, lowerCase: string, others = '') =>
  `\\b(?:${upperCase})\\b(?![/.=-])|(?:^|\\[|\\blevel=|"(?:level|severity)": ?")(?:${lowerCase})(?:[\\]:"]| \\w+=)${others}`;

const LEVEL_NAMES: Level[] = ['error', 'warn', 'info', 'debug'];
const LEVEL = new RegExp(
  [
    marked(
      'ERROR|FATAL|CRITICAL|SEVERE',
      'error|fatal|fail|crit|panic',
      '|"level":[56]0\\b|Fatal error:|Parse error:|^ ?⨯ |^Internal Server Error:|^[\\w.]*(?:Error|Exception)(?::| in )',
    ),
    marked('WARN|WARNING', 'warn|warning', '|"level":40\\b|Warning:|Deprecated:|Notice:|^ ?⚠ '),
    marked('INFO', 'info'),
    marked('DEBUG|TRACE', 'debug|dbug|trace', '|^Trace:'),
  ]
    .map((pattern) => `(${pattern})`)
    .join('|'),
);

/** The level that a line gives itself: the first that it names. Standard error says nothing, since access logs go there. */
export function levelOf(line: string): Level {
  const found = LEVEL.exec(line.slice(0, SEARCHED_LENGTH));
  return LEVEL_NAMES.find((_level, index) => found?.[index + 1] !== undefined) ?? 'log';
}
