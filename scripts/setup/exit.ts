const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const cleanUps = new Set<() => void>();
let listening = false;

function cleanUpAll(): void {
  for (const cleanUp of [...cleanUps].reverse()) cleanUp();
  cleanUps.clear();
}

// Dies of the signal itself: in a test worker, process.exit throws and does not exit.
function endBySignal(signal: NodeJS.Signals): void {
  cleanUpAll();
  process.removeAllListeners(signal).kill(process.pid, signal);
}

/** Runs `cleanUp` when this process ends or is interrupted, the latest first. The function returned runs it now instead. */
export function onExit(cleanUp: () => void): () => void {
  if (!listening) {
    listening = true;
    process.once('exit', cleanUpAll);
    for (const signal of SIGNALS) process.on(signal, endBySignal);
  }
  cleanUps.add(cleanUp);
  return () => {
    if (cleanUps.delete(cleanUp)) cleanUp();
  };
}
