import { allExpenses } from './ledger.js';

function daysOf(month) {
  const [year, number] = month.split('-').map(Number);
  const length = new Date(year, number, 0).getDate();
  return { first: `${month}-01`, last: `${month}-${length}` };
}

export async function summaryOf(month) {
  const { first, last } = daysOf(month);
  const expenses = await allExpenses();
  const included = expenses.filter(({ date }) => date >= first && date < last);
  const spent = included.reduce((sum, { amount }) => sum + amount, 0);
  return { month, spent };
}
