// React keeps a component's hooks as a list without names. Rendering it again would name them, but runs the app's code.
// So the hook calls are read from its source text, custom hooks are expanded, and the result is aligned with the list.
import { evaluate } from './closures';
import { sourceText, type Callable } from './internals';

export interface HookCall {
  /** `useState` */
  hook: string;
  /** The variable that takes its result, or the first of an array pattern. */
  binding?: string;
  /** The function that makes the call. */
  caller: Callable;
  /** The text of its first argument, if that is a name. */
  argument?: string;
}

/** The calls that lead from a component to one of React's hooks, or to a hook whose source is out of reach. */
export interface HookPath {
  calls: HookCall[];
  isBuiltIn: boolean;
}

/** How many entries each hook adds to the list. */
export const HOOK_SIZES: Record<string, number> = {
  useContext: 0,
  useDebugValue: 0,
  useFormStatus: 0,
  useMemoCache: 0,
  useState: 1,
  useReducer: 1,
  useRef: 1,
  useMemo: 1,
  useCallback: 1,
  useEffect: 1,
  useLayoutEffect: 1,
  useInsertionEffect: 1,
  useEffectEvent: 1,
  useImperativeHandle: 1,
  useDeferredValue: 1,
  useId: 1,
  useOptimistic: 1,
  useCacheRefresh: 1,
  useTransition: 2,
  useSyncExternalStore: 2,
  useActionState: 3,
  useFormState: 3,
};

const MAX_DEPTH = 7;
const MAX_PATHS = 600;
/** A library's hook may be conditional, while a component's own may not. */
const COST = { missingOwn: 4, missingNested: 1, unexplained: 2 };
const COMMENT_OR_STRING =
  /\["[\w$]+"\]|\/\/.*|\/\*[^]*?\*\/|"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'|`(?:[^`\\]|\\[^])*`/g;
/** `a.b(`, or a bundler's `(0, a["b"])(`. */
const CALL = /(?<![\w$.])(\(0,\s*)?([\w$]+(?:\.[\w$]+|\["[\w$]+"\])*)\s*\)?\(/g;
const BINDING = /(?:\[\s*([\w$]+)[^[\]]*\]|([\w$]+))\s*=\s*$/;
/** What `trace` puts around a name, and between a variable and the call that it is given. */
const TRACED_NAME = /\(__wd\.v\(\d+,([\w$]+),[\w$]+\)\)(?=[.[])|\s?__wd\.v\(\d+,([\w$]+),[\w$]+\)/g;
const TRACED_CALL = /(?:\(__wd\$\[ \]=)?\s*__wd\.v\(\d+,(?:\([\w$]+,)?\s*$/;

function hookName(callee: string): string | undefined {
  const last = /([\w$]+)(?:"\])?$/.exec(callee)?.[1] ?? '';
  // A default export is known only by its module's variable.
  const names = last === 'default' ? callee.match(/use[A-Z][A-Za-z\d]*/g) : /^use[A-Z][A-Za-z\d]*/.exec(last);
  return names?.at(-1)?.replace(/\d+$/, '');
}

function closingParenthesis(text: string, from: number): number {
  let at = from;
  for (let depth = 1; depth && at < text.length; at++) depth += text[at] === '(' ? 1 : text[at] === ')' ? -1 : 0;
  return at;
}

/** In the order that they run: a call's arguments come before it. */
export function callsIn(source: string): (Omit<HookCall, 'caller'> & { callee: string })[] {
  const code = source.replace(COMMENT_OR_STRING, (part) => (part.startsWith('[') ? part : ' '));
  const text = code.replace(TRACED_NAME, '$1$2');
  const calls = [...text.matchAll(CALL)].flatMap(({ 0: whole, 2: callee = '', index }) => {
    const hook = hookName(callee);
    const before = text.slice(Math.max(0, index - 200), index);
    if (!hook || /\bfunction\s*$/.test(before)) return [];
    const [, first, binding = first] = BINDING.exec(before.replace(TRACED_CALL, '')) ?? [];
    const end = closingParenthesis(text, index + whole.length);
    const argument = /^[\w$.["\]]+(?=\s*\)$)/.exec(text.slice(index + whole.length, end))?.[0];
    return [{ end, call: { hook, callee, binding, argument } }];
  });
  return calls.sort((a, b) => a.end - b.end).map(({ call }) => call);
}

export function pathsFrom(component: Callable): HookPath[] {
  const paths: HookPath[] = [];
  const expand = (caller: Callable, outer: HookCall[]) => {
    for (const { callee, ...call } of paths.length < MAX_PATHS ? callsIn(sourceText(caller)) : []) {
      const calls = [...outer, { ...call, caller }];
      // Libraries have hooks of their own named useId.
      const found = call.hook in HOOK_SIZES && call.hook !== 'useId' ? undefined : evaluate(caller, callee);
      const isCustom = typeof found === 'function' && !/[dD]ispatcher|\.H\./.test(sourceText(found));
      if (isCustom && calls.length < MAX_DEPTH) expand(found as Callable, calls);
      else paths.push({ calls, isBuiltIn: call.hook in HOOK_SIZES });
    }
  };
  expand(component, []);
  return paths;
}

/** The edit distance between each prefix of the paths and each prefix of the types. */
function distances(paths: HookPath[], types: string[]): number[][] {
  const rows = [[0, ...types.map((_, at) => (at + 1) * COST.unexplained)]];
  for (const { calls, isBuiltIn } of paths) {
    const above = rows.at(-1) ?? [];
    const missing = !isBuiltIn ? 0 : calls.length > 1 ? COST.missingNested : COST.missingOwn;
    const row = [(above[0] ?? 0) + missing];
    types.forEach((type, at) => {
      const matched = isBuiltIn && calls.at(-1)?.hook === type ? (above[at] ?? 0) : Infinity;
      row.push(Math.min(matched, (above[at + 1] ?? 0) + missing, (row[at] ?? 0) + (isBuiltIn ? COST.unexplained : 0)));
    });
    rows.push(row);
  }
  return rows;
}

/** For each hook that React ran, the calls that led to it, as far as all the best alignments agree. */
export function align(allPaths: HookPath[], types: string[]): HookCall[][] {
  const paths = allPaths.filter(({ calls, isBuiltIn }) => !isBuiltIn || HOOK_SIZES[calls.at(-1)?.hook ?? '']);
  const [forward, backward] = [distances(paths, types), distances(paths.toReversed(), types.toReversed())];
  const best = forward.at(-1)?.at(-1) ?? 0;
  const before = (path: number, type: number) => forward[path]?.[type] ?? Infinity;
  const after = (path: number, type: number) => backward[paths.length - path]?.[types.length - type] ?? Infinity;
  return types.map((type, at) => {
    if (forward.some((_, path) => before(path, at) + COST.unexplained + after(path, at + 1) === best)) return [];
    const [first, ...others] = paths.filter(({ calls, isBuiltIn }, path) =>
      isBuiltIn
        ? calls.at(-1)?.hook === type && before(path, at) + after(path + 1, at + 1) === best
        : before(path + 1, at) + after(path, at + 1) === best,
    );
    return first?.calls.filter((call, depth) => others.every(({ calls }) => calls[depth] === call)) ?? [];
  });
}
