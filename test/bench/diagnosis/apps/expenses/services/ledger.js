const CATEGORIES = new Map([
  ['travel', { id: 1, limit: 500 }],
  ['meals', { id: 2, limit: 80 }],
]);

const expenses = [
  { date: '2025-02-27', label: 'Taxi', amount: 31, categoryId: 1 },
  { date: '2025-03-03', label: 'Train', amount: 120, categoryId: 1 },
  { date: '2025-03-12', label: 'Lunch', amount: 24, categoryId: 2 },
  { date: '2025-03-31', label: 'Dinner', amount: 58, categoryId: 2 },
];

export const allExpenses = async () => expenses;

export const expensesIn = async (month) => expenses.filter(({ date }) => date.startsWith(month));

export async function addExpense({ date, label, amount, category }) {
  const { id, limit } = CATEGORIES.get(category);
  const expense = { date, label, amount: Number(amount), categoryId: id, needsApproval: Number(amount) > limit };
  expenses.push(expense);
  return expense;
}
