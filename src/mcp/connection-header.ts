/** With this header, a connection ends when its event stream closes, so a killed client leaves none behind. */
export const ENDS_WITH_STREAM = 'x-web-debug-ends-with-stream';
