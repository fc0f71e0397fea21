const FEATURES = 80;

const each = (make) => Array.from({ length: FEATURES }, (_, n) => make(n));

/** Three files for each feature: its data, its arithmetic and its component. */
const feature = (n) => ({
  [`src/features/f${n}/items.ts`]: `export const items = Array.from({ length: 6 }, (_, at) => ({
  id: at,
  name: 'Item ${n}.' + at,
  price: ${n + 1} * (at + 1),
  stock: at,
  handling: ${n === 41 ? `at === 5 ? '5' : 2` : 2},
}));
`,
  [`src/features/f${n}/pricing.ts`]: `import { round } from '../../money';

export function linePrice(item, quantity: number) {
  const shipping = item.handling + 3;
  const discount = quantity > 10 ? 0.9 : 1;
  return round(item.price * quantity * discount + Number(shipping));
}

export const total = (items, quantity: number) => items.reduce((sum, item) => sum + linePrice(item, quantity), 0);
`,
  [`src/features/f${n}/Panel.tsx`]: `import { useContext, useMemo } from 'react';
import { format } from '../../money';
import { Quantity } from '../../quantity';
import { items } from './items';
import { linePrice, total } from './pricing';

function Row({ item, quantity }) {
  return <span className={item.stock > 2 ? 'plenty' : 'few'}>{item.name}: {format(linePrice(item, quantity))} </span>;
}

export function Panel${n}() {
  const quantity = useContext(Quantity);
  const available = useMemo(() => items.filter((item) => item.stock > 0), []);
  return (
    <section>
      {available.map((item) => <Row key={item.id} item={item} quantity={quantity} />)}
      <b id="total-${n}">{format(total(available, quantity))}</b>
    </section>
  );
}
`,
});

/** A React app in which one click renders every component. Feature 41 adds a string to a number. */
export const APP = Object.assign({}, ...each(feature), {
  'src/money.ts': `export const round = (amount: number) => Math.round(amount * 100) / 100;
export const format = (amount: number) => '$' + amount.toFixed(2);
`,
  'src/quantity.ts': `import { createContext } from 'react';
export const Quantity = createContext(1);
`,
  'src/checksum.ts': `export function checksum(passes: number) {
  let sum = 0;
  for (let pass = 0; pass < passes; pass++) {
    const point = { x: pass % 7, label: 'p' + pass };
    sum = (sum + point.x * point.label.length) % 1000003;
  }
  return sum;
}
`,
  'src/App.tsx': `import { useState } from 'react';
import { checksum } from './checksum';
import { Quantity } from './quantity';
${each((n) => `import { Panel${n} } from './features/f${n}/Panel';`).join('\n')}

export default function App() {
  const [quantity, setQuantity] = useState(1);
  const [sum, setSum] = useState(0);
  return (
    <Quantity.Provider value={quantity}>
      <button id="more" onClick={() => setQuantity(quantity + 1)}>More</button>
      <button id="loop" onClick={() => setSum(checksum(1e6))}>Loop</button>
      <p id="sum">{sum}</p>
      ${each((n) => `<Panel${n} />`).join('\n      ')}
    </Quantity.Provider>
  );
}
`,
});
