export interface Image {
  mimeType: 'image/png' | 'image/jpeg';
  /** Base64. */
  data: string;
}

export interface Capture extends Image {
  id: number;
  /** Unix time in milliseconds. */
  time: number;
  tabId: number;
  url: string;
  title: string;
  width: number;
  height: number;
  /** Who asked for it. */
  caller: string;
}
