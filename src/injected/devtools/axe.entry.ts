// axe-core is under the Mozilla Public License, so it stays a file of its own, with none of our code in it.
export { default } from 'axe-core';
