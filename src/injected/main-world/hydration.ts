type Fields = Record<string, unknown>;
interface ReactContainer {
  stateNode?: { current?: { memoizedState?: { isDehydrated?: boolean } } };
}

/** The data that these servers send along with markup that React is to hydrate. */
const REACT_PAYLOADS = ['__next_f', '__NEXT_DATA__', '__reactRouterContext', '__remixContext'];

const keyed = (object: object | null, prefix: string): unknown =>
  object && (object as Fields)[Object.keys(object).find((key) => key.startsWith(prefix)) ?? ''];

function isReactRootPending(): boolean {
  const roots = [document, document.getElementById('__next'), document.getElementById('root')];
  const container = roots.map((root) => keyed(root, '__reactContainer$')).find(Boolean) as ReactContainer | undefined;
  if (container) return container.stateNode?.current?.memoizedState?.isDehydrated === true;
  return REACT_PAYLOADS.some((name) => Object.hasOwn(window, name));
}

/** React hydrates each Suspense boundary by itself. Its markup lies between the comments `$` and `/$`. */
function isInPendingBoundary(target: Element): boolean {
  let outermost: Element | undefined;
  let element: Element | null = target;
  for (; element && !keyed(element, '__reactFiber$'); element = element.parentElement) outermost = element;
  const props = keyed(element, '__reactProps$') as Fields | undefined;
  if (!element || props?.dangerouslySetInnerHTML) return false;
  let open = 0;
  for (let node = outermost?.previousSibling; node; node = node.previousSibling) {
    if (node instanceof Comment) open += node.data === '$' ? 1 : node.data === '/$' ? -1 : 0;
    if (open > 0) return true;
  }
  return false;
}

/** The framework that has yet to attach its handlers to the server's markup: of the whole page, or around `target`. */
export function pendingHydration(target?: Element): string | undefined {
  if (isReactRootPending() || (target && isInPendingBoundary(target))) return 'React';
  const nuxt = document.getElementById('__nuxt') as { __vue_app__?: unknown } | null;
  if (nuxt && Object.hasOwn(window, '__NUXT__') && !nuxt.__vue_app__) return 'Nuxt';
  // SvelteKit's root component adds its announcer when it has mounted.
  if (!document.getElementById('svelte-announcer') && keyed(window, '__sveltekit_')) return 'SvelteKit';
  return undefined;
}
