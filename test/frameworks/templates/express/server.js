import express from 'express';
import routes from './routes.js';

const app = express();
app.use(express.json());
app.use(express.static('public'));
app.use(routes);
app.listen(process.env.PORT, '127.0.0.1', () => console.log(`Listening on http://127.0.0.1:${process.env.PORT}`));
