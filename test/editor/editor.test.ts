import { describe } from 'vitest';
import { chat } from './suites/chat';
import { useWindow } from './window';

useWindow();

describe('chat', chat);
