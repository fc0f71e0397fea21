const MB = 1024 * 1024;

export const MAX_BODY_SIZE = 30 * MB;
export const MAX_REQUEST_BODY_SIZE = 4 * MB;

/** For `Network.enable`: what the browser keeps of a tab's responses across navigations, and what it sends us unasked. */
export const NETWORK_LIMITS = {
  maxTotalBufferSize: 100 * MB,
  maxResourceBufferSize: MAX_BODY_SIZE,
  // Without a limit, the page's thread copies each upload into the event twice, as text and as Base64.
  maxPostDataSize: MAX_REQUEST_BODY_SIZE,
  // Network.configureDurableMessages would also keep bodies, but it loses the start of every open stream.
  enableDurableMessages: true,
};
