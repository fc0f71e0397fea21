import { execSync } from 'node:child_process';

/** Tests load injected scripts, workers and the command line from dist. */
export default function setup() {
  if (!process.env.WEB_DEBUG_BUILT) execSync('npm run --silent build', { stdio: 'inherit' });
  process.env.WEB_DEBUG_BUILT = '1';
}
