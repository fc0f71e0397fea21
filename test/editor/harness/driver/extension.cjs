/* eslint-disable @typescript-eslint/no-require-imports -- the extension host loads this file as it is */
const { connect } = require('node:net');
const { createInterface } = require('node:readline');
const vscode = require('vscode');

async function answer(line) {
  const { id, source, arg } = JSON.parse(line);
  try {
    // tsx wraps each inner function in a call to __name.
    const action = new Function('require', '__name', `return ${source}`)(require, (named) => named);
    const value = await action(vscode, arg);
    return JSON.stringify({ id, value });
  } catch (error) {
    return JSON.stringify({ id, error: { message: error?.message ?? String(error), stack: error?.stack } });
  }
}

// The driver dials the test, so no port here accepts code.
exports.activate = () => {
  const socket = connect(Number(process.env.WEB_DEBUG_DRIVER_PORT), '127.0.0.1');
  createInterface({ input: socket })
    .on('line', async (line) => socket.write(`${await answer(line)}\n`))
    .on('error', () => socket.destroy());
};
