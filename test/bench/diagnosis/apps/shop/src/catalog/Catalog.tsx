import { Button, CircularProgress, Stack, TextField, Typography } from '@mui/material';
import { ProductRow } from './ProductRow';
import { useProducts } from './products';
import { useFilters } from './useFilters';
import { useWishlist } from './useWishlist';

export function Catalog() {
  const { data, isPending } = useProducts();
  const { matches, search, setSearch, inStockOnly, toggleInStock } = useFilters(data);
  const wishlist = useWishlist();
  if (isPending) return <CircularProgress />;

  return (
    <Stack spacing={1}>
      <Stack direction="row" spacing={1}>
        <TextField
          id="search"
          label="Search"
          size="small"
          value={search}
          onChange={(event) => setSearch(event.target.value)}
        />
        <Button id="in-stock" variant={inStockOnly ? 'contained' : 'outlined'} onClick={toggleInStock}>
          In stock only
        </Button>
      </Stack>
      <Typography id="matches">{matches.length} products</Typography>
      <Typography id="saved">{wishlist.count} saved</Typography>
      {matches.map((product) => (
        <ProductRow
          key={product.id}
          product={product}
          isSaved={wishlist.has(product.id)}
          onSave={() => wishlist.toggle(product.id)}
        />
      ))}
    </Stack>
  );
}
