import { ensureProgram } from './apt';
import { startService } from './processes';

// The pointer rests in the middle, clear of a 1280-pixel window: its events would mix with a test's own.
const SCREEN = '2800x1000x24';

export const ensureXvfb = () => ensureProgram('Xvfb', 'xvfb');

/** A virtual X display on a free number, and the variables that send a program to it. Its pixels are a file in `folder`. */
export async function startDisplay(folder?: string) {
  const server = startService(
    [
      await ensureXvfb(),
      '-displayfd',
      '1',
      '-screen',
      '0',
      SCREEN,
      '-nolisten',
      'tcp',
      '-noreset',
      ...(folder ? ['-fbdir', folder] : []),
    ],
    process.env,
  );
  const number = await server.printed(/^(\d+)\n/m);
  return {
    env: { DISPLAY: `:${number}`, WAYLAND_DISPLAY: '', XDG_SESSION_TYPE: 'x11' },
    async stop() {
      // Killed outright, it would leave its socket behind.
      if (server.pid) process.kill(server.pid, 'SIGTERM');
      await server.ended;
      await server.stop();
    },
  };
}
