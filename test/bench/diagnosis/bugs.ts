/**
 * The bugs, by app. `kind` is the framework's template in test/frameworks, and `ready` is truthy once the page has its data.
 *
 * | Field      | Is                                                                                              |
 * | ---------- | ----------------------------------------------------------------------------------------------- |
 * | `steps`    | What brings the bug about, after the load. The last one shows the symptom                       |
 * | `shows`    | An expression that is truthy once the symptom is there                                          |
 * | `symptom`  | All that a route may know: `wrong` or `dead` (a selector), `missing` (text), `failed`, `thrown` |
 * | `fault`    | The file, and a part of the one line whose change fixes the bug                                 |
 */

const click = (id, label) => ({ click: { id, label } });
const fill = (...fields) => ({ fill: fields.map(([id, label, value]) => ({ id, label, value })) });
const text = (selector, expected) => `document.querySelector('${selector}')?.textContent === '${expected}'`;
const count = (selector, expected) => `document.querySelectorAll('${selector}').length === ${expected}`;

export const APPS = {
  shop: {
    kind: 'vite-react',
    title: 'React',
    ready: count('#matches', 1),
    bugs: {
      'The total is too high with a coupon': {
        steps: [
          click('add-kettle', 'Add Kettle'),
          click('add-grinder', 'Add Grinder'),
          fill(['coupon', 'Coupon', 'spring']),
          click('apply', 'Apply'),
        ],
        shows: text('#total', 'Total: $83.00'),
        symptom: { wrong: '#total' },
        fault: ['src/cart/pricing.ts', 'subtotal * TAX_RATE'],
      },
      'The count ignores a filter': {
        steps: [click('in-stock', 'In stock only')],
        shows: `${count('#in-stock.MuiButton-contained', 1)} && ${text('#matches', '6 products')}`,
        symptom: { wrong: '#matches' },
        fault: ['src/catalog/useFilters.ts', '[products, search]'],
      },
      'Save does nothing': {
        steps: [click('save-kettle', 'Save Kettle')],
        shows: text('#saved', '0 saved'),
        symptom: { dead: '#save-kettle' },
        fault: ['src/catalog/useWishlist.ts', 'setSaved(saved)'],
      },
      'Place order does nothing': {
        steps: [
          click('add-kettle', 'Add Kettle'),
          fill(['email', 'Email', 'orders@my-cafe.example'], ['zip', 'ZIP code', '94110']),
          click('order', 'Place order'),
        ],
        shows: count('#placed', 0),
        symptom: { dead: '#order' },
        fault: ['src/checkout/validation.ts', 'const EMAIL'],
      },
      'The page goes blank': {
        steps: [click('about-carafe', 'About Carafe')],
        shows: count('#root > *', 0),
        symptom: { thrown: true },
        fault: ['src/catalog/products.ts', 'ratings.reduce'],
      },
    },
  },
  tasks: {
    kind: 'vite-vue',
    title: 'Vue',
    ready: count('#tasks', 1),
    bugs: {
      'A counter does not go down': {
        steps: [click('complete-1', 'Complete 1')],
        shows: `${count('#archive-1', 1)} && ${text('#open', '6 open')}`,
        symptom: { wrong: '#open' },
        fault: ['src/components/TaskStats.vue', '{ openCount } = store'],
      },
      'A date is a month early': {
        steps: [],
        shows: text('#due-1', '14.02.2025'),
        symptom: { wrong: '#due-1' },
        fault: ['src/dates.ts', 'getMonth()'],
      },
      'A row is missing': {
        steps: [],
        shows: count('#tasks li', 4),
        symptom: { wrong: '#tasks', missing: 'Print the schedule' },
        fault: ['src/composables/usePages.ts', 'slice(first, last)'],
      },
      'Archive does nothing': {
        steps: [click('archive-3', 'Archive 3')],
        shows: count('#archive-3', 1),
        symptom: { dead: '#archive-3' },
        fault: ['src/components/TaskList.vue', '@archived'],
      },
    },
  },
  hotel: {
    kind: 'next',
    title: 'Next.js',
    ready: `Object.keys(document.querySelector('#more') ?? {}).some((key) => key.startsWith('__reactProps'))`,
    bugs: {
      'The price is seven times too high': {
        steps: [fill(['children', 'Children', '1'])],
        shows: text('#price', 'Price: €2855'),
        symptom: { wrong: '#price' },
        fault: ['components/useParty.ts', '[name]: value'],
      },
      'More reviews does nothing': {
        steps: [click('more', 'More reviews')],
        shows: count('#reviews li', 2),
        symptom: { dead: '#more' },
        fault: ['components/Reviews.tsx', 'visible.length'],
      },
      'A server-rendered average is too low': {
        steps: [],
        shows: text('#score', '7.2'),
        symptom: { wrong: '#score' },
        fault: ['lib/scores.ts', 'points / reviews.length'],
      },
      'Reserve fails with a 500': {
        steps: [click('reserve', 'Reserve')],
        shows: text('#status', 'Something went wrong'),
        symptom: { failed: true },
        fault: ['lib/rooms.ts', 'bookings[room.number].push'],
      },
    },
  },
  expenses: {
    kind: 'express',
    title: 'Express',
    ready: count('#expenses li', 3),
    bugs: {
      'A sum from the API is too low': {
        steps: [],
        shows: text('#spent', '144'),
        symptom: { wrong: '#spent' },
        fault: ['services/reports.js', 'date < last'],
      },
      'Add fails with a 500': {
        steps: [
          fill(['label', 'Label', 'Bus'], ['amount', 'Amount', '3'], ['category', 'Category', 'Travel']),
          click('add', 'Add'),
        ],
        shows: text('#status', 'Could not save'),
        symptom: { failed: true },
        fault: ['services/ledger.js', 'CATEGORIES.get(category)'],
      },
      'Export throws': {
        steps: [click('export', 'Export')],
        shows: count('#download-link[hidden]', 1),
        symptom: { thrown: true },
        fault: ['public/csv.js', "querySelector('#download')"],
      },
    },
  },
};
