import { Router } from 'express';
import { addExpense, expensesIn } from './services/ledger.js';
import { summaryOf } from './services/reports.js';

const router = Router();

router.get('/api/expenses', async (request, response) => {
  response.json(await expensesIn(request.query.month));
});

router.get('/api/summary', async (request, response) => {
  const summary = await summaryOf(request.query.month);
  response.json(summary);
});

router.post('/api/expenses', async (request, response) => {
  const expense = await addExpense(request.body);
  response.status(201).json(expense);
});

export default router;
