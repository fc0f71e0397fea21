import { describe } from 'vitest';
import { useApp } from '../support/frameworks';
import { shopFiles, testShopBugs } from '../support/trace-shop';

const react = shopFiles(['common', 'react'], 'src/');
const vue = shopFiles(['common', 'vue'], 'src/');
const svelte = shopFiles(['common', 'svelte'], 'src/');
const next = { ...shopFiles(['common', 'react'], 'app/'), 'app/page.tsx': `export { default } from './App';\n` };

describe.each(
  Object.entries({
    'vite-react': react,
    'vite-react-build': react,
    'vite-vue': vue,
    'vite-vue-build': vue,
    'vite-svelte': svelte,
    'vite-svelte-build': svelte,
    webpack: react,
    next,
    'next-webpack': next,
    angular: shopFiles(['common', 'angular'], 'src/app/'),
  }),
)('%s', (kind, files) => {
  const app = useApp(kind, files);
  testShopBugs(app, files, (query) => app.open(`/${query}`), kind.endsWith('-build'));
});
