import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { useApp } from '../support/frameworks';
import { startShopApi } from '../support/trace-shop';

let api;
beforeAll(async () => (api = await startShopApi()));
afterAll(() => api.close());

/** Each case is an element whose text a marked line made. */
function testTrails(app, files, cases) {
  const lineOf = (mark) => {
    const [file, text] = Object.entries(files).find(([, source]) => source.includes(`// ${mark}\n`));
    return `${file}:${text.split('\n').findIndex((line) => line.endsWith(`// ${mark}`)) + 1} `;
  };
  beforeAll(async () => {
    await app.text('trace', { action: 'start' });
    await app.open(`/?api=${api.url('')}`);
    await app.text('click', { selector: 'text=Go' });
  }, 180_000);
  test.each(cases)('through %s', async (id, shown, origin = '') => {
    await app.text('wait_for', { selector: `#${id}`, text: shown });
    const text = await app.text('trace', { action: 'why', selector: `#${id}` });
    if (process.env.SHOW_TRACE) console.log(text);
    expect(text.split('Also on the way')[0]).toContain(lineOf(id));
    expect(text).toContain(origin);
    expect(text).not.toContain('    ! ');
  });
}

describe('React', () => {
  const files = {
    'packages/money/index.ts': `export function money(cents: number) {
  return (cents / 1000).toFixed(2); // package
}
`,
    'src/stores.ts': `import { configureStore, createSlice } from '@reduxjs/toolkit';
import { create } from 'zustand';

export const cart = createSlice({
  name: 'cart',
  initialState: { items: 10 },
  reducers: {
    add(state, action) {
      state.items += action.payload * 2; // redux
    },
  },
});
export const store = configureStore({ reducer: cart.reducer });

export const useBears = create((set) => ({
  bears: 20,
  more: () =>
    set((state) => ({ bears: state.bears + 7 })), // zustand
}));
`,
    'src/App.tsx': `import { createContext, useContext, useEffect, useReducer, useState } from 'react';
import { Provider, useDispatch, useSelector } from 'react-redux';
import { QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import axios from 'axios';
import { money } from '../packages/money';
import { cart, store, useBears } from './stores';

const client = new QueryClient();
const Theme = createContext({ size: 0 });
const api = new URLSearchParams(location.search).get('api');

function reducer(state, step) {
  return { level: state.level * step }; // reducer
}

function Themed() {
  const { size } = useContext(Theme);
  return <p id="context">{size}</p>;
}

function Page() {
  const dispatch = useDispatch();
  const items = useSelector((state) => state.items);
  const { bears, more } = useBears();
  const [{ level }, scale] = useReducer(reducer, { level: 11 });
  const [count, setCount] = useState(30);
  const [half, setHalf] = useState(0);
  const { data } = useQuery({
    queryKey: ['products'],
    queryFn: async () => (await axios.get(api + '/products')).data,
  });
  const price = data && data[2].price + 1; // query
  useEffect(() => {
    setHalf(count / 2); // effect
  }, [count]);
  function go() {
    dispatch(cart.actions.add(4));
    more();
    scale(3);
    setCount((old) => old + 14); // updater
  }
  const theme = { size: count * 10 }; // context
  return (
    <Theme.Provider value={theme}>
      <button onClick={go}>Go</button>
      <p id="redux">{items}</p>
      <p id="zustand">{bears}</p>
      <p id="reducer">{level}</p>
      <p id="updater">{count}</p>
      <p id="effect">{half}</p>
      <p id="query">{price}</p>
      <p id="package">{money(1990)}</p>
      <Themed />
    </Theme.Provider>
  );
}

export default function App() {
  return (
    <Provider store={store}>
      <QueryClientProvider client={client}>
        <Page />
      </QueryClientProvider>
    </Provider>
  );
}
`,
  };
  const app = useApp('vite-react', files);
  testTrails(app, files, [
    ['redux', '18'],
    ['zustand', '27'],
    ['reducer', '33'],
    ['updater', '44'],
    ['effect', '22'],
    ['context', '440'],
    ['query', '61', 'is [2].price in the response of #'],
    ['package', '1.99'],
  ]);

  test('a hot update keeps the state and the recording, with lines as they are now', async () => {
    app.edit('src/App.tsx', `// Moved.\n\n${files['src/App.tsx'].replace('{price}', '{price + count}')}`);
    await app.text('wait_for', { selector: '#query', text: '105' });
    const text = await app.text('trace', { action: 'why', selector: '#query' });
    expect(text).toMatch(/is written at src\/App\.tsx:53 .*\{price \+ count\}.*price: 61, count: 44/);
    expect(text).toMatch(/src\/App\.tsx:42 {2}setCount/);
  });
});

describe('Vue', () => {
  const files = {
    'src/Badge.vue': `<script setup lang="ts">
defineProps<{ amount: number }>();
</script>
<template><p id="prop">{{ amount }}</p></template>
`,
    'src/App.vue': `<script setup lang="ts">
import { createPinia, defineStore, setActivePinia, storeToRefs } from 'pinia';
import { computed } from 'vue';
import Badge from './Badge.vue';

setActivePinia(createPinia());
const store = defineStore('shop', {
  state: () => ({ items: 10 }),
  getters: {
    double: (state) => state.items * 2, // getter
  },
  actions: {
    add(count: number) {
      this.items += count; // pinia
    },
  },
})();
const { items } = storeToRefs(store);
const amount = computed(() => items.value + 100); // prop
</script>
<template>
  <button @click="store.add(4)">Go</button>
  <p id="pinia">{{ items }}</p>
  <p id="getter">{{ store.double }}</p>
  <Badge :amount="amount" />
</template>
`,
  };
  testTrails(useApp('vite-vue', files), files, [
    ['pinia', '14'],
    ['getter', '28'],
    ['prop', '114'],
  ]);
});
