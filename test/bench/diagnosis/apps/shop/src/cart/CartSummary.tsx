import { Button, Paper, Stack, TextField, Typography } from '@mui/material';
import { useState } from 'react';
import { formatCents } from '../money';
import { priceCart } from './pricing';
import { useCart } from './store';

export function CartSummary() {
  const { lines, coupon, applyCoupon } = useCart();
  const [code, setCode] = useState('');
  const { subtotal, discount, total } = priceCart(lines, coupon);

  return (
    <Paper sx={{ p: 2 }}>
      {lines.map(({ product, quantity }) => (
        <Typography key={product.id}>
          {quantity} × {product.name}
        </Typography>
      ))}
      <Typography>Subtotal: {formatCents(subtotal)}</Typography>
      {discount > 0 && <Typography>Discount: {formatCents(discount)}</Typography>}
      <Typography id="total">Total: {formatCents(total)}</Typography>
      <Stack direction="row" spacing={1}>
        <TextField
          id="coupon"
          label="Coupon"
          size="small"
          value={code}
          onChange={(event) => setCode(event.target.value)}
        />
        <Button id="apply" onClick={() => applyCoupon(code)}>
          Apply
        </Button>
      </Stack>
    </Paper>
  );
}
