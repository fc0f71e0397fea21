import { Alert, Button, Stack, TextField } from '@mui/material';
import { useState, type ChangeEvent, type FormEvent } from 'react';
import { useCart } from '../cart/store';
import { problemsOf, type Address } from './validation';

export function CheckoutForm() {
  const { lines, clear } = useCart();
  const [address, setAddress] = useState<Address>({ email: '', zip: '' });
  const [isPlaced, setPlaced] = useState(false);

  const change = ({ target }: ChangeEvent<HTMLInputElement>) =>
    setAddress((old) => ({ ...old, [target.id]: target.value }));

  function submit(event: FormEvent) {
    event.preventDefault();
    if (lines.length === 0) return;
    const problems = problemsOf(address);
    if (problems.length > 0) return;
    clear();
    setPlaced(true);
  }

  if (isPlaced) return <Alert id="placed">Thank you for your order</Alert>;
  return (
    <Stack component="form" spacing={1} onSubmit={submit}>
      <TextField id="email" label="Email" size="small" value={address.email} onChange={change} />
      <TextField id="zip" label="ZIP code" size="small" value={address.zip} onChange={change} />
      <Button id="order" type="submit" variant="contained">
        Place order
      </Button>
    </Stack>
  );
}
