/** A mock that stands in for the server of a WebSocket. */
export interface SocketMock {
  id: number;
  /** A regular expression for its URL. */
  pattern: string;
  /** What the page receives once the socket is open. Without any, and without `replies`, the socket is refused. */
  messages?: string[];
  /** What the page receives when it sends a message that holds the key. */
  replies?: [sent: string, reply: string][];
  /** Milliseconds before each message. */
  delay: number;
}

/** The binding through which a page reports that it has used a rule. */
export const SOCKET_MOCK_BINDING = 'webDebugSocketMock';
