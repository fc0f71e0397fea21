import { request } from './api.js';
import { offerCsv } from './csv.js';

const MONTH = '2025-03';
const form = document.querySelector('#new');
let expenses = [];

function row({ date, label, amount }) {
  const item = document.createElement('li');
  item.textContent = `${date} ${label} ${amount}`;
  return item;
}

async function refresh() {
  const [list, summary] = await Promise.all([
    request(`/api/expenses?month=${MONTH}`),
    request(`/api/summary?month=${MONTH}`),
  ]);
  expenses = list;
  document.querySelector('#expenses').replaceChildren(...list.map(row));
  document.querySelector('#spent').textContent = summary.spent;
}

form.addEventListener('submit', async (event) => {
  event.preventDefault();
  try {
    await request('/api/expenses', { ...Object.fromEntries(new FormData(form)), date: `${MONTH}-20` });
    await refresh();
  } catch {
    document.querySelector('#status').textContent = 'Could not save';
  }
});
document.querySelector('#export').addEventListener('click', () => offerCsv(expenses));

await refresh();
