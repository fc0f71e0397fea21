import type { Tool } from '../definition';
import { batch } from './batch';
import { click } from './click';
import { executeJs } from './execute-js';
import { fetchPage } from './fetch-page';
import { fill } from './fill';
import { find } from './find';
import { handleDialog } from './handle-dialog';
import { keyboardAction } from './keyboard-action';
import { keyboardShortcut } from './keyboard-shortcut';
import { mouseAction } from './mouse-action';
import { navigate } from './navigate';
import { queryDom } from './query-dom';
import { readPage } from './read-page';
import { screenshot } from './screenshot';
import { waitFor } from './wait-for';

export const pageTools: Tool[] = [
  navigate,
  readPage,
  find,
  fetchPage,
  queryDom,
  screenshot,
  executeJs,
  click,
  mouseAction,
  fill,
  keyboardAction,
  keyboardShortcut,
  waitFor,
  handleDialog,
  batch,
];
