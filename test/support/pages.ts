import { buildSync } from 'esbuild';

/** A page that runs this JSX module, bundled with the real libraries that it imports. */
export function appPage(site, source) {
  const { outputFiles } = buildSync({
    stdin: { contents: source, loader: 'jsx', resolveDir: import.meta.dirname },
    bundle: true,
    write: false,
    jsx: 'automatic',
    alias: { vue: 'vue/dist/vue.esm-bundler.js' },
    define: {
      'process.env.NODE_ENV': '"production"',
      __VUE_OPTIONS_API__: 'true',
      __VUE_PROD_DEVTOOLS__: 'false',
      __VUE_PROD_HYDRATION_MISMATCH_DETAILS__: 'false',
    },
  });
  const path = `/app-${Object.keys(site.routes).length}.js`;
  site.routes[path] = outputFiles[0].text;
  return `<div id="root"></div><script src="${path}"></script>`;
}

/** The ref on the first line of a result that holds the text. */
export function refIn(result, text) {
  const ref = result
    .split('\n')
    .find((line) => line.includes(text))
    ?.match(/\[(e\d+)\]/)?.[1];
  if (!ref) throw new Error(`No ref for ${text} in:\n${result}`);
  return ref;
}
