/** The socket of the Next.js dev server. */
export const NEXT_CHANNEL = /\/_next\/(webpack-)?hmr/;

/** Whether one of its messages holds the new code of modules, as Turbopack sends it. */
export const isTurbopackUpdate = (data: unknown): data is string =>
  typeof data === 'string' && data.startsWith('{"type":"turbopack-message"') && data.includes('"code":');

/** Through this binding a page that is traced hands such a message to the engine, to have it rewritten. */
export const UPDATE_BINDING = '__webDebugHotUpdate';

export interface HeldUpdate {
  id: number;
  message: string;
}
