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
  /** For a recording, whose picture is its filmstrip. The data is Base64. */
  video?: { format: VideoFormat; data: string };
  /** Who asked for it. */
  caller: string;
}

export type VideoFormat = 'webm' | 'gif';

/** One moment of a video. */
export interface VideoFrame {
  /** Milliseconds since the recording began. */
  time: number;
  /** A JPEG in Base64. Without one, only the pointer has changed. */
  data?: string;
  /** From 0 to 1 across the frame. */
  pointer?: { x: number; y: number; pressed: boolean };
}

export interface EncodedVideo {
  /** Base64. */
  video: string;
  /** A JPEG, in Base64, of the frames that changed. */
  filmstrip: string;
  width: number;
  height: number;
  /** When each of the filmstrip's frames appeared. */
  times: number[];
  /** How many frames differed from the one before. */
  changed: number;
}
