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
    'src/unrelated.ts': `import { Fragment } from 'react';
export const Group = Fragment;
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
    'src/Article.tsx': `import './unrelated';
export function Article() {
  const mode = import.meta.env.MODE; // mode
  const html = '<b id="html">' + 6 * 7 + '</b>'; // html
  return <><div dangerouslySetInnerHTML={{ __html: html }} /><p id="mode">{mode}</p></>;
}
`,
    'src/Words.tsx': `import { memo, useEffect, useState } from 'react';
import './unrelated';
function spell(input) {
  if (!input) return '';
  if (input.startsWith('.')) return '';
  return 'a number';
}

function Result({ text }) {
  return <p id="unchanged">Words: {text}</p>;
}

export function Label() {
  const content = <>A label</>;
  return <p id="fragment">{content}</p>;
}

export const Words = memo(function Words({ input }) {
  const [words, setWords] = useState('');
  useEffect(() => setWords(spell(input)), [input]);
  return <Result text={words} />;
});
`,
    'src/App.tsx': `import { createContext, useContext, useEffect, useReducer, useState } from 'react';
import { Provider, useDispatch, useSelector } from 'react-redux';
import { QueryClient, QueryClientProvider, useQuery } from '@tanstack/react-query';
import axios from 'axios';
import { money } from '../packages/money';
import { cart, store, useBears } from './stores';
import { Article } from './Article';
import { Label, Words } from './Words';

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
      <Article />
      <Label />
      <Words input={count > 30 ? '.25' : ''} />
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
    ['html', '42', 'is written at src/Article.tsx:5'],
    ['mode', 'development', 'comes out of import.meta'],
  ]);

  test("a variable of the build's environment is not placed on the file's first line", async () => {
    expect(await app.text('trace', { action: 'why', selector: '#mode' })).not.toMatch(/Article\.tsx:1\b/);
  });

  test('state that was set to the value it had leads to that write', async () => {
    const text = await app.text('trace', { action: 'why', selector: '#unchanged' });
    expect(text).toMatch(/src\/Words\.tsx:5 .*input: "\.25"/);
  });

  test('a fragment is not followed as if it were data', async () => {
    expect(await app.text('trace', { action: 'why', selector: '#fragment' })).not.toMatch(/Symbol|unrelated/);
  });

  test('a hot update keeps the state and the recording, with lines as they are now', async () => {
    app.edit('src/App.tsx', `// Moved.\n\n${files['src/App.tsx'].replace('{price}', '{price + count}')}`);
    await app.text('wait_for', { selector: '#query', text: '105' });
    const text = await app.text('trace', { action: 'why', selector: '#query' });
    expect(text).toMatch(/is written at src\/App\.tsx:55 .*\{price \+ count\}.*price: 61, count: 44/);
    expect(text).toMatch(/src\/App\.tsx:44 {2}setCount/);
  });
});

describe('Vue', () => {
  const files = {
    'src/Badge.vue': `<script setup lang="ts">
defineProps<{ amount: number }>();
</script>
<template><p id="prop">{{ amount }}</p></template>
`,
    'src/Field.vue': `<script setup lang="ts">
import { computed } from 'vue';
const props = defineProps<{ text: string }>();
const model = computed({ get: () => props.text, set() {} });
const isEditable = computed(() => true);
</script>
<template>
  <label>
    <input v-if="isEditable" id="field" v-model="model" />
  </label>
</template>
`,
    'src/App.vue': `<script setup lang="ts">
import { createPinia, defineStore, setActivePinia, storeToRefs } from 'pinia';
import { computed, ref } from 'vue';
import Badge from './Badge.vue';
import Field from './Field.vue';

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
const html = computed(() => '<b id="html">' + 6 * 7 + '</b>'); // html
const name = ref('guest'.trim());
const greeting = computed(() => 'Hello ' + name.value);
</script>
<template>
  <button @click="store.add(4)">Go</button>
  <p id="pinia">{{ items }}</p>
  <p id="getter">{{ store.double }}</p>
  <Badge :amount="amount" class="inherited" />
  <div v-html="html" />
  <input id="name" v-model="name" />
  <p id="greeting">{{ greeting }}</p>
  <Field :text="greeting" />
  <Field id="copy" v-model:text="name" />
</template>
`,
  };
  const app = useApp('vite-vue', files);
  const why = (selector) => app.text('trace', { action: 'why', selector });
  testTrails(app, files, [
    ['pinia', '14'],
    ['getter', '28'],
    ['prop', '114', 'is written at src/Badge.vue:4'],
    ['html', '42', 'is written at src/App.vue:30'],
  ]);

  test('through v-model on an element under v-if', async () => {
    expect(await why('#field')).toMatch(/"Hello guest" +src\/App\.vue:\d+ {2}const greeting/);
  });

  test('the cached handler of v-model is not shown as the value of its model', async () => {
    const text = await why('#copy');
    expect(text).toContain('v-model:text="name"');
    expect(text).not.toContain('name: undefined');
  });

  test('a ref that the template assigned to is not blamed on its first value', async () => {
    await app.text('fill', { selector: '#name', value: 'Ada' });
    const text = await why('#greeting');
    expect(text).toMatch(/"Ada" +is input from input#name/);
    expect(text).not.toMatch(/"Ada" .*const name/);
  });
});
