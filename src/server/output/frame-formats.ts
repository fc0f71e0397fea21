// How each runtime prints one frame of a stack trace.
import { parseStack } from '../../sources/stack';

/** A position as it was printed. */
export interface PrintedFrame {
  /** For a JVM frame, its package as folders and its file's name. */
  path: string;
  line: number;
  column?: number;
  name?: string;
  /** The JVM package. */
  package?: string;
}

export type Language = 'python' | 'javascript' | 'jvm' | 'dotnet' | 'ruby' | 'php' | 'go';

export interface FrameLine {
  language: Language;
  /** Missing for a frame without a source position, such as a native one. */
  frame?: PrintedFrame;
  /** Ruby and PHP print the error's message on the line of its first frame. */
  message?: string;
}

/** This bounds the patterns' backtracking. */
const MAX_FRAME_LENGTH = 1000;

const PYTHON = /^[ |]+File "(.+)", line (\d{1,9})(?:, in (.+))?$/;
const AT = /^\s+at \S/;
const DOTNET = /^\s+at ([^(]+)\(.*\) in (.+):line (\d{1,9})$/;
const JVM = /^\s+at (?:[^\s/(]*\/){0,2}([^\s/(]+)\(([^:()/]+\.(?:java|kt|scala|groovy)):(\d{1,9})\)/;
const RUBY = /^\s*(?:from )?((?:\w:|<internal:)?[^\s:][^:]*):(\d{1,9}):in [`']([^']+)'(?:: (.*))?$/;
const PHP = /^#\d+ (?:(.+?)\((\d{1,9})\): |\[internal function\]: |\{main\}$)([^(]*)/;
const PHP_ERROR = / (?:in|at) ((?:\w:)?[\\/][^:]*\.php)(?::| on line )(\d{1,9})\)?$/;
const GO = /^\s*((?:\w:)?[^\s:][^:]*\.(?:go|s)):(\d{1,9})(?: \+0x[\da-f]+.*| \(0x[\da-f]+\))?$/;

function atLine(line: string): FrameLine {
  const [, method, file, number] = DOTNET.exec(line) ?? [];
  if (file) return { language: 'dotnet', frame: { path: file, line: Number(number), name: method } };

  const [, qualified = '', name, jvmLine] = JVM.exec(line) ?? [];
  if (name) {
    const parts = qualified.split('.');
    const folders = parts.slice(0, -2);
    const frame = { path: [...folders, name].join('/'), line: Number(jvmLine), name: parts.slice(-2).join('.') };
    return { language: 'jvm', frame: { ...frame, package: folders.join('.') } };
  }

  // Node opens the brace of an error's own properties on its last frame.
  const [found] = parseStack(line.replace(/(?: \{|,)$/, '')).frames;
  const frame = found && { path: found.url, line: found.line, column: found.column, name: found.name };
  return { language: 'javascript', frame };
}

function phpLine(line: string): FrameLine | undefined {
  const call = PHP.exec(line);
  // `name` is the function that this line called. `readTrace` moves it to the frame that it belongs to.
  if (call) return { language: 'php', frame: { path: call[1] ?? '', line: Number(call[2] ?? 0), name: call[3] } };
  const error = line.includes('.php') && PHP_ERROR.exec(line);
  if (!error) return undefined;
  const frame = { path: error[1] ?? '', line: Number(error[2]) };
  return /^\s+thrown$/.test(line.slice(0, error.index))
    ? { language: 'php' }
    : { language: 'php', frame, message: line.slice(0, error.index) };
}

/** What a line says, if it is a frame of a stack trace. */
export function readFrameLine(line: string): FrameLine | undefined {
  if (line.length > MAX_FRAME_LENGTH) return undefined;
  if (AT.test(line)) return /[():]/.test(line) || line.includes('<anonymous>') ? atLine(line) : undefined;
  const python = PYTHON.exec(line);
  if (python) return { language: 'python', frame: { path: python[1] ?? '', line: Number(python[2]), name: python[3] } };
  const ruby = line.includes(':in ') && RUBY.exec(line);
  if (ruby)
    return { language: 'ruby', frame: { path: ruby[1] ?? '', line: Number(ruby[2]), name: ruby[3] }, message: ruby[4] };
  const go = /\.(go|s):/.test(line) && GO.exec(line);
  // Unindented and without an address, it is a line of a log or of the compiler.
  if (go && /^\s|0x/.test(line)) return { language: 'go', frame: { path: go[1] ?? '', line: Number(go[2]) } };
  return phpLine(line);
}
