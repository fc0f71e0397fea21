const COLUMNS = ['date', 'label', 'amount'];

const cell = (value) => `"${String(value).replaceAll('"', '""')}"`;

export function offerCsv(expenses) {
  const link = document.querySelector('#download');
  const rows = expenses.map((expense) => COLUMNS.map((column) => cell(expense[column])));
  const text = [COLUMNS, ...rows].map((cells) => cells.join(',')).join('\n');
  link.href = URL.createObjectURL(new Blob([text], { type: 'text/csv' }));
  link.download = 'expenses.csv';
  link.hidden = false;
}
