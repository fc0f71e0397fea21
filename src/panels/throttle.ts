/** Runs the action once, `ms` after the first of any number of calls. */
export function throttled(ms: number, action: () => void): () => void {
  let timer: NodeJS.Timeout | undefined;
  const run = () => {
    timer = undefined;
    action();
  };
  return () => void (timer ??= setTimeout(run, ms));
}
