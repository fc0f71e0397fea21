import path from 'node:path';

// The engine's source expects the bundler to say where its built scripts are.
globalThis.ASSET_DIR = path.resolve(__dirname, '../../dist');
