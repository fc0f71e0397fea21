export const LOG_LEVELS = ['off', 'error', 'warn', 'info', 'debug', 'trace'] as const;
export type LogLevel = (typeof LOG_LEVELS)[number];

/** The editor's log output channel has this shape. */
export type Logger = Record<Exclude<LogLevel, 'off'>, (message: string) => void>;

export function createLogger(level: LogLevel, write: (line: string) => void): Logger {
  const at = (own: LogLevel) => (message: string) => {
    if (LOG_LEVELS.indexOf(own) <= LOG_LEVELS.indexOf(level)) write(`${new Date().toISOString()} [${own}] ${message}`);
  };
  return { error: at('error'), warn: at('warn'), info: at('info'), debug: at('debug'), trace: at('trace') };
}
