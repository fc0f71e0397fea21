import { Container, CssBaseline, Stack, Typography } from '@mui/material';
import { QueryClient, QueryClientProvider } from '@tanstack/react-query';
import { CartSummary } from './cart/CartSummary';
import { Catalog } from './catalog/Catalog';
import { CheckoutForm } from './checkout/CheckoutForm';

const client = new QueryClient();

export default function App() {
  return (
    <QueryClientProvider client={client}>
      <CssBaseline />
      <Container>
        <Typography variant="h4">Coffee gear</Typography>
        <Stack direction="row" spacing={4}>
          <Catalog />
          <Stack spacing={2}>
            <CartSummary />
            <CheckoutForm />
          </Stack>
        </Stack>
      </Container>
    </QueryClientProvider>
  );
}
