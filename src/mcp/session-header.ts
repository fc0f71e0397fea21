/** A client that sends this header has left once its event stream closes, even if it was killed. */
export const ENDS_WITH_STREAM = 'x-web-debug-ends-with-stream';
