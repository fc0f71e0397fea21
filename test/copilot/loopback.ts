import os from 'node:os';

export function requireLoopbackOnly() {
  const outward = Object.values(os.networkInterfaces())
    .flat()
    .filter(({ internal }) => !internal);
  if (outward.length > 0) throw new Error('Agents must not reach a network here. Run "npm run test:copilot".');
}
