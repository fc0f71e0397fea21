import { stripVTControlCharacters } from 'node:util';
import * as z from 'zod';
import { truncate } from '../base/text';
import type { StackFrame } from '../protocol/monitor';
import { isLocal } from '../sources/names';

export interface BuildError {
  text: string;
  /** Its `url` is a path on disk, or from the project's folder. */
  at?: StackFrame;
  /** The module that Vite failed to serve. An error without one is about the whole build. */
  module?: string;
}

/** What a message on a reload channel says of the build. */
export type BuildMessage =
  /** All of its errors, from webpack or Next.js. */
  | { type: 'status'; errors: BuildError[]; isMiddleware: boolean }
  /** One error, from Vite or Angular, which never send a list. */
  | { type: 'error'; error: BuildError }
  /** Vite has new code, or has dropped the modules at these paths. */
  | { type: 'update'; pruned: string[] };

const MAX_ERRORS = 10;
const MAX_TEXT_LENGTH = 16_000;
const MAX_LINE_LENGTH = 500;
const MAX_PAYLOAD_LENGTH = 1_000_000;
const text = z.string().nullish().catch(undefined);

const viteMessage = z.object({
  type: z.literal('error'),
  err: z.object({
    message: z.string(),
    id: text,
    stack: text,
    loc: z.object({ file: text, line: z.number(), column: z.number(), lineText: text }).nullish().catch(undefined),
  }),
});
const viteUpdate = z.object({
  type: z.enum(['update', 'full-reload', 'prune']),
  paths: z.array(z.string()).default([]),
});
const webpackErrors = z.array(z.union([z.string(), z.object({ message: z.string(), moduleName: text, loc: text })]));
const webpackMessage = z.union([
  z.object({ type: z.literal('errors'), data: webpackErrors }).transform(({ data }) => data),
  z.object({ type: z.enum(['ok', 'still-ok']) }).transform(() => []),
  // With `params`, a message with the errors follows.
  z.strictObject({ type: z.literal('warnings'), data: z.unknown() }).transform(() => []),
  // Next.js and webpack-hot-middleware.
  z.object({ hash: z.string(), errors: webpackErrors }).transform(({ errors }) => errors),
]);

/** Whether a socket or event stream is a development server's channel for hot reloads. */
export function isReloadChannel(url: string): boolean {
  const address = url.replace(/^ws/, 'http');
  return (
    isLocal(address) && /\/(\?token=[\w-]+|ws|ng-cli-ws|_next\/(webpack-)?hmr(\?.*)?|__webpack_hmr)$/.test(address)
  );
}

/** A line of the build tool's code frame. It is dropped, since results show the source line themselves. */
const CODE_FRAME = /^\s*(?:>\s*)?(?:\d+\s*)?(?:[|│╭╰─]|,-\[|`-|: |$)/;
const APPENDIX = /^\s*(?:Stack backtrace|Import traces?(?: for requested module)?):/m;

function described(message: string, at: StackFrame | undefined): BuildError {
  const kept = (message.split(APPENDIX, 1)[0] ?? '')
    .split('\n')
    .filter((line) => !/^\s+at /.test(line) && !(at && CODE_FRAME.test(line)));
  return { text: truncate(kept.join('\n') || message, MAX_TEXT_LENGTH), at };
}

function positionIn(message: string): StackFrame | undefined {
  const [, url, line, column] =
    /(?:^|[\s[(])([^\s:[(]{1,300}\.\w{1,8}):(\d{1,7}):(\d{1,7})/.exec(message.slice(0, 2000)) ?? [];
  return url ? { url, line: Number(line), column: Math.max(1, Number(column)) } : undefined;
}

function fromWebpack(error: z.output<typeof webpackErrors>[number]): BuildError {
  const { message, moduleName, loc } = typeof error === 'string' ? { message: error, moduleName: '', loc: '' } : error;
  const plain = stripVTControlCharacters(message);
  const [, line, column] = /^(\d+):(\d+)/.exec(loc ?? '') ?? /\((\d+):(\d+)\)/.exec(plain) ?? [];
  const at =
    moduleName && line ? { url: moduleName, line: Number(line), column: Number(column) + 1 } : positionIn(plain);
  return described(plain, at);
}

export function readBuildMessage(payload: string): BuildMessage | undefined {
  if (payload.length > MAX_PAYLOAD_LENGTH || !/"(error|ok|still-ok|warnings|update|full-reload|prune)/.test(payload))
    return undefined;
  let message: unknown;
  try {
    message = JSON.parse(payload);
  } catch {
    return undefined;
  }
  const update = viteUpdate.safeParse(message).data;
  if (update) return { type: 'update', pruned: update.paths };
  const err = viteMessage.safeParse(message).data?.err;
  if (!err) {
    const errors = webpackMessage.safeParse(message).data?.slice(0, MAX_ERRORS).map(fromWebpack);
    return errors && { type: 'status', errors, isMiddleware: !Object.hasOwn(message as object, 'type') };
  }
  const plain = stripVTControlCharacters(err.message);
  const file = err.loc?.file ?? err.id;
  const at =
    err.loc && file
      ? { url: file, line: err.loc.line, column: err.loc.column + 1, code: err.loc.lineText?.slice(0, MAX_LINE_LENGTH) }
      : positionIn(plain);
  // Angular builds the whole app, and sends its error with an empty stack.
  const module = err.stack === '' && !err.id ? undefined : (err.id ?? at?.url ?? '');
  return { type: 'error', error: { ...described(plain, at), module } };
}
