import { Button, Card, Stack, Typography } from '@mui/material';
import { useState } from 'react';
import { useCart } from '../cart/store';
import { formatCents } from '../money';
import { averageRating, type Product } from './products';

interface Props {
  product: Product;
  isSaved: boolean;
  onSave: () => void;
}

export function ProductRow({ product, isSaved, onSave }: Props) {
  const add = useCart((cart) => cart.add);
  const [isOpen, setOpen] = useState(false);
  const { id, name, cents, stock } = product;

  return (
    <Card sx={{ p: 1 }}>
      <Stack direction="row" spacing={1}>
        <Typography>
          {name} {formatCents(cents)}
        </Typography>
        <Button id={`add-${id}`} disabled={stock === 0} onClick={() => add(product)}>
          Add {name}
        </Button>
        <Button id={`save-${id}`} onClick={onSave}>
          {isSaved ? 'Forget' : 'Save'} {name}
        </Button>
        <Button id={`about-${id}`} onClick={() => setOpen(!isOpen)}>
          About {name}
        </Button>
      </Stack>
      {isOpen && (
        <Typography>
          Rated {averageRating(product)} of 5, {stock} in stock
        </Typography>
      )}
    </Card>
  );
}
