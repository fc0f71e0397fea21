const HOST = '127.0.0.1';
const VITE = 'node_modules/vite/bin/vite.js';
const MOUNTED = `document.querySelector('#root > *, #app > *')`;

const viteAddress = (port) => ['--host', HOST, '--port', port, '--strictPort'];
const vite = (template, ready = MOUNTED) => ({ template, ready, serve: (port) => [VITE, ...viteAddress(port)] });
const viteBuild = (template) => ({
  template,
  ready: MOUNTED,
  build: [VITE, 'build', '--sourcemap'],
  serve: (port) => [VITE, 'preview', ...viteAddress(port)],
});
const next = (...flags) => ({
  template: 'next',
  ready: `Object.keys(document.body).some((key) => key.startsWith('__reactFiber'))`,
  serve: (port) => ['node_modules/next/dist/bin/next', 'dev', '--hostname', HOST, '--port', port, ...flags],
});

/** `build` and `serve` are arguments of Node.js. `ready` is truthy in a page that has mounted or hydrated. */
export const KINDS = {
  'vite-react': vite('vite-react'),
  'vite-vue': vite('vite-vue'),
  'vite-svelte': vite('vite-svelte'),
  'vite-react-build': viteBuild('vite-react'),
  'vite-vue-build': viteBuild('vite-vue'),
  'vite-svelte-build': viteBuild('vite-svelte'),
  next: next(),
  'next-webpack': next('--webpack'),
  sveltekit: vite('sveltekit', `document.querySelector('#svelte-announcer')`),
  nuxt: {
    template: 'nuxt',
    ready: `document.querySelector('#__nuxt')?.__vue_app__?.$nuxt.isHydrating === false`,
    serve: (port) => ['node_modules/nuxt/bin/nuxt.mjs', 'dev', '--host', HOST, '--port', port],
  },
  angular: {
    template: 'angular',
    ready: `document.querySelector('[ng-version]')`,
    serve: (port) => ['node_modules/@angular/cli/bin/ng.js', 'serve', '--host', HOST, '--port', port],
  },
  webpack: {
    template: 'webpack',
    ready: MOUNTED,
    serve: (port) => ['node_modules/webpack/bin/webpack.js', 'serve', '--host', HOST, '--port', port],
  },
  express: { template: 'express', ready: `document.readyState === 'complete'`, serve: () => ['server.js'] },
};
