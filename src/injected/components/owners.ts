import type { Owner, Site } from '../../protocol/components';
import { fileStem, type Adapter, type Instance, type Written } from './adapter';
import { angular } from './angular';
import { originOf } from './internals';
import { react } from './react';
import { svelte } from './svelte';
import { vue } from './vue';

export const ADAPTERS: Adapter[] = [react, vue, svelte, angular];

/** The instances that results have named, by id. */
export const held: Instance[] = [];

const GENERATED = /(^|\/)(node_modules|\.svelte-kit|\.nuxt)\//;

/** Undefined for a library's component. A server component has no code here, so only its sites can tell. */
export function describe({ code, name, definition }: Instance): Omit<Owner, 'id'> | undefined {
  if (!code) return { name };
  const origin = originOf(code);
  if (!origin || origin.library || GENERATED.test(definition?.file ?? '')) return undefined;
  const { source } = origin;
  // A minifier or a bundler may have renamed the function.
  const isRenamed = !definition && source?.name && (name.length <= 2 || name.startsWith(source.name));
  const shown = (isRenamed ? source.name : name) || source?.name || fileStem(source?.path) || 'Anonymous';
  if (!definition || !source) return { name: shown, source };
  const isSameFile = !!source.file && source.file.replaceAll('\\', '/').endsWith(definition.file);
  const path = isSameFile ? source.path : definition.file;
  const line = definition.line ?? 1;
  return {
    name: shown,
    source: { path, file: isSameFile ? source.file : undefined, line, column: 1, library: false },
    fileOnly: !definition.line,
  };
}

export function ownerOf(instance: Instance | undefined): Owner | undefined {
  const described = instance && describe(instance);
  return described && { ...described, id: held.push(instance) - 1 };
}

export function siteOf({ tag, owner, clue, optional }: Written): Site {
  return { tag, owner: ownerOf(owner), clue: clue(), optional };
}
