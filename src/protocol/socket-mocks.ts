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

/** What happened to a mocked socket. It comes through the same binding, as JSON. */
export interface SocketReport {
  type: 'opened' | 'refused' | 'closed' | 'sent' | 'received';
  url: string;
  /** Tells the mocked sockets of a document apart. A real socket that gets a mock's messages has none. */
  socket?: number;
  /** Base64 when `binary`. */
  data?: string;
  binary?: boolean;
}
