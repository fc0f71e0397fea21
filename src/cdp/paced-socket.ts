import type WebSocket from 'ws';

const MAX_TURN_MS = 4;

interface Listeners {
  message(text: string): void;
  /** After the last message. */
  close(code: number): void;
}

/**
 * Hands on a socket's messages in order, and leaves the rest of a flood for later turns of the event loop. Node reads
 * up to 2 MB in one turn, which would hold up everything else in an extension host.
 */
export function listenInTurns(socket: WebSocket, listeners: Listeners): void {
  const waiting: (() => void)[] = [];
  let turnStart: number | undefined;

  function nextTurn() {
    turnStart = undefined;
    if (waiting.length) deliver();
    else if (socket.isPaused) socket.resume();
  }

  function deliver() {
    if (turnStart === undefined) setImmediate(nextTurn);
    turnStart ??= performance.now();
    while (waiting.length && performance.now() - turnStart <= MAX_TURN_MS) waiting.shift()?.();
    if (waiting.length) socket.pause();
  }

  function add(delivery: () => void) {
    waiting.push(delivery);
    deliver();
  }

  socket.on('message', (data: Buffer) => add(() => listeners.message(data.toString())));
  socket.on('close', (code) => add(() => listeners.close(code)));
}
